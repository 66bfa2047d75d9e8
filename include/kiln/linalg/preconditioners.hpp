// The Jacobi, block Jacobi and Chebyshev preconditioners, each an approximate inverse of a matrix.
#pragma once

#include <kiln/linalg/linear_operator.hpp>
#include <kiln/linalg/sparse_matrix.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace kiln {

/// Options for `chebyshev`. The bounds are of the eigenvalues of the matrix divided by its diagonal.
struct ChebyshevOptions {
  int degree = 3;  ///< Of the polynomial, and so the products that each use takes.
  /// Where the polynomial begins to fit. It may be above the least eigenvalue, and by default suits the
  /// degree.
  std::optional<double> smallest = {};
  /// No eigenvalue may exceed this. By default it is estimated, from 30 products.
  std::optional<double> largest = {};
};

namespace detail::linalg {

void require_square(const char* preconditioner, std::size_t rows, std::size_t columns);

/// The preconditioners, which the library has compiled for each `SolverNumber`.
template <class T>
struct Preconditioners {
  static LinearOperator<T> jacobi(const Expression<T>& diagonal);
  static LinearOperator<T> block_jacobi(const Slice<const std::uint32_t>& row_starts,
                                        const Slice<const std::uint32_t>& column_indices,
                                        const Expression<T>& values, int block_size);
  static LinearOperator<T> chebyshev(const LinearOperator<T>& a, const Expression<T>& diagonal,
                                     const ChebyshevOptions& options);
};

}  // namespace detail::linalg

/// Divides by a matrix's diagonal, as it is now. Throws a `UsageError` that names a row where that is 0 or
/// not finite.
///@{
template <Input Diagonal>
[[nodiscard]] LinearOperator<typename Diagonal::value_type> jacobi(const Diagonal& diagonal) {
  return detail::linalg::Preconditioners<typename Diagonal::value_type>::jacobi(diagonal);
}
template <class T, class Stored>
[[nodiscard]] LinearOperator<T> jacobi(const SparseMatrix<T, Stored>& a) {
  detail::linalg::require_square("jacobi", a.rows(), a.columns());
  return kiln::jacobi(a.diagonal());
}
///@}

/// Multiplies by the inverses of the blocks along a matrix's diagonal, as they are now. The last block may be
/// smaller. Throws a `UsageError` that names the rows of a singular one.
template <class T, class Stored>
[[nodiscard]] LinearOperator<T> block_jacobi(const SparseMatrix<T, Stored>& a, int block_size) {
  detail::linalg::require_square("block_jacobi", a.rows(), a.columns());
  return detail::linalg::Preconditioners<T>::block_jacobi(a.row_starts(), a.column_indices(),
                                                          a.sorted_values(), block_size);
}

/// A polynomial in a Hermitian, positive definite matrix divided by its diagonal. It takes products but no
/// dots. It keeps `a`, a matrix or a callable. Throws a `UsageError` if the estimate finds `a` indefinite.
///@{
template <Input Diagonal, std::convertible_to<LinearOperator<typename Diagonal::value_type>> A>
[[nodiscard]] LinearOperator<typename Diagonal::value_type> chebyshev(A a, const Diagonal& diagonal,
                                                                      const ChebyshevOptions& options = {}) {
  return detail::linalg::Preconditioners<typename Diagonal::value_type>::chebyshev(std::move(a), diagonal,
                                                                                   options);
}
template <class T, class Stored>
[[nodiscard]] LinearOperator<T> chebyshev(const SparseMatrix<T, Stored>& a,
                                          const ChebyshevOptions& options = {}) {
  return kiln::chebyshev(a, a.diagonal(), options);
}
///@}

}  // namespace kiln
