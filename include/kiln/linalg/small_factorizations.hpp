// Cholesky, LU and their solves inside a kernel, on a matrix in one work-item's registers.
#pragma once

#include <kiln/group/items.hpp>
#include <kiln/ir/error.hpp>
#include <kiln/linalg/elimination.hpp>

#include <ranges>
#include <string>

namespace kiln {
namespace detail::linalg::dense {

template <class Values>
using Held = typename std::ranges::range_value_t<Values>::value_type;

/// All of `values` as a matrix of `rows` by `columns`.
template <class Values>
auto in_registers(Builder& k, Values& values, int rows, int columns, const char* name) {
  if (std::ranges::ssize(values) != std::ptrdiff_t{rows} * columns) {
    throw UsageError(std::string(name) + " has " + std::to_string(std::ranges::size(values)) +
                     " values; a matrix of n rows has n * n, and its pivots and its right side have n each");
  }
  return InRegisters<std::remove_pointer_t<decltype(std::ranges::data(values))>>{k, std::ranges::data(values),
                                                                                 rows, columns};
}

template <class Values>
auto square_in_registers(Builder& k, Values& values) {
  int n = 0;
  while (std::ptrdiff_t{n} * n < std::ranges::ssize(values)) ++n;
  return in_registers(k, values, n, n, "the matrix");
}

}  // namespace detail::linalg::dense

/// A `std::array`, `std::vector` or the like of `Val<T>`. A matrix lies in it row by row.
template <class Values, class T = detail::linalg::dense::Held<Values>>
concept TracedValues =
    std::ranges::contiguous_range<Values> && std::same_as<std::ranges::range_value_t<Values>, Val<T>>;

/// Replaces the lower triangle of `a` by its Cholesky factor, and does not touch the rest. Returns 0, or 1
/// more than the first column whose pivot is not positive and finite.
template <TracedValues Matrix>
  requires Factorable<detail::linalg::dense::Held<Matrix>>
[[nodiscard]] Val<int> cholesky(Builder& k, Matrix& a) {
  using namespace detail::linalg::dense;
  return factor_cholesky(square_in_registers(k, a));
}

/// Replaces `a` by its LU factors, and sets `pivots` to the row interchanges. Returns 0, or 1 more than the
/// first column whose pivot is zero or not finite.
template <TracedValues Matrix, TracedValues<int> Pivots>
  requires Factorable<detail::linalg::dense::Held<Matrix>>
[[nodiscard]] Val<int> lu(Builder& k, Matrix& a, Pivots& pivots) {
  using namespace detail::linalg::dense;
  const auto matrix = square_in_registers(k, a);
  return factor_lu(matrix, in_registers(k, pivots, matrix.rows, 1, "the list of pivots"));
}

/// Replaces the right side `b` by the solution, given what `cholesky` left.
template <TracedValues Matrix, TracedValues<detail::linalg::dense::Held<Matrix>> Column>
  requires Factorable<detail::linalg::dense::Held<Matrix>>
void cholesky_solve(Builder& k, const Matrix& factors, Column& b) {
  using namespace detail::linalg::dense;
  const auto matrix = square_in_registers(k, factors);
  const auto x = in_registers(k, b, matrix.rows, 1, "the right side");
  for (const Triangle triangle : {Triangle::lower, Triangle::adjoint}) substitute(triangle, matrix, x);
}

/// Replaces the right side `b` by the solution, given what `lu` left. As with a subscript, only checked mode
/// reports a pivot that is out of range; otherwise that one exchanges nothing.
template <TracedValues Matrix, TracedValues<int> Pivots,
          TracedValues<detail::linalg::dense::Held<Matrix>> Column>
  requires Factorable<detail::linalg::dense::Held<Matrix>>
void lu_solve(Builder& k, const Matrix& factors, const Pivots& pivots, Column& b) {
  using namespace detail::linalg::dense;
  const auto matrix = square_in_registers(k, factors);
  const auto rows = in_registers(k, pivots, matrix.rows, 1, "the list of pivots");
  const auto x = in_registers(k, b, matrix.rows, 1, "the right side");
  for (int j = 0; j < x.rows; ++j)
    x.swap_rows(j, k.checked_index(rows(j, 0), x.rows, "the matrix's rows"), 0);
  for (const Triangle triangle : {Triangle::unit_lower, Triangle::upper}) substitute(triangle, matrix, x);
}

}  // namespace kiln
