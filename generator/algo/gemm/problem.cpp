// Checks the views of a matrix product, and turns them into a `Problem`.
#include "algo/gemm/problem.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::product {
namespace {

Matrices matrices_of(const StridedLayout& view, bool is_batched) {
  constexpr std::size_t extent_limit = std::size_t{1} << 30U;
  const std::size_t first = is_batched ? 1 : 0;
  const StridedLayout::Dimension batch = is_batched ? view.dimension(0) : StridedLayout::Dimension{1, 0};
  const StridedLayout::Dimension rows = view.dimension(first);
  const StridedLayout::Dimension columns = view.dimension(first + 1);
  if (const std::size_t most = std::max({batch.extent, rows.extent, columns.extent}); most > extent_limit) {
    throw LimitError(join("gemm: an extent of ", most, " is over the limit of ", extent_limit,
                          "; multiply slices of the matrices"));
  }
  return {.region = &view.footprint(),
          .origin = static_cast<Long>(view.origin()),
          .batches = static_cast<int>(batch.extent),
          .rows = static_cast<int>(rows.extent),
          .columns = static_cast<int>(columns.extent),
          .batch_stride = batch.extent > 1 ? batch.stride : 0,
          .row_stride = rows.stride,
          .column_stride = columns.stride};
}

}  // namespace

Matrices Matrices::transposed() const {
  Matrices result = *this;
  std::swap(result.rows, result.columns);
  std::swap(result.row_stride, result.column_stride);
  return result;
}

bool Matrices::has_whole_runs(int width) const {
  return column_stride == 1 && columns % width == 0 && row_stride % width == 0 && batch_stride % width == 0 &&
         is_aligned(*region, static_cast<std::size_t>(width) * region->element_bytes(),
                    static_cast<std::size_t>(origin));
}

Problem problem_of(const Views& views, bool conjugate_a, bool conjugate_b) {
  const Matrices c = matrices_of(views.c, views.is_batched);
  Matrices a = matrices_of(views.a, views.is_batched);
  Matrices b = matrices_of(views.b, views.is_batched);
  if (a.rows != c.rows || b.columns != c.columns || a.columns != b.rows) {
    throw UsageError(join("gemm: A is ", a.rows, " x ", a.columns, ", B is ", b.rows, " x ", b.columns,
                          " and C is ", c.rows, " x ", c.columns, "; they must be M x K, K x N and M x N"));
  }
  if (a.batches != c.batches || b.batches != c.batches) {
    throw UsageError(join("gemm: A, B and C have ", a.batches, ", ", b.batches, " and ", c.batches,
                          " matrices; give all the same number, with a stride of 0 to repeat a factor"));
  }
  if (!views.c.has_nested_strides()) {
    throw UsageError("gemm: the rows, columns or matrices of C run into each other; give it larger strides");
  }
  a.conjugate = conjugate_a;
  b.conjugate = conjugate_b;
  if (std::abs(c.row_stride) < std::abs(c.column_stride)) return {c.transposed(), b.transposed(), a, true};
  return {c, a, b.transposed()};
}

}  // namespace kiln::detail::product
