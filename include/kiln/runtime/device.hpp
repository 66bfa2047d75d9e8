// Device, and the functions that find one.
#pragma once

#include <kiln/ir/target.hpp>
#include <kiln/runtime/errors.hpp>
#include <kiln/runtime/native.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// The limits that a device's driver reports. Memory is in bytes.
struct DeviceLimits {
  std::size_t group_size = 0;                  ///< Work-items in one group.
  std::array<std::size_t, 3> group_extents{};  ///< Work-items along each dimension of a group.
  std::size_t local_memory = 0;                ///< For one group.
  std::size_t global_memory = 0;               ///< For all arrays together.
  std::size_t allocation = 0;                  ///< One array.
  std::size_t constant_memory = 0;             ///< One `Constant` argument.
  std::size_t constant_arguments = 0;          ///< The number of `Constant` arguments.
  std::size_t argument_bytes = 0;              ///< All arguments of one launch together.
  std::size_t address_bits = 0;                ///< The width of a pointer.
  /// The passes through all loops of a work-item, after which the driver silently ends them. Only Mesa on a
  /// CPU has such a limit, which it does not report.
  std::size_t loop_passes = SIZE_MAX;
};

class Device;

namespace detail {
/// The same device, with `Target::sm_90a` set.
Device with_sm_90a(const Device& device);
}  // namespace detail

/// An OpenCL device and what its driver says about it. Immutable, and cheap to copy.
class Device {
 public:
  /// Describes the caller's device. A sub-device gains a reference.
  explicit Device(NativeDevice device);

  [[nodiscard]] const std::string& name() const noexcept;      ///< As its driver gives it.
  [[nodiscard]] const std::string& platform() const noexcept;  ///< The name of its OpenCL platform.
  [[nodiscard]] const std::string& driver() const noexcept;    ///< The driver's version.
  [[nodiscard]] const DeviceLimits& limits() const noexcept;   ///< The most that it takes.
  /// What a kernel body sees in `k.target()` when it is built for this device. Only a queue's device can have
  /// `sm_90a`, since opening a queue is what checks it.
  [[nodiscard]] const Target& target() const noexcept;
  /// Takes a whole name, as "cl_khr_fp64".
  [[nodiscard]] bool has_extension(std::string_view extension) const;
  [[nodiscard]] NativeDevice native() const noexcept;  ///< The raw device, without a new reference.

  /// Whether both describe one `cl_device_id`.
  friend bool operator==(const Device& a, const Device& b) noexcept { return a.native() == b.native(); }

 private:
  friend Device detail::with_sm_90a(const Device& device);
  struct Properties;
  std::shared_ptr<const Properties> properties_;
};

/// The available devices of all platforms, best first: GPUs, accelerators, CPUs, schedulers, simulators.
[[nodiscard]] std::vector<Device> devices();

/// The best device whose name, or whose platform's name, contains `text` in any letter case.
/// Throws a `DeviceError` that lists the devices if there is none.
[[nodiscard]] Device find_device(std::string_view text);

/// The device that the environment variable `KILN_DEVICE` names, or else the best one.
[[nodiscard]] Device default_device();

}  // namespace kiln
