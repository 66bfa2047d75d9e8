// Makes and adopts images, in the formats and sizes that the device offers.
#include <kiln/runtime/image.hpp>

#include <algorithm>
#include <utility>

#include "runtime/memory/buffer.hpp"
#include "runtime/memory/image_transfer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

struct ChannelOrderInfo {
  const char* name;
  cl_channel_order code;
  std::size_t count;
};

// Both tables are in the order of their enum.
constexpr ChannelOrderInfo channel_orders[] = {
    {"r", CL_R, 1},
    {"a", CL_A, 1},
    {"rg", CL_RG, 2},
    {"ra", CL_RA, 2},
    {"rgba", CL_RGBA, 4},
    {"bgra", CL_BGRA, 4},
    {"argb", CL_ARGB, 4},
    {"intensity", CL_INTENSITY, 1},
    {"luminance", CL_LUMINANCE, 1},
};

struct ChannelTypeInfo {
  const char* name;
  cl_channel_type code;
  Scalar stored;
  const char* host_type;
  Scalar seen_as;
};

constexpr ChannelTypeInfo channel_types[] = {
    {"unorm8", CL_UNORM_INT8, Scalar::u8, "std::uint8_t", Scalar::f32},
    {"unorm16", CL_UNORM_INT16, Scalar::u16, "std::uint16_t", Scalar::f32},
    {"snorm8", CL_SNORM_INT8, Scalar::i8, "std::int8_t", Scalar::f32},
    {"snorm16", CL_SNORM_INT16, Scalar::i16, "std::int16_t", Scalar::f32},
    {"float16", CL_HALF_FLOAT, Scalar::f16, "half", Scalar::f32},
    {"float32", CL_FLOAT, Scalar::f32, "float", Scalar::f32},
    {"int8", CL_SIGNED_INT8, Scalar::i8, "std::int8_t", Scalar::i32},
    {"int16", CL_SIGNED_INT16, Scalar::i16, "std::int16_t", Scalar::i32},
    {"int32", CL_SIGNED_INT32, Scalar::i32, "int", Scalar::i32},
    {"uint8", CL_UNSIGNED_INT8, Scalar::u8, "std::uint8_t", Scalar::u32},
    {"uint16", CL_UNSIGNED_INT16, Scalar::u16, "std::uint16_t", Scalar::u32},
    {"uint32", CL_UNSIGNED_INT32, Scalar::u32, "unsigned", Scalar::u32},
};

constexpr cl_mem_object_type image_kinds[] = {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                              CL_MEM_OBJECT_IMAGE3D};

const ChannelOrderInfo& info_of(Channels channels) {
  return channel_orders[static_cast<std::size_t>(channels)];
}
const ChannelTypeInfo& info_of(ChannelType type) { return channel_types[static_cast<std::size_t>(type)]; }

std::size_t pixel_bytes_of(ImageFormat format) {
  return info_of(format.channels).count * bytes_of(info_of(format.type).stored);
}

std::string format_text(ImageFormat format) {
  return join(info_of(format.channels).name, " ", info_of(format.type).name);
}

ImageExtents image_extents(std::span<const Count> given) {
  ImageExtents extents{1, 1, 1};
  for (std::size_t d = 0; d < given.size(); ++d) {
    extents[d] = given[d].checked("an image's size");
    if (extents[d] == 0) throw UsageError("an image needs at least one pixel in each dimension");
  }
  return extents;
}

void require_image_size(const Device& device, const ImageExtents& extents, std::size_t dimensions,
                        std::size_t pixel_bytes) {
  constexpr cl_device_info planar[] = {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT};
  constexpr cl_device_info solid[] = {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                                      CL_DEVICE_IMAGE3D_MAX_DEPTH};
  ImageExtents limits{1, 1, 1};
  for (std::size_t d = 0; d < dimensions; ++d)
    limits[d] = device_value<std::size_t>(device.native(), dimensions == 3 ? solid[d] : planar[d]);
  const auto refuse_size = [&](const std::string& limit) {
    throw LimitError(join("an image of ", extents_text(extents, static_cast<int>(dimensions)),
                          " pixels is beyond the limit of ", limit, " on ", device_text(device),
                          "; split it"));
  };
  if (!std::ranges::equal(extents, limits, std::less_equal()))
    refuse_size(extents_text(limits, static_cast<int>(dimensions)));
  if (extents[0] * extents[1] * extents[2] > device.limits().allocation / pixel_bytes)
    refuse_size(join(device.limits().allocation, " bytes for one allocation"));
}

void require_image_format(const Queue& queue, cl_mem_object_type kind, ImageFormat format) {
  const auto offered =
      enumerate<cl_image_format>("clGetSupportedImageFormats", CL_SUCCESS, clGetSupportedImageFormats,
                                 queue.native_context(), cl_mem_flags{CL_MEM_READ_WRITE}, kind);
  std::string others;
  for (const ChannelOrderInfo& order : channel_orders) {
    const bool is_offered = std::ranges::any_of(offered, [&](const cl_image_format& one) {
      return one.image_channel_order == order.code &&
             one.image_channel_data_type == info_of(format.type).code;
    });
    if (is_offered && &order == &info_of(format.channels)) return;
    if (is_offered) others += join(others.empty() ? "" : ", ", order.name);
  }
  throw FeatureError(join(device_text(queue.device()), " lacks the image format ", format_text(format), "; ",
                          others.empty() ? "choose another channel type"
                                         : join("with ", info_of(format.type).name, " it has ", others)));
}

