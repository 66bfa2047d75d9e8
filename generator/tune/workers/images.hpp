// Lets the tuner keep and check an image as the plain bytes of its pixels.
#pragma once

#include <kiln/ir/type.hpp>
#include <kiln/runtime/region.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace kiln::detail::tuning {

/// All that it takes to make an image of the same kind in another process.
struct ImageDescription {
  std::uint32_t kind = 0;  ///< 0 for a buffer.
  std::uint32_t channel_order = 0;
  std::uint32_t channel_type = 0;
  std::array<std::size_t, 3> extents{};
  std::size_t pixel_bytes = 0;

  [[nodiscard]] bool is_image() const { return kind != 0; }
};

ImageDescription describe_image(const Region& region);
/// The channels of a pixel, as they are stored.
Type pixel_type(const Region& image);
void read_pixels(const Region& image, std::span<std::byte> host);

/// An image, and a buffer that holds its pixels between launches.
class StagedImage {
 public:
  StagedImage(const ImageDescription& shape, Region bytes);

  [[nodiscard]] const Region& image() const noexcept { return image_; }
  void load() const;
  void store() const;

 private:
  ImageDescription shape_;
  Region bytes_;
  Region image_;
};

}  // namespace kiln::detail::tuning
