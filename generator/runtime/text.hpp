// How messages spell sizes and devices.
#pragma once

#include <kiln/runtime/device.hpp>

#include <array>
#include <cstddef>
#include <string>

#include "io/text.hpp"

namespace kiln::detail {

/// For example "16 x 8".
inline std::string extents_text(const std::array<std::size_t, 3>& extents, int dimensions) {
  std::string text = std::to_string(extents[0]);
  for (std::size_t d = 1; d < extents.size(); ++d) {
    if (static_cast<int>(d) < dimensions || extents[2] > 1 || extents[d] > 1) text += join(" x ", extents[d]);
  }
  return text;
}

inline std::string device_text(const Device& device) {
  return join("device '", device.name(), "' (", device.platform(), ")");
}

}  // namespace kiln::detail
