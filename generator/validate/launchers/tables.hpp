// Writes the constant tables by which a C launcher builds, checks and chooses kernels.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <kiln/validate/bundle.hpp>

namespace kiln::detail {

/// The definitions of the array `kernels` and of all that it points to, whose types are in support.inc.
/// They have `prefix` before the names of the header, and `capitals` before its constants.
std::string launcher_tables(std::span<const BundledKernel> kernels, const std::string& prefix,
                            const std::string& capitals);

/// The multiple of bytes at which the span or view that begins at `slot` must start, or 0.
std::size_t alignment_at(const Generated& generated, std::size_t slot);

}  // namespace kiln::detail
