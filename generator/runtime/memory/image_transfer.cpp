// Queues the OpenCL commands that read, write and copy an image.
#include "runtime/memory/image_transfer.hpp"

#include "runtime/memory/buffer.hpp"

namespace kiln::detail {

constexpr ImageExtents image_corner{};

void read_image(const Region& image, const ImageExtents& extents, void* host) {
  if (!image.buffer()->host_reads) {
    const Region staged(image.queue(), image.bytes(), 1);
    copy_from_image(image, extents, staged);
    return staged.read(host, staged.size());
  }
  refuse_in_capture();
  image.buffer()->state->transfer("reading an image", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueReadImage(queue, image.native(), CL_TRUE, image_corner.data(), extents.data(), 0, 0, host,
                              0, nullptr, event);
  });
}

void write_image(const Region& image, const ImageExtents& extents, const void* host) {
  if (!image.buffer()->host_writes) {
    const Region staged(image.queue(), image.bytes(), 1);
    staged.write(host, staged.size());
    return copy_to_image(image, extents, staged);
  }
  refuse_in_capture();
  image.buffer()->state->transfer("writing an image", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueWriteImage(queue, image.native(), CL_TRUE, image_corner.data(), extents.data(), 0, 0,
                               host, 0, nullptr, event);
  });
}

void copy_from_image(const Region& image, const ImageExtents& extents, const Region& packed) {
  const auto enqueue = [&](cl_command_queue queue) {
    return clEnqueueCopyImageToBuffer(queue, image.native(), packed.native(), image_corner.data(),
                                      extents.data(), first_byte(packed), 0, nullptr, nullptr);
  };
  check(image.buffer()->state->submit(enqueue), "copying an image");
}

void copy_to_image(const Region& image, const ImageExtents& extents, const Region& packed) {
  const auto enqueue = [&](cl_command_queue queue) {
    return clEnqueueCopyBufferToImage(queue, packed.native(), image.native(), first_byte(packed),
                                      image_corner.data(), extents.data(), 0, nullptr, nullptr);
  };
  check(image.buffer()->state->submit(enqueue), "copying an image");
}

}  // namespace kiln::detail
