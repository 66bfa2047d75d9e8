#include "tune/workers/images.hpp"

#include "runtime/memory/buffer.hpp"
#include "runtime/memory/image_transfer.hpp"

#include <algorithm>

namespace kiln::detail::tuning {
namespace {

Scalar stored_scalar(cl_channel_type type) {
  switch (type) {
    case CL_FLOAT:
      return Scalar::f32;
    case CL_HALF_FLOAT:
      return Scalar::f16;
    case CL_SNORM_INT8:
    case CL_SIGNED_INT8:
      return Scalar::i8;
    case CL_SNORM_INT16:
    case CL_SIGNED_INT16:
      return Scalar::i16;
    case CL_SIGNED_INT32:
      return Scalar::i32;
    case CL_UNORM_INT16:
    case CL_UNSIGNED_INT16:
      return Scalar::u16;
    case CL_UNSIGNED_INT32:
      return Scalar::u32;
    default:
      return Scalar::u8;
  }
}

Region image_like(const Queue& queue, const ImageDescription& facts) {
  cl_image_desc description{};
  description.image_type = facts.kind;
  description.image_width = facts.extents[0];
  if (facts.kind != CL_MEM_OBJECT_IMAGE1D) description.image_height = facts.extents[1];
  if (facts.kind == CL_MEM_OBJECT_IMAGE3D) description.image_depth = facts.extents[2];
  const cl_image_format format{facts.channel_order, facts.channel_type};
  auto buffer = std::make_shared<Buffer>(queue);
  buffer->memory = create("copying an image", clCreateImage, queue.native_context(),
                          cl_mem_flags{CL_MEM_READ_WRITE}, &format, &description, nullptr);
  buffer->root = buffer->memory.get();
  return {std::move(buffer), facts.extents[0] * facts.extents[1] * facts.extents[2], facts.pixel_bytes};
}

}  // namespace

ImageDescription describe_image(const Region& region) {
  constexpr const char* action = "asking about an image";
  const auto kind = query<cl_mem_object_type>(action, clGetMemObjectInfo, region.native(), CL_MEM_TYPE);
  if (kind == CL_MEM_OBJECT_BUFFER) return {};
  const auto format = query<cl_image_format>(action, clGetImageInfo, region.native(), CL_IMAGE_FORMAT);
  const auto extent = [&](cl_image_info which) {
    return std::max<std::size_t>(1, query<std::size_t>(action, clGetImageInfo, region.native(), which));
  };
  return {kind,
          format.image_channel_order,
          format.image_channel_data_type,
          {extent(CL_IMAGE_WIDTH), extent(CL_IMAGE_HEIGHT), extent(CL_IMAGE_DEPTH)},
          region.element_bytes()};
}

Type pixel_type(const Region& image) {
  const Scalar scalar = stored_scalar(describe_image(image).channel_type);
  return {scalar, static_cast<std::uint8_t>(image.element_bytes() / bytes_of(scalar))};
}

void read_pixels(const Region& image, std::span<std::byte> host) {
  read_image(image, describe_image(image).extents, host.data());
}

StagedImage::StagedImage(const ImageDescription& facts, Region bytes)
    : facts_(facts), bytes_(std::move(bytes)), image_(image_like(bytes_.queue(), facts)) {}

void StagedImage::load() const { copy_to_image(image_, facts_.extents, bytes_); }

void StagedImage::store() const { copy_from_image(image_, facts_.extents, bytes_); }

}  // namespace kiln::detail::tuning
