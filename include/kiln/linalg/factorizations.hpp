// Cholesky, LU with partial pivoting, and their solves, for one dense matrix or a batch.
#pragma once

#include <kiln/linalg/small_factorizations.hpp>
#include <kiln/runtime/array_view.hpp>

#include <optional>

namespace kiln {
namespace detail::linalg::dense {

/// Matrices, counted by the first index.
template <class T>
using Batch = ArrayView<T, 3>;

/// `v` with an extent of 1 for what it lacks: the count, unless `is_counted`, and then the columns.
template <class T, std::size_t Rank>
Batch<T> as_batch(const ArrayView<T, Rank>& v, bool is_counted) {
  std::array<std::size_t, 3> extents{1, 1, 1};
  std::array<std::ptrdiff_t, 3> strides{};
  for (std::size_t d = 0; d < Rank; ++d) {
    extents.at(is_counted ? d : d + 1) = v.extent(d);
    strides.at(is_counted ? d : d + 1) = v.stride(d);
  }
  return view(v.footprint(), {extents[0], extents[1], extents[2]}, {strides[0], strides[1], strides[2]},
              v.origin());
}

/// An array or a slice holds one right side for each matrix.
template <class T, class U, std::size_t Rank>
Batch<T> right_sides(const Slice<T>& b, const ArrayView<U, Rank>& factors) {
  if constexpr (Rank == 3) {
    if (b.size() == factors.extent(0) * factors.extent(1))
      return view(b, {factors.extent(0), factors.extent(1), 1});
  }
  return view(b, {1, b.size(), 1});
}

// Both are compiled in the library for each `Factorable`. Without pivots they are Cholesky's.
template <class T>
void factor(const Batch<T>& a, const std::optional<Slice<int>>& pivots,
            const std::optional<Slice<int>>& info);
template <class T>
void solve(const Batch<const T>& factors, const std::optional<Slice<const int>>& pivots, const Batch<T>& b);

/// A view of one matrix or of a batch, whose elements may be const.
template <class U, std::size_t Rank>
concept Factors = Factorable<std::remove_const_t<U>> && (Rank == 2 || Rank == 3);

}  // namespace detail::linalg::dense

/// Queues Cholesky's factorization `A = L Lᴴ` of a matrix, or of a batch that the first index counts. L
/// replaces the lower triangle, and the rest is neither read nor written. A matrix that is not positive
/// definite makes the next wait throw a `KernelError`, and the others are still factored. With `info` nothing
/// is thrown: it gets, for each matrix, 0 or 1 more than the column that failed.
template <Factorable T, std::size_t Rank>
  requires(Rank == 2 || Rank == 3)
void cholesky(const ArrayView<T, Rank>& a, const std::optional<Slice<int>>& info = {}) {
  using namespace detail::linalg::dense;
  factor<T>(as_batch(a, Rank == 3), std::nullopt, info);
}

/// Queues the factorization `P A = L U`, in place, with L's diagonal of ones left out. `pivots` has an
/// element for each row of each matrix: in turn, row `j` was exchanged with row `pivots[j]`, counted from 0.
/// A matrix that is singular or not finite is reported as in `cholesky`.
template <Factorable T, std::size_t Rank>
  requires(Rank == 2 || Rank == 3)
void lu(const ArrayView<T, Rank>& a, const Slice<int>& pivots, const std::optional<Slice<int>>& info = {}) {
  using namespace detail::linalg::dense;
  factor<T>(as_batch(a, Rank == 3), pivots, info);
}

/// Queues the solution of `A X = B`, given what `cholesky` left of A. X replaces `b`, which has the factors'
/// rank, with a column for each right side, or one dimension less. An array or a slice holds one side for
/// each matrix.
///@{
template <class U, std::size_t Rank, std::size_t SideRank>
  requires(detail::linalg::dense::Factors<U, Rank> && (SideRank == Rank || SideRank + 1 == Rank))
void cholesky_solve(const ArrayView<U, Rank>& factors, const ArrayView<std::remove_const_t<U>, SideRank>& b) {
  using namespace detail::linalg::dense;
  solve<std::remove_const_t<U>>(as_batch(factors, Rank == 3), std::nullopt, as_batch(b, Rank == 3));
}
template <class U, std::size_t Rank>
  requires detail::linalg::dense::Factors<U, Rank>
void cholesky_solve(const ArrayView<U, Rank>& factors, const Slice<std::remove_const_t<U>>& b) {
  using namespace detail::linalg::dense;
  cholesky_solve(as_batch(factors, Rank == 3), right_sides(b, factors));
}
///@}

/// As `cholesky_solve`, given what `lu` left. A pivot that is out of range makes the next wait throw.
///@{
template <class U, std::size_t Rank, std::size_t SideRank>
  requires(detail::linalg::dense::Factors<U, Rank> && (SideRank == Rank || SideRank + 1 == Rank))
void lu_solve(const ArrayView<U, Rank>& factors, const Slice<const int>& pivots,
              const ArrayView<std::remove_const_t<U>, SideRank>& b) {
  using namespace detail::linalg::dense;
  solve<std::remove_const_t<U>>(as_batch(factors, Rank == 3), pivots, as_batch(b, Rank == 3));
}
template <class U, std::size_t Rank>
  requires detail::linalg::dense::Factors<U, Rank>
void lu_solve(const ArrayView<U, Rank>& factors, const Slice<const int>& pivots,
              const Slice<std::remove_const_t<U>>& b) {
  using namespace detail::linalg::dense;
  lu_solve(as_batch(factors, Rank == 3), pivots, right_sides(b, factors));
}
///@}

}  // namespace kiln
