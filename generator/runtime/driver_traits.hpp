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

/// The bytes of local arrays that a kernel may declare. NVIDIA's driver reports 48 KiB and holds `Local`
/// arguments to that, but on compute capability 9.0 it lets declared arrays fill the multiprocessor.
inline std::size_t declared_local_limit(const Target& target) {
  return target.ptx == 90 ? std::size_t{227} * 1024 : target.local_memory;
}

}  // namespace kiln::detail
