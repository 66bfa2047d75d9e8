#include <doctest/doctest.h>

#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <cmath>
#include <complex>
#include <vector>

#include <kiln/ext/odeint.hpp>

#include "support/run.hpp"

TEST_CASE("odeint steps a lone complex state whose rate depends on the time") {
  using Z = std::complex<float>;
  using State = kiln::Val<Z>;
  const auto chirp = kiln::kernel("chirp", [](kiln::Builder& k, kiln::Span<Z> z, kiln::Val<unsigned> steps) {
    const kiln::TracedStepper<boost::numeric::odeint::runge_kutta_dopri5, State> stepper;
    const auto turn = [](const State& x, State& rate, const kiln::Val<float>& t) { rate = State(0, t) * x; };
    State x = z[0];
    z[1] = integrate_n_steps(k, stepper, turn, x, 1, 0.125, steps);
    z[0] = x;
  });
  const std::vector<Z> start{1, 0};
  const std::vector<Z> end = kiln::test::run(chirp, kiln::grid(1), start, 8U);
  CHECK(std::abs(end[0] - std::polar(1.0f, 1.5f)) < 1e-5);
  CHECK(end[1] == 2.0f);
  CHECK(kiln::test::run(chirp, kiln::grid(1), start, 0U) == std::vector<Z>{1, 1});
}

TEST_CASE("a stepper that has been used before forgets its last derivative") {
  using State = kiln::Val<float>;
  const auto decay = kiln::kernel("decay", [](kiln::Builder& k, kiln::Span<float> out) {
    kiln::TracedStepper<boost::numeric::odeint::runge_kutta_dopri5, State> stepper;
    const auto fall = [](const State& x, State& rate, const State& /*time*/) { rate = -x; };
    State x = out[0];
    stepper.do_step(fall, x, 0.0f, 0.125f);
    integrate_n_steps(k, stepper, fall, x, 0.125, 0.125, 7);
    out[0] = x;
  });
  CHECK(std::abs(kiln::test::run(decay, kiln::grid(1), std::vector{1.0f})[0] - std::exp(-1.0f)) < 1e-5);
}
