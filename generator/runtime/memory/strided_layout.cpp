// Derives one view's extents and strides from another's, and keeps each inside its buffer.
#include <kiln/runtime/strided_layout.hpp>

#include <kiln/lang/memory/view_shape.hpp>
#include <kiln/runtime/program.hpp>

#include <kiln/ir/compiler.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

using Dimensions = std::span<const StridedLayout::Dimension>;

/// For example "a view of 3 x 4".
std::string view_text(Dimensions dimensions) {
  std::string text;
  for (const auto& each : dimensions) text += join(text.empty() ? "a view of " : " x ", each.extent);
  return text;
}

std::byte* gather(std::byte* out, const std::byte* first, Dimensions dimensions, std::size_t element_bytes) {
  if (dimensions.empty()) return std::copy_n(first, element_bytes, out);
  for (std::size_t i = 0; i < dimensions[0].extent; ++i) {
    const std::ptrdiff_t distance = static_cast<std::ptrdiff_t>(i * element_bytes) * dimensions[0].stride;
    out = gather(out, first + distance, dimensions.subspan(1), element_bytes);
  }
  return out;
}

}  // namespace

StridedLayout::StridedLayout(const Region& region, std::span<const Count> extents, bool last_is_fastest)
    : footprint_(region) {
  set_extents(extents);
  if (size_ != region.size()) {
    throw UsageError(join(view_text(dimensions()), " needs ", size_, " elements, but was given ",
                          region.size(), "; take a slice, or give its strides"));
  }
  std::size_t stride = 1;
  for (std::size_t nth = 0; nth < rank_; ++nth) {
    Dimension& next = dimensions_[last_is_fastest ? rank_ - 1 - nth : nth];
    next.stride = static_cast<std::ptrdiff_t>(stride);
    stride *= next.extent;
  }
}

StridedLayout::StridedLayout(Region region, std::span<const Count> extents,
                             std::span<const SignedCount> strides, Count origin)
    : footprint_(std::move(region)) {
  set_extents(extents);
  for (std::size_t d = 0; d < rank_; ++d) dimensions_[d].stride = strides[d].value;
  fit(origin.checked("the origin of a view"));
}

void StridedLayout::set_extents(std::span<const Count> extents) {
  rank_ = extents.size();
  for (std::size_t d = 0; d < rank_; ++d) dimensions_[d].extent = extents[d].checked("an extent of a view");
  std::ptrdiff_t product = 1;
  for (std::size_t d = 0; d < rank_; ++d) {
    if (multiply_overflows(product, static_cast<std::ptrdiff_t>(dimensions_[d].extent)) || product < 0)
      throw LimitError(join(view_text(dimensions()), " is beyond the limit of 2^63 - 1 elements"));
  }
  size_ = static_cast<std::size_t>(product);
}

void StridedLayout::fit(std::size_t origin) {
  size_ = 1;
  for (const Dimension& each : dimensions()) size_ *= each.extent;
  if (size_ == 0) {
    footprint_ = footprint_.slice(0, 0);
    origin_ = 0;
    return;
  }
  std::size_t lowest = origin;
  std::size_t highest = origin;
  bool escapes = false;
  for (const Dimension& each : dimensions()) {
    std::size_t& edge = each.stride < 0 ? lowest : highest;
    auto reach = static_cast<std::ptrdiff_t>(each.extent - 1);
    escapes = multiply_overflows(reach, each.stride) || escapes;
    const std::size_t before = std::exchange(edge, edge + static_cast<std::size_t>(reach));
    escapes = escapes || (reach < 0 ? edge > before : edge < before);
  }
  if (escapes || highest >= footprint_.size()) {
    std::string strides;
    for (const Dimension& each : dimensions()) strides += join(strides.empty() ? "" : ", ", each.stride);
    throw UsageError(join(view_text(dimensions()), " with strides ", strides, " and origin ", origin,
                          " reaches outside its ", footprint_.size(), " elements"));
  }
  footprint_ = footprint_.slice(lowest, highest + 1);
  origin_ = origin - lowest;
}

