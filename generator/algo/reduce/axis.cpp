// Checks an `Axis` against the shape of an input.
#include <kiln/algo/reduce/axis.hpp>
#include <kiln/runtime/errors.hpp>

#include <kiln/ir/compiler.hpp>

#include <algorithm>

#include "runtime/text.hpp"

namespace kiln {

Axis::Axis(detail::Count dimension, Counts shape) : Axis(std::span(&dimension, 1), shape) {}

Axis::Axis(std::span<const detail::Count> dimensions, Counts shape) {
  for (const detail::Count& dimension : dimensions) dimensions_.push_back(dimension.checked("an axis"));
  for (const detail::Count& extent : shape) shape_.push_back(extent.checked("an extent of a shape"));
  std::ranges::sort(dimensions_);
  if (dimensions_.empty() || std::ranges::adjacent_find(dimensions_) != dimensions_.end()) {
    throw UsageError(detail::join("axes was given {", detail::join_each(dimensions_, ", "),
                                  "}; give one or more dimensions, and each once"));
  }
}

std::size_t Axis::dimension() const noexcept { return dimensions_.front(); }
std::span<const std::size_t> Axis::dimensions() const noexcept { return dimensions_; }
std::span<const std::size_t> Axis::shape() const noexcept { return shape_; }

Axis Axis::keep() const {
  Axis kept = *this;
  kept.is_kept_ = true;
  return kept;
}

Axis axes(std::initializer_list<detail::Count> dimensions, std::initializer_list<detail::Count> shape) {
  return {std::span(dimensions), shape};
}

namespace detail::algo {

void require_fit(const Axis& axis, std::size_t size, std::span<const std::size_t> shape) {
  if (axis.dimensions().back() >= shape.size()) {
    throw UsageError(
        join("there is no axis ", axis.dimensions().back(), " in a shape of ", join_each(shape, " x "),
             "; axes count from 0, and a flat array takes its shape as in axis(1, {rows, columns})"));
  }
  std::size_t product = 1;
  bool overflows = false;
  for (const std::size_t extent : shape)
    overflows = detail::multiply_overflows(product, std::max<std::size_t>(extent, 1)) || overflows;
  if (overflows || (std::ranges::count(shape, 0) != 0 ? 0 : product) != size)
    throw UsageError(
        join("a shape of ", join_each(shape, " x "), " does not fit an input of ", size, " elements"));
}

Segments segments_of(const Axis& axis, std::size_t size, std::span<const std::size_t> shape) {
  if (!axis.shape().empty()) shape = axis.shape();
  if (shape.empty()) shape = {&size, 1};
  require_fit(axis, size, shape);
  const std::size_t first = axis.dimensions().front(), last = axis.dimensions().back();
  if (last - first >= axis.dimensions().size()) {
    throw UsageError(join("the axes ", join_each(axis.dimensions(), " and "),
                          " are not neighbours; permute the input, or assign a reduction as an expression, "
                          "as in out = sum(x, axes({0, 2}))"));
  }
  Segments segments{.length = 1};
  for (std::size_t d = 0; d < shape.size(); ++d)
    (d < first ? segments.outer : d > last ? segments.inner : segments.length) *= shape[d];
  return segments;
}

}  // namespace detail::algo
}  // namespace kiln
