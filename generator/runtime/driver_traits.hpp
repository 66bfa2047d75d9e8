#pragma once

#include <kiln/runtime/device.hpp>

namespace kiln::detail {

/// What the runtime must know about a driver, beyond what `Device` tells its users.
struct DriverTraits {
  bool has_1_2_calls =
      true;  ///< Whether the platform has fills, markers and barriers. Without, a call crashes.
  int device_major_version = 1;
  bool correctly_rounded_divide = false;
};

DriverTraits driver_traits(NativeDevice device);

}  // namespace kiln::detail