const StridedLayout::Dimension& StridedLayout::dimension(std::size_t d) const {
  if (d >= rank_) throw UsageError(join(view_text(dimensions()), " has no dimension ", d));
  return dimensions_[d];
}

// Unsigned arithmetic wraps, and so adds a negative stride rightly.
std::size_t StridedLayout::origin_at(std::size_t d, std::size_t index) const {
  return origin_ + index * static_cast<std::size_t>(dimension(d).stride);
}

StridedLayout StridedLayout::permuted(std::span<const std::size_t> order) const {
  StridedLayout result = *this;
  for (std::size_t d = 0; d < rank_; ++d) result.dimensions_[d] = dimension(order[d]);
  return result;
}

StridedLayout StridedLayout::slice(std::size_t d, Count begin, Count end, Count step) const {
  const std::size_t first = begin.checked("the begin of a slice");
  const std::size_t last = end.checked("the end of a slice");
  const std::size_t every = step.checked("the step of a slice");
  if (every == 0) throw UsageError("the step of a slice must be at least 1");
  if (first > last || last > dimension(d).extent) {
    throw UsageError(join("slice(", first, ", ", last, ") is out of bounds for dimension ", d, " of ",
                          view_text(dimensions()), "; it takes [begin, end) with begin <= end <= extent"));
  }
  StridedLayout result = *this;
  Dimension& sliced = result.dimensions_[d];
  sliced.extent = first == last ? 0 : (last - first - 1) / every + 1;
  if (sliced.extent > 1 && size_ != 0) sliced.stride *= static_cast<std::ptrdiff_t>(every);
  result.fit(origin_at(d, first));
  return result;
}

StridedLayout StridedLayout::reversed(std::size_t d) const {
  StridedLayout result = *this;
  if (size_ == 0 || dimension(d).extent == 1) return result;
  result.origin_ = origin_at(d, dimension(d).extent - 1);
  result.dimensions_[d].stride *= -1;
  return result;
}

StridedLayout StridedLayout::at(std::size_t d, Count index) const {
  const std::size_t position = index.checked("an index");
  if (position >= dimension(d).extent) {
    throw UsageError(
        join("index ", position, " is out of bounds for dimension ", d, " of ", view_text(dimensions())));
  }
  StridedLayout result = *this;
  --result.rank_;
  for (std::size_t later = d; later < result.rank_; ++later)
    result.dimensions_[later] = dimensions_[later + 1];
  result.fit(origin_at(d, position));
  return result;
}

void StridedLayout::read(void* host) const {
  if (size_ == 0) return;
  std::vector<std::byte> bytes(footprint_.bytes());
  footprint_.read(bytes.data(), footprint_.size());
  gather(static_cast<std::byte*>(host), &bytes[origin_ * footprint_.element_bytes()], dimensions(),
         footprint_.element_bytes());
}

void StridedLayout::require(std::size_t d, std::ptrdiff_t extent, std::ptrdiff_t stride,
                            const ArgumentName& name) const {
  const auto compare = [&](const char* what, std::ptrdiff_t wanted, std::ptrdiff_t given,
                           const char* remedy) {
    if (wanted == dynamic || wanted == given) return;
    throw UsageError(join("kernel '", name.kernel, "': ", name.text(), " has ", what, " ", wanted,
                          " in dimension ", d, ", but was given a view with ", what, " ", given, "; ",
                          remedy));
  };
  const Dimension& given = dimension(d);
  compare("extent", extent, static_cast<std::ptrdiff_t>(given.extent), "make the parameter's extent dynamic");
  // A stride that no index is multiplied by does not matter.
  if (size_ != 0 && given.extent > 1)
    compare("stride", stride, given.stride, "give the parameter AnyStrides");
}

}  // namespace kiln::detail
