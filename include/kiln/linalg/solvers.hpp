// The Krylov solvers of A x = b: conjugate gradients, BiCGStab and restarted GMRES.
#pragma once

#include <kiln/linalg/linear_operator.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <type_traits>

namespace kiln {

/// When a solver stops. It has converged once the norm of `b - A x` is within either tolerance.
struct SolverOptions {
  /// Relative to the norm of `b`. By default the square root of the machine epsilon.
  std::optional<double> tolerance = {};
  /// By default ten for each unknown, and at least 1,000.
  std::optional<std::int64_t> max_iterations = {};
  double absolute_tolerance = 0;  ///< In the units of `b`.
  int restart = 30;  ///< The iterations after which GMRES starts anew. It keeps a vector for each.
};

/// Why a solver stopped.
enum class SolverStatus : std::uint8_t {
  converged,                  ///< The residual, computed anew from `x`, is within the tolerance.
  iteration_limit,            ///< It has made `max_iterations` iterations.
  stagnated,                  ///< The residual has stopped falling.
  breakdown,                  ///< BiCGStab or GMRES would have to divide by zero.
  indefinite_matrix,          ///< Conjugate gradients found that the matrix is not positive definite.
  indefinite_preconditioner,  ///< They found that the preconditioner is not.
  not_finite,                 ///< A NaN or an infinity has appeared.
};

/// The status in words, with what may help.
[[nodiscard]] std::string_view describe(SolverStatus status);

/// What a solver has reached.
struct [[nodiscard]] SolverResult {
  bool converged = false;      ///< Whether that is the status.
  std::size_t iterations = 0;  ///< Those that went into `x`.
  double residual = 0;         ///< The norm of `b - A x` for the final `x`, over that of `b`.
  SolverStatus status = SolverStatus::iteration_limit;  ///< Why it stopped.
};

/// What a solver takes as a matrix or a preconditioner, if its solution is an `X`.
template <class A, class X>
concept OperatorFor = OperatorFunction<A, typename std::remove_cvref_t<X>::value_type> ||
                      std::convertible_to<A, LinearOperator<typename std::remove_cvref_t<X>::value_type>>;

namespace detail::linalg {

enum class Method : std::uint8_t { conjugate_gradients, bicgstab, gmres };

template <class X>
using Unknown = typename std::remove_cvref_t<X>::value_type;

/// `preconditioner` may be null.
template <class T>
SolverResult run_solver(Method method, const Operator<T>& a, const Operator<T>* preconditioner,
                        const Slice<const T>& b, const Slice<T>& x, const SolverOptions& options);

/// An operator that refers to a callable, which may then keep state and need not be copyable.
template <class T, class A>
LinearOperator<T> borrowed(A& a) {
  if constexpr (std::derived_from<A, LinearOperator<T>>) {
    return static_cast<const LinearOperator<T>&>(a);
  } else if constexpr (OperatorFunction<A, T>) {
    return std::ref(a);
  } else {
    return a;
  }
}

template <class T, class A, class M>
SolverResult solve_with(Method method, A& a, const Slice<const T>& b, const Slice<T>& x, M& preconditioner,
                        const SolverOptions& options) {
  if constexpr (std::same_as<M, const std::nullopt_t>) {
    return run_solver<T>(method, borrowed<T>(a).body(), nullptr, b, x, options);
  } else {
    return run_solver<T>(method, borrowed<T>(a).body(), &borrowed<T>(preconditioner).body(), b, x, options);
  }
}

}  // namespace detail::linalg

/// Solves `A x = b` from the guess in `x`, where `a` and any preconditioner are Hermitian and positive
/// definite. `b` and `x` are arrays or slices, which may overlap. Waits for the result. Throws a
/// `UsageError`, before it changes `x`, if sizes disagree or an option is out of range.
///@{
template <Output X, OperatorFor<X> A, OperatorFor<X> M>
SolverResult conjugate_gradients(A&& a, const Slice<const detail::linalg::Unknown<X>>& b, X&& x,
                                 M&& preconditioner, const SolverOptions& options = {}) {
  using namespace detail::linalg;
  return solve_with<Unknown<X>>(Method::conjugate_gradients, a, b, x, preconditioner, options);
}
template <Output X, OperatorFor<X> A>
SolverResult conjugate_gradients(A&& a, const Slice<const detail::linalg::Unknown<X>>& b, X&& x,
                                 const SolverOptions& options = {}) {
  using namespace detail::linalg;
  return solve_with<Unknown<X>>(Method::conjugate_gradients, a, b, x, std::nullopt, options);
}
///@}

/// As `conjugate_gradients`, for any square matrix. An iteration takes two products.
///@{
template <Output X, OperatorFor<X> A, OperatorFor<X> M>
SolverResult bicgstab(A&& a, const Slice<const detail::linalg::Unknown<X>>& b, X&& x, M&& preconditioner,
                      const SolverOptions& options = {}) {
  using namespace detail::linalg;
  return solve_with<Unknown<X>>(Method::bicgstab, a, b, x, preconditioner, options);
}
template <Output X, OperatorFor<X> A>
SolverResult bicgstab(A&& a, const Slice<const detail::linalg::Unknown<X>>& b, X&& x,
                      const SolverOptions& options = {}) {
  using namespace detail::linalg;
  return solve_with<Unknown<X>>(Method::bicgstab, a, b, x, std::nullopt, options);
}
///@}

/// As `conjugate_gradients`, for any square matrix. It keeps `options.restart` vectors, over which it
/// minimizes the residual.
///@{
template <Output X, OperatorFor<X> A, OperatorFor<X> M>
SolverResult gmres(A&& a, const Slice<const detail::linalg::Unknown<X>>& b, X&& x, M&& preconditioner,
                   const SolverOptions& options = {}) {
  using namespace detail::linalg;
  return solve_with<Unknown<X>>(Method::gmres, a, b, x, preconditioner, options);
}
template <Output X, OperatorFor<X> A>
SolverResult gmres(A&& a, const Slice<const detail::linalg::Unknown<X>>& b, X&& x,
                   const SolverOptions& options = {}) {
  using namespace detail::linalg;
  return solve_with<Unknown<X>>(Method::gmres, a, b, x, std::nullopt, options);
}
///@}

}  // namespace kiln
