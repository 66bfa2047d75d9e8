// Estimates the ends of a matrix's spectrum by the Lanczos process, which conjugate gradients run implicitly.
#pragma once

#include <kiln/array/indexing.hpp>
#include <kiln/array/random.hpp>

#include "linalg/krylov/conjugate_gradients.hpp"

namespace kiln::detail::linalg::krylov {

/// The symmetric tridiagonal matrix that the scalars of conjugate gradients define.
class LanczosMatrix {
 public:
  void add_step(double alpha, double beta) { steps_.emplace_back(1 / alpha, beta / alpha); }
  [[nodiscard]] std::size_t size() const { return steps_.size(); }

  /// The eigenvalue that has `number` others below it, by bisection. All are positive.
  [[nodiscard]] double eigenvalue(std::size_t number) const {
    double low = 0, high = 0;
    for (const auto& [own, carried] : steps_) high += own + carried;
    for (int halving = 0; halving < 64; ++halving) {
      const double middle = (low + high) / 2;
      (count_below(middle) > number ? high : low) = middle;
    }
    return high;
  }

 private:
  // By Sylvester's law, it is the number of negative pivots after a shift.
  [[nodiscard]] std::size_t count_below(double shift) const {
    std::size_t count = 0;
    double from_above = 0;
    for (const auto& [own, carried] : steps_) {
      const double found = own + from_above - shift;
      const double pivot = found != 0 ? found : shift * epsilon<double>;
      count += pivot < 0 ? 1 : 0;
      from_above = carried - own * carried / pivot;
    }
    return count;
  }

  std::vector<std::pair<double, double>>
      steps_;  // What each adds to its own diagonal element, and to the next.
};

/// The least and the greatest Ritz value of `a` preconditioned by `jacobi`, or none if it has no rows. They
/// lie within its spectrum. By Kuczynski and Wozniakowski's bound, 30 steps from a random vector leave the
/// greatest over 10% short with a chance of about 1e-8 times the root of the size.
template <class T>
std::optional<std::pair<double, double>> ritz_range(const Operator<T>& a, const Operator<T>& jacobi,
                                                    const Slice<const T>& inverse_diagonal) {
  constexpr int steps = 30;
  const Queue& queue = inverse_diagonal.queue();
  const Slice<T> x = make_scratch<T>(queue, inverse_diagonal.size());
  const Slice<T> start = make_scratch<T>(queue, x.size(), uninitialized);
  // The root makes it random for the symmetrically scaled matrix. Equal parts on all ranks would not be.
  const auto seed = static_cast<std::uint64_t>(a.ranks ? a.ranks->rank() : 0);
  const Expression<RealPart<T>> random =
      cast<RealPart<T>>(random_uniform(indices(queue, x.size()), seed) - 0.5F);
  start.write(random / sqrt(real_part(Expression<T>(inverse_diagonal))));

  System<T> system(a, &jacobi, start, x);
  const double norm = system.right_side_norm();
  if (norm == 0) return std::nullopt;
  LanczosMatrix lanczos;
  SolverStatus status = SolverStatus::not_finite;
  if (std::isfinite(norm)) {
    ConjugateGradients<T> iteration(system);
    status = iteration.start(std::pow(system.normalize(norm), 2), std::pow(epsilon<T>, 2)).status;
    for (double rho = iteration.state().rho; status == running && lanczos.size() < steps;) {
      iteration.step();
      const auto state = iteration.state();
      lanczos.add_step(state.alpha, state.rho / rho);
      rho = state.rho;
      status = state.status;
    }
  }
  if (status != running && status != SolverStatus::converged) {
    throw UsageError(
        "chebyshev cannot estimate the spectrum, since the matrix is not positive definite or not finite; "
        "use "
        "jacobi or block_jacobi");
  }
  return std::pair(lanczos.eigenvalue(0), lanczos.eigenvalue(lanczos.size() - 1));
}

}  // namespace kiln::detail::linalg::krylov
