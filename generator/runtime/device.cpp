// Asks the driver for a device's limits and features, and recognizes the drivers that have quirks.
#include <kiln/runtime/device.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "runtime/driver_traits.hpp"
#include "runtime/opencl.hpp"
#include "runtime/text.hpp"

namespace kiln {
namespace detail {
namespace {

/// 12 for "OpenCL 1.2 ...", the form that the specification prescribes.
int version_number(std::string_view text) {
  constexpr std::size_t major = std::string_view("OpenCL ").size();
  return text.size() < major + 3 ? 10 : (text[major] - '0') * 10 + (text[major + 2] - '0');
}

DeviceKind kind_of(cl_device_id device) {
  // A simulator claims every type at once, and so is none of them.
  const auto type =
      device_value<cl_device_type>(device, CL_DEVICE_TYPE) & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT};
  if (type == CL_DEVICE_TYPE_CPU) return DeviceKind::cpu;
  if (type == CL_DEVICE_TYPE_GPU) return DeviceKind::gpu;
  return type == CL_DEVICE_TYPE_ACCELERATOR ? DeviceKind::accelerator : DeviceKind::other;
}

Vendor vendor_of(cl_device_id device) {
  const std::string name = device_string(device, CL_DEVICE_VENDOR);
  if (contains_in_any_case(name, "nvidia")) return Vendor::nvidia;
  if (contains_in_any_case(name, "intel")) return Vendor::intel;
  if (contains_in_any_case(name, "amd") || contains_in_any_case(name, "advanced micro")) return Vendor::amd;
  return Vendor::other;
}

DeviceLimits limits_of(cl_device_id device) {
  std::vector<std::size_t> extents(
      std::max<cl_uint>(3, device_value<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)), 1);
  query_into(std::span(extents), "clGetDeviceInfo", clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  return {.group_size = device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
          .group_extents = {extents[0], extents[1], extents[2]},
          .local_memory = device_value<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
          .global_memory = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
          .allocation = device_value<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          .constant_memory = device_value<cl_ulong>(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
          .constant_arguments = device_value<cl_uint>(device, CL_DEVICE_MAX_CONSTANT_ARGS),
          .argument_bytes = device_value<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE),
          .address_bits = device_value<cl_uint>(device, CL_DEVICE_ADDRESS_BITS),
          .loop_passes = device_string(device, CL_DEVICE_NAME).starts_with("llvmpipe") ? 65535 : SIZE_MAX};
}

/// Only NVIDIA's own compiler takes inline PTX, whichever other drivers run on its hardware.
int compute_capability(const Device& device) {
  if (!device.has_extension("cl_nv_device_attribute_query") ||
      !contains_in_any_case(device.platform(), "nvidia")) {
    return 0;
  }
  return static_cast<int>(10 * device_value<cl_uint>(device.native(), compute_capability_major) +
                          device_value<cl_uint>(device.native(), compute_capability_minor));
}

constexpr std::string_view pocl_platform = "Portable Computing Language";

Binaries binaries_of(std::string_view platform) {
  // SOCL has none, and Oclgrind quotes the source when it reports a fault.
  if (contains_in_any_case(platform, "socl") || contains_in_any_case(platform, "oclgrind"))
    return Binaries::useless;
  return platform == pocl_platform ? Binaries::compiled : Binaries::ready;
}

/// Intel's CPU runtime prefers scalars, which it vectorizes across work-items. Yet kernels that are written
/// for a CPU run best on vectors as wide as its registers.
int vector_bytes_of(cl_device_id device) {
  cl_uint floats =
      std::max<cl_uint>(1, device_value<cl_uint>(device, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT));
  if (kind_of(device) == DeviceKind::cpu)
    floats = std::max(floats, device_value<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));
  return static_cast<int>(floats * sizeof(float));
}

/// PoCL 7 repeats a load after a barrier in place of keeping its value, even if the memory has changed since.
/// Only an environment variable stops that, short of making every load volatile.
void stop_pocl_reloading() {
  [[maybe_unused]] static const bool once =
      (os::set_environment_default("POCL_PREGION_VALUE_REMAT", "0"), true);
}

int subgroup_sizes_of(const Device& device) {
  if (!device.has_extension("cl_intel_required_subgroup_size")) return 0;
  int sizes = 0;
  for (const std::size_t size :
       query_list<std::size_t>("clGetDeviceInfo", clGetDeviceInfo, device.native(), subgroup_sizes)) {
    if (std::has_single_bit(size)) sizes |= static_cast<int>(size);
  }
  return sizes;
}

Target target_of(const Device& device) {
  cl_device_id id = device.native();
  Target target;
  target.kind = kind_of(id);
  target.vendor = vendor_of(id);
  target.fp16 = device.has_extension("cl_khr_fp16");
  target.fp64 = device.has_extension("cl_khr_fp64");
  target.int64_atomics = device.has_extension("cl_khr_int64_base_atomics") &&
                         device.has_extension("cl_khr_int64_extended_atomics");
  target.images = device_value<cl_bool>(id, CL_DEVICE_IMAGE_SUPPORT) == CL_TRUE;
  // Intel's extension has all the functions of Khronos's that Kiln calls.
  target.subgroups =
      (device.has_extension("cl_khr_subgroups") || device.has_extension("cl_intel_subgroups")) &&
      driver_traits(id).device_major_version >= 2;
  if (target.subgroups) {
    target.subgroup_shuffles =
        device.has_extension("cl_khr_subgroup_shuffle") || device.has_extension("cl_intel_subgroups");
    target.subgroup_ballots = device.has_extension("cl_khr_subgroup_ballot");
    target.subgroup_sizes = subgroup_sizes_of(device);
  }
  target.ptx = compute_capability(device);
  target.compute_units = static_cast<int>(device_value<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS));
  target.vector_bytes = vector_bytes_of(id);
  target.max_group_size = std::min(device.limits().group_size, device.limits().group_extents[0]);
  target.local_memory = device.limits().local_memory;
  return target;
}

}  // namespace

