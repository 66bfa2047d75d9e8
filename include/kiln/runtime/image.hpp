// Image, which owns pixels in device memory, and its formats.
#pragma once

#include <kiln/lang/memory/image.hpp>
#include <kiln/runtime/slice.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kiln {

/// The channels that a pixel stores, in their order in memory. A kernel always sees (r, g, b, a).
enum class Channels : std::uint8_t {
  r,          ///< Read as (r, 0, 0, 1).
  a,          ///< Read as (0, 0, 0, a).
  rg,         ///< Read as (r, g, 0, 1).
  ra,         ///< Read as (r, 0, 0, a).
  rgba,       ///< All four, red first.
  bgra,       ///< All four, blue first.
  argb,       ///< All four, alpha first.
  intensity,  ///< One value, read as (i, i, i, i).
  luminance,  ///< One value, read as (l, l, l, 1).
};

/// How a channel is stored: its type on the host, and the `T` of the image, which a kernel sees.
enum class ChannelType : std::uint8_t {
  unorm8,   ///< `std::uint8_t`, seen as a `float` from 0 to 1.
  unorm16,  ///< `std::uint16_t`, seen as a `float` from 0 to 1.
  snorm8,   ///< `std::int8_t`, seen as a `float` from -1 to 1.
  snorm16,  ///< `std::int16_t`, seen as a `float` from -1 to 1.
  float16,  ///< `half`, seen as `float`.
  float32,  ///< `float`.
  int8,     ///< `std::int8_t`, seen as `int`.
  int16,    ///< `std::int16_t`, seen as `int`.
  int32,    ///< `int`.
  uint8,    ///< `std::uint8_t`, seen as `unsigned`.
  uint16,   ///< `std::uint16_t`, seen as `unsigned`.
  uint32,   ///< `unsigned`.
};

/// How an image stores a pixel. Making an image throws a `FeatureError` if the device lacks its format.
struct ImageFormat {
  Channels channels = Channels::rgba;       ///< Which channels there are.
  ChannelType type = ChannelType::float32;  ///< The type of each.

  friend constexpr bool operator==(const ImageFormat&, const ImageFormat&) = default;
};

namespace detail {

/// A host range of numbers, or of vectors that have no padding.
template <class Values>
concept PixelRange = HostRange<Values> && Numeric<std::remove_const_t<HostElement<Values>>> &&
                     lanes_of<std::remove_const_t<HostElement<Values>>> != 3;

/// The untyped core of `Image`.
class UntypedImage {
 public:
  /// `seen_as` is the type of a channel in a kernel. The contents are undefined.
  UntypedImage(const Queue& queue, std::span<const Count> extents, ImageFormat format, Scalar seen_as);
  [[nodiscard]] static UntypedImage adopt(const Queue& queue, NativeBuffer image, std::size_t dimensions,
                                          Scalar seen_as);

  /// Counts pixels. Its buffer is the image, so only a launch may use it.
  [[nodiscard]] const Region& region() const noexcept { return region_; }
  [[nodiscard]] std::size_t extent(std::size_t dimension) const;
  [[nodiscard]] ImageFormat format() const noexcept { return format_; }

  /// `host` holds `count` channels of the type `scalar`. Both must be the image's.
  void read(void* host, std::size_t count, Scalar scalar) const;
  void write(const void* host, std::size_t count, Scalar scalar) const;
  void fill_with_zeros() const;

 private:
  UntypedImage(std::size_t dimensions, const std::array<std::size_t, 3>& extents, ImageFormat format,
               Region region) noexcept
      : dimensions_(dimensions), extents_(extents), format_(format), region_(std::move(region)) {}
  void require_host(std::size_t count, Scalar scalar) const;

  std::size_t dimensions_;
  std::array<std::size_t, 3> extents_;
  ImageFormat format_;
  Region region_;
};

}  // namespace detail

/// An image in a device's memory, for a `Texture` parameter of the same `T` and dimensions. All work on it
/// runs in the order of its queue. On the host its channels have their stored type, and x runs fastest.
template <detail::ImageChannel T, int Dimensions>
  requires(Dimensions >= 1 && Dimensions <= 3)
class Image {
 public:
  /// Four channels of `T`.
  static constexpr ImageFormat default_format{Channels::rgba, std::same_as<T, float> ? ChannelType::float32
                                                              : std::same_as<T, int> ? ChannelType::int32
                                                                                     : ChannelType::uint32};

  /// Zeros. `size` is {width}, {width, height} or {width, height, depth}.
  template <std::size_t N>
    requires(N == Dimensions)
  Image(const Queue& queue, const detail::Count (&size)[N], ImageFormat format = default_format)
      : image_(queue, size, format, detail::scalar_of<T>()) {
    image_.fill_with_zeros();
  }

  /// A copy of the host's channels or pixels.
  template <std::size_t N, detail::PixelRange Values>
    requires(N == Dimensions)
  Image(const Queue& queue, const detail::Count (&size)[N], ImageFormat format, const Values& host)
      : image_(queue, size, format, detail::scalar_of<T>()) {
    write(host);
  }

  /// The caller's image, with no copy. The caller keeps its own reference.
  [[nodiscard]] static Image adopt(const Queue& queue, NativeBuffer image) {
    return Image(detail::UntypedImage::adopt(queue, image, Dimensions, detail::scalar_of<T>()));
  }

  Image(const Image&) = delete;
  Image(Image&&) noexcept = default;
  Image& operator=(const Image&) = delete;
  ~Image() = default;

  /// The width (0), height (1) or depth (2), in pixels.
  [[nodiscard]] std::size_t size(std::size_t dimension) const { return image_.extent(dimension); }
  [[nodiscard]] ImageFormat format() const noexcept { return image_.format(); }  ///< How pixels are stored.
  [[nodiscard]] const Queue& queue() const { return image_.region().queue(); }   ///< It orders all work.
  /// The raw image, without a new reference.
  [[nodiscard]] NativeBuffer native() const noexcept { return image_.region().native(); }

  /// Sets all pixels. Host memory may be reused as soon as this returns.
  template <detail::PixelRange Values>
  void write(const Values& host) {
    using Element = std::remove_const_t<detail::HostElement<const Values>>;
    image_.write(std::data(host), std::size(host) * detail::lanes_of<Element>,
                 detail::type_of<Element>.scalar);
  }

  /// Waits for earlier work and copies all pixels to `host`.
  template <detail::PixelRange Values>
  void read(Values&& host) const {
    using Element = detail::HostElement<Values>;
    image_.read(std::data(host), std::size(host) * detail::lanes_of<Element>,
                detail::type_of<Element>.scalar);
  }

  /// Waits for earlier work and returns all pixels, as numbers or vectors of the stored type.
  template <detail::Numeric Element = T>
  [[nodiscard]] std::vector<Element> to_vector() const {
    std::vector<Element> host(image_.region().bytes() / sizeof(Element));
    read(host);
    return host;
  }

 private:
  explicit Image(detail::UntypedImage pixels) noexcept : image_(std::move(pixels)) {}
  friend const detail::Region& image_region(const Image& image) noexcept { return image.image_.region(); }

  detail::UntypedImage image_;
};

}  // namespace kiln
