// What the runtime must know about a driver, beyond what `Device` tells its users.
#pragma once

#include <kiln/runtime/device.hpp>

#include <cstdint>

namespace kiln::detail {

/// What asking a driver for a program's binary gives.
enum class Binaries : std::uint8_t {
  ready,     ///< What the build has made.
  compiled,  ///< The result of a further compilation, as long as a launch's first.
  useless,   ///< Nothing, or a program that has lost something.
};

struct DriverTraits {
  /// Whether the platform and the device have fills, markers and barriers. Without, a call may crash.
  bool has_1_2_calls = true;
  int device_major_version = 1;
  bool correctly_rounded_divide = false;
  Binaries binaries = Binaries::ready;
  bool is_pocl = false;
  /// Whether its compiler repeats loads after barriers. Making a `Device` turns that off.
  bool reloads_after_barriers = false;
};

DriverTraits driver_traits(NativeDevice device);

bool has_64_bit_integers(const Device& device);  ///< They are optional in OpenCL's embedded profile.
bool is_sub_device(NativeDevice device);

}  // namespace kiln::detail
