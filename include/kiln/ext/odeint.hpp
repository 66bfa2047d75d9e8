// Lets Boost.odeint's explicit steppers run in a kernel. Include the stepper's own header too.
#pragma once

#include <boost/numeric/odeint/algebra/algebra_dispatcher.hpp>
#include <boost/numeric/odeint/algebra/detail/extract_value_type.hpp>
#include <boost/numeric/odeint/integrate/null_observer.hpp>

#include <kiln/lang/lang.hpp>

/// A traced number, vector or complex number is a state by itself, and is not a range.
template <class T>
  requires kiln::detail::Floating<T> || kiln::detail::Complex<T>
struct boost::numeric::odeint::algebra_dispatcher<kiln::Val<T>> {
  using algebra_type = vector_space_algebra;
};

namespace kiln {

/// `Stepper` over a traced `State`. Its time is traced, and its coefficients are host numbers of the state's
/// precision: `TracedStepper<runge_kutta4, std::array<Val<float>, 3>>`.
template <template <class...> class Stepper, class State,
          class Real = typename boost::numeric::odeint::detail::extract_value_type<State>::type>
using TracedStepper = Stepper<State, Real, State, Val<Real>>;

/// As odeint's `integrate_n_steps`, in a device loop: takes `steps` steps of `dt` from the time `start`, and
/// returns the time reached. `observer(state, time)` sees the first state and each later one.
template <class Stepper, class System, class State, detail::Offset Count,
          class Observer = boost::numeric::odeint::null_observer, class Real = typename Stepper::value_type>
Val<Real> integrate_n_steps(Builder& k, const Stepper& stepper, System system, State& state,
                            const std::type_identity_t<Val<Real>>& start,
                            const std::type_identity_t<Val<Real>>& dt, const Count& steps,
                            Observer observer = {}) {
  static_assert(std::same_as<typename Stepper::time_type, Val<Real>>,
                "kiln: in a device loop the stepper's time is traced; use TracedStepper<stepper, State>");
  static_assert(
      !requires { Stepper::steps; },
      "kiln: a multistep method counts its steps on the host, where a device loop runs once; use a "
      "Runge-Kutta stepper");
  auto time = k.var(start, "time");
  observer(std::as_const(state), std::as_const(time));
  for (auto i : k.range(0, steps)) {
    Stepper fresh = stepper;  // Its stages then belong to one iteration, and need no variables.
    // A derivative that it kept from an earlier call would be used in every step.
    if constexpr (requires { fresh.reset(); }) fresh.reset();
    fresh.do_step(system, state, time, dt);
    time = start + cast<Real>(i + 1) * dt;  // A running sum would gather rounding errors.
    observer(std::as_const(state), std::as_const(time));
  }
  return time;
}

}  // namespace kiln
