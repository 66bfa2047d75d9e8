// System, the equations that a solver works on, and Iteration, what each method does with them.
#pragma once

#include <kiln/algo/scratch.hpp>
#include <kiln/linalg/solvers.hpp>

#include <boost/hana/define_struct.hpp>

#include <cmath>

#include "linalg/krylov/vectors.hpp"

namespace kiln::detail::linalg::krylov {

/// The status of a cycle that may go on. It is also the right one if the host allows no more steps.
inline constexpr SolverStatus running = SolverStatus::iteration_limit;

/// How far a cycle has come: a run of steps from one true residual. Its status `converged` speaks only for
/// the residual that the method's recurrence gives.
struct Progress {
  SolverStatus status = running;
  std::int64_t steps = 0;
  double squares = 0;  ///< The residual's squared norm, scaled as `System::r` is.
};

/// The operators and the vectors that all methods need.
template <class T>
class System {
 public:
  System(const Operator<T>& matrix, const Operator<T>* preconditioner, const Slice<const T>& right_side,
         const Slice<T>& solution)
      : a(matrix), m(preconditioner), x(solution), b_(apart_from_x(right_side)) {}

  [[nodiscard]] const Queue& queue() const { return x.queue(); }
  template <class U = T>
  [[nodiscard]] Slice<U> scratch(std::size_t size) const {
    return make_scratch<U>(queue(), size, uninitialized);
  }
  [[nodiscard]] Slice<T> vector() const { return scratch(x.size()); }

  /// Turns sums over this rank's rows into sums over all rows. Without ranks it does not wait.
  template <class... U>
  void share(const Slice<U>&... sums) const {
    if (!a.ranks) return;
    std::vector<double> all;
    const auto parts = []<class V>(std::vector<V>& host) {
      return std::span(reinterpret_cast<RealPart<T>*>(host.data()),
                       host.size() * (std::same_as<V, RealPart<T>> ? 1 : 2));
    };
    [&](std::vector<U>... host) {
      (all.insert(all.end(), parts(host).begin(), parts(host).end()), ...);
      a.ranks->sum(all);
      auto total = all.begin();
      (std::ranges::generate(parts(host), [&] { return static_cast<RealPart<T>>(*total++); }), ...);
      (sums.write(host), ...);
    }(sums.to_vector()...);
  }

  /// The norm of b. Waits.
  [[nodiscard]] double right_side_norm() {
    q.fill(T{});
    return difference_norm();
  }
  /// The norm of b - A x. Waits.
  [[nodiscard]] double residual_norm() {
    multiply<T>(a, x, q);
    return difference_norm();
  }

  /// The residual does not show a NaN in x where the matrix has an empty column. Waits.
  [[nodiscard]] bool has_finite_solution() {
    q.fill(T{});
    scale_difference(x, 0);
    share(squares_);
    return squares_[0] == 0;
  }

  /// Sets `r` to what was measured last, scaled by a power of two to a norm near 1. So the methods' sums of
  /// squares neither overflow nor vanish, whatever the scale of b. Returns the new norm.
  double normalize(double norm) {
    constexpr int limit = std::numeric_limits<RealPart<T>>::max_exponent - 2;
    const int exponent = std::clamp(std::ilogb(norm), -limit, limit);
    unit = std::ldexp(RealPart<T>{1}, exponent);
    scale_difference(b_, std::ldexp(RealPart<T>{1}, -exponent));
    return std::ldexp(norm, -exponent);
  }

  const Operator<T>& a;
  const Operator<T>* m;  ///< The preconditioner, or null.
  Slice<T> x;
  Slice<T> r = vector();
  Slice<T> q = vector();  ///< The methods may use it within a cycle.
  RealPart<T> unit = 1;   ///< The true residual is `unit * r`.

 private:
  [[nodiscard]] Slice<const T> apart_from_x(const Slice<const T>& b) const {
    if (!b.overlaps(x)) return b;
    const Slice<T> copy = vector();
    copy.write(b);
    return copy;
  }

  void scale_difference(const Slice<const T>& from, RealPart<T> factor) const {
    const Expression<T> scaled = (Expression<T>(from) - Expression<T>(q)) * factor;
    fuse(assign(r, scaled), assign_sum(squares_, squared(scaled)));
  }

  // Where the squares leave the range of their type, one of two other scales brings them back.
  double difference_norm() {
    using Limits = std::numeric_limits<RealPart<T>>;
    const auto squares_at = [&](int exponent) -> double {
      scale_difference(b_, std::ldexp(RealPart<T>{1}, exponent));
      share(squares_);
      return squares_[0];
    };
    const double squares = squares_at(0);
    const bool is_tiny = squares < Limits::min() / (epsilon<T> * epsilon<T>);
    if (!is_tiny && std::isfinite(squares)) return std::sqrt(squares);
    const int exponent = (is_tiny ? 1 : -1) * Limits::max_exponent * 3 / 4;
    return std::ldexp(std::sqrt(squares_at(exponent)), -exponent);
  }

  Slice<const T> b_;
  Slice<RealPart<T>> squares_ = scratch<RealPart<T>>(1);
};

/// A Krylov method. The host queues several steps before it polls, so those that follow the end of a cycle
/// must count for nothing, and leave x as it is.
class Iteration {
 public:
  Iteration() = default;
  Iteration(const Iteration&) = delete;
  Iteration& operator=(const Iteration&) = delete;
  virtual ~Iteration() = default;

  /// Begins a cycle from `System::r`, whose squared norm is to fall from `squares` to `goal`.
  virtual Progress start(double squares, double goal) = 0;
  /// Queues one step.
  virtual void step() = 0;
  /// Waits for the steps.
  virtual Progress poll() = 0;
  /// Completes x, after the cycle's last poll.
  virtual void finish() {}
};

/// `Progress` as the device keeps it, with the scalars that one step leaves for the next.
template <class R, class Scalar>
struct Recurrence {
  BOOST_HANA_DEFINE_STRUCT(Recurrence, (Scalar, rho), (Scalar, alpha), (R, squares), (SolverStatus, status),
                           (std::int64_t, steps));
};

/// Two `Recurrence`s. A step's last kernel reads one in all its work-items, so it must write the other.
template <class R, class Scalar>
class Recurrences {
 public:
  using State = Recurrence<R, Scalar>;

  explicit Recurrences(const Queue& queue) : both_(make_scratch<State>(queue, 2, uninitialized)) {}

  [[nodiscard]] Slice<State> current() const { return both_.slice(current_, current_ + 1); }
  /// Makes the other one current, and returns it.
  Slice<State> advance() {
    current_ = 1 - current_;
    return current();
  }

  Progress start(Scalar rho, double squares, SolverStatus status) {
    current().set(0, {rho, {}, static_cast<R>(squares), status, 0});
    return {status, 0, squares};
  }
  [[nodiscard]] Progress poll() const {
    const State state = current()[0];
    return {state.status, state.steps, state.squares};
  }

 private:
  Slice<State> both_;
  std::size_t current_ = 0;
};

/// A squared residual this large has risen so far from a cycle's start that no digit of that is left.
template <class T>
inline constexpr RealPart<T> lost_squares = 4 / (epsilon<T> * epsilon<T>);

/// Gives a cycle that is still running the status `reason`, if `condition` holds.
inline void stop_if(Val<SolverStatus>& status, const Val<bool>& condition, SolverStatus reason) {
  status = select(status == running && condition, Val<SolverStatus>(reason), status);
}

}  // namespace kiln::detail::linalg::krylov
