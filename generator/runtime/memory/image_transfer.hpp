// Moves an image's pixels to and from the host or a buffer.
#pragma once

#include <kiln/runtime/region.hpp>

#include <array>
#include <cstddef>

namespace kiln::detail {

/// In pixels, and 1 in the dimensions that an image lacks.
using ImageExtents = std::array<std::size_t, 3>;

/// These two block. Where the image's flags keep the host out, they go through a buffer.
void read_image(const Region& image, const ImageExtents& extents, void* host);
void write_image(const Region& image, const ImageExtents& extents, const void* host);

/// These two are queued. `packed` is on the image's queue, and has as many bytes.
void copy_from_image(const Region& image, const ImageExtents& extents, const Region& packed);
void copy_to_image(const Region& image, const ImageExtents& extents, const Region& packed);

}  // namespace kiln::detail
