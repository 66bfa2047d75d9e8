// Checks and adopts the caller's buffers, and copies strided elements of any size.
#include "c/operand.hpp"

#include <kiln/algo/scratch.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "c/status.hpp"
#include "runtime/memory/buffer.hpp"

namespace kiln::detail::c {
namespace {

using Dimensions = std::span<const Operand::Dimension>;

/// The greatest power of two, up to `most`, that divides `bytes`.
std::size_t unit_in(std::size_t bytes, std::size_t most) { return std::min(bytes & (0 - bytes), most); }

/// All the whole elements that the buffer holds.
Region adopted(const Queue& queue, const Place& place, Use use, std::size_t element_bytes) {
  require_driver_threads();
  if (place.buffer == nullptr) refuse_argument(place.name, "is null, but has elements; pass a cl_mem");
  constexpr const char* action = "asking about a buffer";
  if (query<cl_mem_object_type>(action, clGetMemObjectInfo, place.buffer, CL_MEM_TYPE) !=
      CL_MEM_OBJECT_BUFFER)
    refuse_argument(place.name, "is an image or a pipe; pass a buffer");
  if (query<cl_context>(action, clGetMemObjectInfo, place.buffer, CL_MEM_CONTEXT) != queue.native_context())
    refuse_argument(place.name, "belongs to another context than the handle's queue; make it in that one");
  const auto bytes = query<std::size_t>(action, clGetMemObjectInfo, place.buffer, CL_MEM_SIZE);
  Region all(queue, place.buffer, bytes / element_bytes, element_bytes);

  constexpr const char* remedy = "; make it with CL_MEM_READ_WRITE";
  if (use != Use::read && buffer_of(all).read_only)
    refuse_argument(place.name, "was made with CL_MEM_READ_ONLY, but this call writes it", remedy);
  if (use != Use::write && buffer_of(all).write_only)
    refuse_argument(place.name, "was made with CL_MEM_WRITE_ONLY, but this call reads it", remedy);
  if (const std::size_t alignment = unit_in(element_bytes, 16); !is_aligned(all, alignment)) {
    refuse_argument(place.name, "uses host memory that is not aligned for its elements; align that to ",
                    alignment, " bytes");
  }
  return all;
}

/// Throws unless each stride exceeds the span of the smaller ones, so that no two elements coincide.
void require_distinct(const char* name, Dimensions dimensions) {
  for (const auto& each : dimensions) {
    std::size_t reach = 0;
    for (const auto& other : dimensions) {
      if (&other != &each && other.extent > 1 && each.extent > 1 &&
          std::abs(other.stride) <= std::abs(each.stride))
        reach += static_cast<std::size_t>(std::abs(other.stride)) * (other.extent - 1);
    }
    if (each.extent > 1 && static_cast<std::size_t>(std::abs(each.stride)) <= reach) {
      refuse_argument(name, "has a stride of ", each.stride,
                      ", with which this call may write an element twice; give it one above ", reach);
    }
  }
}

StridedLayout checked_layout(const Queue& queue, const Place& place, Use use, std::size_t element_bytes,
                             Dimensions dimensions) {
  const bool is_empty = std::ranges::any_of(dimensions, [](const auto& each) { return each.extent == 0; });
  const Region all = is_empty && place.buffer == nullptr ? Region(queue, nullptr, 0, element_bytes)
                                                         : adopted(queue, place, use, element_bytes);
  std::vector<Count> extents;
  std::vector<SignedCount> strides;
  for (const auto& [extent, stride] : dimensions) {
    extents.emplace_back(extent);
    // No bound checks a stride that reaches nothing, so it must not get into later arithmetic.
    const auto most = static_cast<std::ptrdiff_t>(all.size());
    strides.emplace_back(is_empty || extent == 1 ? std::clamp<std::ptrdiff_t>(stride, 0, most) : stride);
  }
  const StridedLayout layout = [&] {
    try {
      return StridedLayout(all, extents, strides, place.offset);
    } catch (const UsageError& error) {
      refuse_argument(place.name, "does not fit its buffer: ", error.what(),
                      "; pass a larger buffer, or correct the sizes, the offset and the strides, which count "
                      "elements");
    }
  }();
  if (use != Use::read && !is_empty) require_distinct(place.name, dimensions);
  return layout;
}

/// The elements as rows of integers, so that three types serve all sizes. Those of `dense` if it is given.
lazy::Term words_of(const StridedLayout& layout, std::size_t rank, const Region* dense = nullptr) {
  const std::size_t bytes = layout.footprint().element_bytes();
  const std::size_t word = bytes % 4 == 0 ? unit_in(bytes, 8) : 1;
  const std::size_t width = bytes / word;
  std::vector<Count> extents;
  std::vector<SignedCount> strides;
  for (std::size_t d = 0; d < rank; ++d) {
    extents.emplace_back(layout.dimension(d).extent);
    strides.emplace_back(layout.dimension(d).stride * static_cast<std::ptrdiff_t>(width));
  }
  if (width > 1) {
    extents.emplace_back(width);
    strides.emplace_back(1);
  }
  const lazy::ElementType& type = word == 8   ? lazy::element_type<std::uint64_t>
                                  : word == 4 ? lazy::element_type<std::uint32_t>
                                              : lazy::element_type<std::uint8_t>;
  const StridedLayout words = dense != nullptr ? StridedLayout(dense->reinterpreted(word), extents, true)
                                               : StridedLayout(layout.footprint().reinterpreted(word),
                                                               extents, strides, layout.origin() * width);
  return lazy::Term::elements(type, words, extents.size());
}

void copy_words(const lazy::Term& target, const lazy::Term& source) {
  const auto statement = lazy::Statement::assignment(target, source);
  lazy::run_assignments({&statement, 1});
}

}  // namespace

Operand::Operand(const Queue& queue, const Place& place, Use use, std::size_t element_bytes,
                 Dimensions dimensions)
    : layout_(checked_layout(queue, place, use, element_bytes, dimensions)), rank_(dimensions.size()) {}

Operand::Operand(const Queue& queue, const Place& place, Use use, std::size_t element_bytes, std::size_t size)
    : Operand(queue, place, use, element_bytes, std::array{Dimension{size, place.stride}}) {}

bool Operand::is_dense() const {
  std::size_t size = 1;
  for (std::size_t d = rank_; d-- > 0 && layout_.size() != 0;) {
    const auto [extent, stride] = layout_.dimension(d);
    if (extent > 1 && stride != static_cast<std::ptrdiff_t>(size)) return false;
    size *= extent;
  }
  return true;
}

Region Operand::scratch() const {
  return algo::scratch_region(footprint().queue(), layout_.size(), footprint().element_bytes());
}

Region Operand::gathered() const {
  Region dense = scratch();
  copy_words(words_of(layout_, rank_, &dense), words_of(layout_, rank_));
  return dense;
}

void Operand::scatter(const Region& dense) const {
  copy_words(words_of(layout_, rank_), words_of(layout_, rank_, &dense));
}

}  // namespace kiln::detail::c
