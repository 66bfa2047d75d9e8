#pragma once

#include <kiln/runtime/device.hpp>

namespace kiln::detail::algo {

/// Mesa's CPU device runs a group's work-items in the lanes of a vector, as a GPU does. It silently ends a
/// work-item's loops after 65535 passes in all.
inline bool is_llvmpipe(const Device& device) { return device.name().starts_with("llvmpipe"); }

}  // namespace kiln::detail::algo
