#include <kiln/runtime/device.hpp>

#include <CL/cl_ext.h>

#include <algorithm>
#include <mutex>
#include <tuple>

#include "os/this_process.hpp"
#include "runtime/log.hpp"
#include "runtime/opencl.hpp"
#include "runtime/text.hpp"

namespace kiln {
namespace detail {
namespace {

struct FoundDevice {
  Device device;
  std::string platform_vendor;
  std::size_t position;  ///< Keeps the driver's order among equal devices.
};

struct Discovery {
  std::vector<FoundDevice> devices;  ///< Best first.
  std::vector<std::string> gaps;     ///< Why a platform gave nothing, or less than it has.
};

/// Lower is better.
int rank_of(const Device& device) {
  if (contains_in_any_case(device.platform(), "oclgrind")) return 5;
  if (contains_in_any_case(device.platform(), "socl")) return 4;
  switch (device.target().kind) {
    case DeviceKind::gpu:
      return 0;
    case DeviceKind::accelerator:
      return 1;
    case DeviceKind::cpu:
      return 2;
    default:
      return 3;
  }
}

/// The loader's order of platforms means nothing, so ties are broken by what the devices offer, then by name.
bool goes_before(const FoundDevice& a, const FoundDevice& b) {
  const auto key = [](const FoundDevice& found) {
    const Device& device = found.device;
    return std::tuple(rank_of(device), !device.target().fp64, -device.target().compute_units,
                      device.platform(), found.position);
  };
  return key(a) < key(b);
}

std::vector<cl_platform_id> platform_ids() {
  cl_uint count = 0;
  const cl_int code = clGetPlatformIDs(0, nullptr, &count);
  if (code != CL_PLATFORM_NOT_FOUND_KHR) check(code, "clGetPlatformIDs");
  std::vector<cl_platform_id> ids(count);
  if (count != 0) check(clGetPlatformIDs(count, ids.data(), nullptr), "clGetPlatformIDs");
  return ids;
}

std::vector<cl_device_id> device_ids(cl_platform_id platform) {
  cl_uint count = 0;
  const cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (code == CL_DEVICE_NOT_FOUND) return {};
  check(code, "clGetDeviceIDs");
  std::vector<cl_device_id> ids(count);
  if (count != 0)
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr), "clGetDeviceIDs");
  return ids;
}

/// A broken platform is noted, and does not hide the others.
void discover_on_platform(cl_platform_id platform, Discovery& discovery) {
  std::string name = "unnamed";
  try {
    name = query_text("clGetPlatformInfo", clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    const std::string vendor =
        query_text("clGetPlatformInfo", clGetPlatformInfo, platform, CL_PLATFORM_VENDOR);
    const std::vector<cl_device_id> ids = device_ids(platform);
    if (ids.empty()) discovery.gaps.push_back(join("platform '", name, "' has no devices"));
    for (cl_device_id id : ids) {
      const Device device(id);
      if (query<cl_bool>("clGetDeviceInfo", clGetDeviceInfo, id, CL_DEVICE_AVAILABLE) == CL_TRUE) {
        discovery.devices.push_back({device, vendor, discovery.devices.size()});
      } else {
        discovery.gaps.push_back(device_text(device) + " is not available");
      }
    }
  } catch (const DeviceError& error) {
    discovery.gaps.push_back(join("platform '", name, "' does not answer: ", error.what()));
    write_log(LogLevel::warn, discovery.gaps.back());
  }
}

Discovery discover_devices() {
  refuse_in_forked_child();
  os::watch_for_forks();
  // Drivers start up in their first call, and some report no devices to a second thread meanwhile.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Discovery discovery;
  for (cl_platform_id platform : platform_ids()) discover_on_platform(platform, discovery);
  std::sort(discovery.devices.begin(), discovery.devices.end(), goes_before);
  return discovery;
}

[[noreturn]] void throw_no_device(const Discovery& discovery, std::string_view wish) {
  std::string message;
  if (!discovery.devices.empty()) {
    message = join("no OpenCL device matches ", wish, "; give part of one of these names:");
  } else {
    message = discovery.gaps.empty() ? "no OpenCL platform is installed" : "no OpenCL platform has a device";
    message += "; install your GPU's OpenCL driver, or PoCL for the CPU (package pocl-opencl-icd)";
  }
  for (const FoundDevice& found : discovery.devices) message += "\n  " + device_text(found.device);
  for (const std::string& gap : discovery.gaps) message += "\n  " + gap;
  throw DeviceError(message, CL_DEVICE_NOT_FOUND);
}

bool has_name(const FoundDevice& found, std::string_view text) {
  return contains_in_any_case(found.device.name(), text) ||
         contains_in_any_case(found.device.platform(), text);
}

/// Some platforms are known by a name that only their vendor has, as PoCL is.
bool has_vendor(const FoundDevice& found, std::string_view text) {
  return contains_in_any_case(found.platform_vendor, text);
}

bool has_kind(const FoundDevice& found, std::string_view text) {
  const DeviceKind kind = found.device.target().kind;
  const std::string word = in_lower_case(text);
  return (word == "gpu" && kind == DeviceKind::gpu) || (word == "cpu" && kind == DeviceKind::cpu);
}

/// `wish` says in the error where `text` came from.
Device choose_device(std::string_view text, std::string_view wish) {
  const Discovery discovery = discover_devices();
  for (const auto matches : {has_name, has_vendor, has_kind}) {
    for (const FoundDevice& found : discovery.devices) {
      if (matches(found, text)) return found.device;
    }
  }
  throw_no_device(discovery, wish);
}

}  // namespace
}  // namespace detail

std::vector<Device> devices() {
  std::vector<Device> result;
  for (const detail::FoundDevice& found : detail::discover_devices().devices) result.push_back(found.device);
  return result;
}

Device find_device(std::string_view text) {
  return detail::choose_device(text, detail::join("'", text, "'"));
}

Device default_device() {
  const std::string_view text = detail::os::environment_text("KILN_DEVICE");
  return detail::choose_device(text, detail::join("KILN_DEVICE='", text, "'"));
}

}  // namespace kiln