DriverTraits driver_traits(NativeDevice device) {
  const auto floats = device_value<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  const std::string platform = platform_string(device, CL_PLATFORM_NAME);
  const int device_version = version_number(device_string(device, CL_DEVICE_VERSION));
  const bool is_pocl = platform == pocl_platform;
  return {.has_1_2_calls =
              std::min(version_number(platform_string(device, CL_PLATFORM_VERSION)), device_version) >= 12,
          .device_major_version = device_version / 10,
          .correctly_rounded_divide = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
          .binaries = binaries_of(platform),
          .is_pocl = is_pocl,
          .reloads_after_barriers =
              is_pocl && std::strtol(device_string(device, CL_DRIVER_VERSION).c_str(), nullptr, 10) >= 7};
}

bool has_64_bit_integers(const Device& device) {
  return device.has_extension("cles_khr_int64") ||
         device_string(device.native(), CL_DEVICE_PROFILE) != "EMBEDDED_PROFILE";
}

bool is_sub_device(NativeDevice device) {
  return driver_traits(device).has_1_2_calls &&
         device_value<cl_device_id>(device, CL_DEVICE_PARENT_DEVICE) != nullptr;
}

}  // namespace detail

struct Device::Properties {
  cl_device_id id = nullptr;
  // A whole device is not retained: that means nothing, and crashes some drivers.
  detail::Reference<cl_device_id> sub_device;
  std::string name;
  std::string platform;
  std::string driver;
  std::string extensions;  // With a space before and after each.
  DeviceLimits limits;
  Target target;
};

Device::Device(NativeDevice device) {
  detail::require_driver_threads();
  if (device == nullptr) throw UsageError("a Device cannot be made from a null cl_device_id");
  detail::os::watch_for_forks();
  const auto found = std::make_shared<Properties>();
  found->id = device;
  if (detail::is_sub_device(device)) {
    detail::check(clRetainDevice(device), "clRetainDevice");
    found->sub_device.reset(device);
  }
  found->name = detail::device_string(device, CL_DEVICE_NAME);
  found->platform = detail::platform_string(device, CL_PLATFORM_NAME);
  found->driver = detail::device_string(device, CL_DRIVER_VERSION);
  found->extensions = " " + detail::device_string(device, CL_DEVICE_EXTENSIONS) + " ";
  found->limits = detail::limits_of(device);
  properties_ = found;
  found->target = detail::target_of(*this);
  if (detail::driver_traits(device).reloads_after_barriers) detail::stop_pocl_reloading();
}

Device detail::with_sm_90a(const Device& device) {
  Device extended(device.native());
  // Nobody else has seen these properties yet.
  std::const_pointer_cast<Device::Properties>(extended.properties_)->target.sm_90a = true;
  return extended;
}

const std::string& Device::name() const noexcept { return properties_->name; }
const std::string& Device::platform() const noexcept { return properties_->platform; }
const std::string& Device::driver() const noexcept { return properties_->driver; }
const DeviceLimits& Device::limits() const noexcept { return properties_->limits; }
const Target& Device::target() const noexcept { return properties_->target; }
NativeDevice Device::native() const noexcept { return properties_->id; }

bool Device::has_extension(std::string_view extension) const {
  return !extension.empty() &&
         properties_->extensions.find(detail::join(" ", extension, " ")) != std::string::npos;
}

}  // namespace kiln
