// Describes images, and copies them to and from buffers.
#include "tune/workers/images.hpp"

#include "runtime/memory/buffer.hpp"
#include "runtime/memory/image_transfer.hpp"

#include <algorithm>

namespace kiln::detail::tuning {
namespace {

Scalar stored_scalar(cl_channel_type type) {
  if (type == CL_FLOAT) return Scalar::f32;
  if (type == CL_HALF_FLOAT) return Scalar::f16;
  if (type == CL_SNORM_INT8 || type == CL_SIGNED_INT8) return Scalar::i8;
  if (type == CL_SNORM_INT16 || type == CL_SIGNED_INT16) return Scalar::i16;
  if (type == CL_UNORM_INT16 || type == CL_UNSIGNED_INT16) return Scalar::u16;
  if (type == CL_SIGNED_INT32) return Scalar::i32;
  return type == CL_UNSIGNED_INT32 ? Scalar::u32 : Scalar::u8;
}

Region image_like(const Queue& queue, const ImageDescription& shape) {
  cl_image_desc description{};
  description.image_type = shape.kind;
  description.image_width = shape.extents[0];
  if (shape.kind != CL_MEM_OBJECT_IMAGE1D) description.image_height = shape.extents[1];
  if (shape.kind == CL_MEM_OBJECT_IMAGE3D) description.image_depth = shape.extents[2];
  const cl_image_format format{shape.channel_order, shape.channel_type};
  auto buffer = std::make_shared<Buffer>(queue);
  buffer->memory = create("copying an image", clCreateImage, queue.native_context(),
                          cl_mem_flags{CL_MEM_READ_WRITE}, &format, &description, nullptr);
  buffer->root = buffer->memory.get();
  return {std::move(buffer), shape.extents[0] * shape.extents[1] * shape.extents[2], shape.pixel_bytes};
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

StagedImage::StagedImage(const ImageDescription& shape, Region bytes)
    : shape_(shape), bytes_(std::move(bytes)), image_(image_like(bytes_.queue(), shape)) {}

void StagedImage::load() const { copy_to_image(image_, shape_.extents, bytes_); }
void StagedImage::store() const { copy_from_image(image_, shape_.extents, bytes_); }

}  // namespace kiln::detail::tuning
