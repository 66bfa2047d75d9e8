// StridedLayout, the untyped core of `ArrayView`: extents and strides over a region.
#pragma once

#include <kiln/runtime/region.hpp>

#include <array>
#include <cstddef>
#include <span>

namespace kiln::detail {

struct ArgumentName;

/// All its elements lie inside the region that it was made from.
class StridedLayout {
 public:
  static constexpr std::size_t rank_limit = 8;

  struct Dimension {
    std::size_t extent = 0;
    std::ptrdiff_t stride = 0;
  };

  /// All of `region`, densely.
  StridedLayout(const Region& region, std::span<const Count> extents, bool last_is_fastest);
  /// `origin` is where in `region` all indices are 0.
  StridedLayout(Region region, std::span<const Count> extents, std::span<const SignedCount> strides,
                Count origin);

  /// From the lowest element to the highest.
  [[nodiscard]] const Region& footprint() const noexcept { return footprint_; }
  /// Where in the footprint all indices are 0.
  [[nodiscard]] std::size_t origin() const noexcept { return origin_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const Dimension& dimension(std::size_t d) const;
  /// Whether each stride steps over all that the smaller ones reach, so that no two elements coincide.
  [[nodiscard]] bool has_nested_strides() const noexcept {
    const auto step = [](const Dimension& d) {
      return static_cast<std::size_t>(d.stride < 0 ? -d.stride : d.stride);
    };
    for (const Dimension& outer : dimensions()) {
      if (size_ == 0 || outer.extent == 1) continue;
      std::size_t reach = 0;
      for (const Dimension& inner : dimensions()) {
        if (&inner != &outer && step(inner) <= step(outer)) reach += step(inner) * (inner.extent - 1);
      }
      if (step(outer) <= reach) return false;
    }
    return true;
  }

  [[nodiscard]] StridedLayout permuted(std::span<const std::size_t> order) const;
  [[nodiscard]] StridedLayout slice(std::size_t d, Count begin, Count end, Count step) const;
  [[nodiscard]] StridedLayout reversed(std::size_t d) const;
  [[nodiscard]] StridedLayout at(std::size_t d, Count index) const;

  /// Copies all elements to `host`, with the last index running fastest.
  void read(void* host) const;

  /// Throws unless the dimension `d` has this extent and this stride. Either may be `dynamic`.
  void require(std::size_t d, std::ptrdiff_t extent, std::ptrdiff_t stride, const ArgumentName& name) const;

 private:
  void set_extents(std::span<const Count> extents);
  /// Narrows the footprint to what the dimensions reach from `origin`, or throws if it does not hold that.
  void fit(std::size_t origin);
  [[nodiscard]] std::size_t origin_at(std::size_t d, std::size_t index) const;
  [[nodiscard]] std::span<const Dimension> dimensions() const { return {dimensions_.data(), rank_}; }

  Region footprint_;
  std::size_t origin_ = 0;
  std::size_t size_ = 0;
  std::size_t rank_ = 0;
  std::array<Dimension, rank_limit> dimensions_{};
};

}  // namespace kiln::detail
