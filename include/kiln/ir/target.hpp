// `Target`, what a kernel is generated for.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln {

/// The kind of a device, as its driver reports it.
enum class DeviceKind : std::uint8_t {
  other,        ///< None of the others, or not known.
  cpu,          ///< A processor that runs a group's work-items in turn.
  gpu,          ///< A graphics processor.
  accelerator,  ///< A dedicated device, such as an FPGA.
};

/// Who made a device.
enum class Vendor : std::uint8_t {
  other,   ///< None of the others, or not known.
  amd,     ///< AMD.
  intel,   ///< Intel.
  nvidia,  ///< NVIDIA.
};

/// How much freedom the driver has with floating-point operations.
enum class Math : std::uint8_t {
  standard,  ///< It may contract `a * b + c` to one rounding.
  strict,    ///< Every operation rounds, as written.
  fast,      ///< It may reorder, approximate, and assume that no value is infinite or NaN.
};

/// What a device offers. A kernel body reads it with `k.target()`; the default is portable OpenCL C 1.2.
struct Target {
  DeviceKind kind = DeviceKind::other;  ///< What sort of device it is.
  Vendor vendor = Vendor::other;        ///< Who made it.

  bool fp16 = false;               ///< Native `half` arithmetic. Without it, `half` computes through `float`.
  bool fp64 = false;               ///< `double`.
  bool int64_atomics = false;      ///< Atomic operations on 64-bit values.
  bool images = false;             ///< Images and samplers.
  bool subgroups = false;          ///< The standard subgroup functions.
  bool subgroup_shuffles = false;  ///< Shuffles among a subgroup's lanes, by Khronos's or Intel's extension.
  bool subgroup_ballots = false;   ///< Ballots among them.
  int subgroup_sizes = 0;          ///< The powers of two that `require_subgroup_size` takes, as in `16 | 32`.
  int ptx = 0;                     ///< Compute capability (90 for 9.0) where inline PTX works, else 0.
  bool sm_90a = false;  ///< Hopper's `wgmma` and tensor maps, which have passed a check on the device.

  int compute_units = 1;             ///< Cores, or multiprocessors.
  int vector_bytes = 16;             ///< The width of the device's preferred vector of floats.
  std::size_t max_group_size = 256;  ///< Work-items in one group.
  std::size_t local_memory = 32768;  ///< Bytes for one group.

  Math math = Math::standard;  ///< How floating operations may be rearranged.
  bool checked = false;        ///< Whether the code checks its indices, divisors and assertions.

  friend constexpr bool operator==(const Target&, const Target&) = default;
};

namespace detail {

/// The bytes of local arrays that a kernel may declare. NVIDIA's driver reports 48 KiB and holds `Local`
/// arguments to that, but on compute capability 9.0 it lets declared arrays fill the multiprocessor.
constexpr std::size_t declared_local_limit(const Target& target) {
  return target.ptx == 90 ? std::size_t{227} * 1024 : target.local_memory;
}

}  // namespace detail
}  // namespace kiln