void require_seen_as(const ChannelTypeInfo& channel, Scalar seen_as, std::size_t dimensions) {
  if (channel.seen_as != seen_as) {
    const auto* const plain = std::ranges::find(channel_types, channel.seen_as, &ChannelTypeInfo::stored);
    throw UsageError(join("a kernel sees ", channel.name, " channels as ", plain->host_type,
                          "; make it an Image<", plain->host_type, ", ", dimensions, ">"));
  }
}

Region make_image(const Queue& queue, const ImageExtents& extents, std::size_t dimensions, ImageFormat format,
                  Scalar seen_as) {
  require_driver_threads();
  const ChannelTypeInfo& channel = info_of(format.type);
  require_seen_as(channel, seen_as, dimensions);
  const Device& device = queue.device();
  if (!device.target().images || !state_of(queue).context()->driver.has_1_2_calls)
    throw FeatureError(join(device_text(device), " lacks images; use an Array, or choose another device"));

  const std::size_t pixel_bytes = pixel_bytes_of(format);
  require_image_size(device, extents, dimensions, pixel_bytes);
  cl_image_desc description{};
  description.image_type = image_kinds[dimensions - 1];
  description.image_width = extents[0];
  if (dimensions >= 2) description.image_height = extents[1];
  if (dimensions == 3) description.image_depth = extents[2];
  require_image_format(queue, description.image_type, format);

  const cl_image_format codes{info_of(format.channels).code, channel.code};
  auto image = create(join("making an image on ", device_text(device)).c_str(), clCreateImage,
                      queue.native_context(), allocation_flags(queue), &codes, &description, nullptr);
  return {std::make_shared<Buffer>(queue, std::move(image)), extents[0] * extents[1] * extents[2],
          pixel_bytes};
}

}  // namespace

UntypedImage::UntypedImage(const Queue& queue, std::span<const Count> extents, ImageFormat format,
                           Scalar seen_as)
    : dimensions_(extents.size()),
      extents_(image_extents(extents)),
      format_(format),
      region_(make_image(queue, extents_, dimensions_, format, seen_as)) {}

UntypedImage UntypedImage::adopt(const Queue& queue, NativeBuffer image, std::size_t dimensions,
                                 Scalar seen_as) {
  require_driver_threads();
  constexpr const char* action = "asking about the adopted image";
  if (image == nullptr || query<cl_mem_object_type>(action, clGetMemObjectInfo, image, CL_MEM_TYPE) !=
                              image_kinds[dimensions - 1])
    throw UsageError(
        join("Image<T, ", dimensions, ">::adopt was given a cl_mem that is not a ", dimensions, "-D image"));
  const auto codes = query<cl_image_format>(action, clGetImageInfo, image, CL_IMAGE_FORMAT);
  const auto* const order =
      std::ranges::find(channel_orders, codes.image_channel_order, &ChannelOrderInfo::code);
  const auto* const channel =
      std::ranges::find(channel_types, codes.image_channel_data_type, &ChannelTypeInfo::code);
  if (order == std::end(channel_orders) || channel == std::end(channel_types))
    throw FeatureError(
        "Image::adopt was given a format that Channels and ChannelType lack; copy it to an rgba image");
  require_seen_as(*channel, seen_as, dimensions);
  const ImageFormat format{static_cast<Channels>(order - channel_orders),
                           static_cast<ChannelType>(channel - channel_types)};

  constexpr cl_image_info sides[] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH};
  ImageExtents extents{1, 1, 1};
  for (std::size_t d = 0; d < dimensions; ++d)
    extents[d] = query<std::size_t>(action, clGetImageInfo, image, sides[d]);
  return {dimensions, extents, format,
          Region(adopt_memory(queue, image, "Image::adopt"), extents[0] * extents[1] * extents[2],
                 pixel_bytes_of(format))};
}

std::size_t UntypedImage::extent(std::size_t dimension) const {
  if (dimension >= dimensions_)
    throw UsageError(join("a ", dimensions_, "-D image has no dimension ", dimension, "; they count from 0"));
  return extents_[dimension];
}

void UntypedImage::require_host(std::size_t count, Scalar scalar) const {
  if (region_.buffer() == nullptr) throw UsageError("this image was moved from, and has no pixels");
  const ChannelTypeInfo& channel = info_of(format_.type);
  if (scalar != channel.stored) {
    throw UsageError(join("on the host, ", channel.name, " channels are ", channel.host_type,
                          "; pass a range of that type, or of Vecs of it"));
  }
  if (const std::size_t wanted = region_.size() * info_of(format_.channels).count; count != wanted) {
    throw UsageError(join("an image of ", extents_text(extents_, static_cast<int>(dimensions_)), " ",
                          format_text(format_), " pixels holds ", wanted,
                          " numbers, but the host's range has ", count));
  }
}

void UntypedImage::read(void* host, std::size_t count, Scalar scalar) const {
  require_host(count, scalar);
  read_image(region_, extents_, host);
}

void UntypedImage::write(const void* host, std::size_t count, Scalar scalar) const {
  require_host(count, scalar);
  write_image(region_, extents_, host);
}

void UntypedImage::fill_with_zeros() const {
  const std::vector<std::byte> zeros(region_.bytes());
  const Scalar stored = info_of(format_.type).stored;
  write(zeros.data(), zeros.size() / bytes_of(stored), stored);
}

}  // namespace kiln::detail
