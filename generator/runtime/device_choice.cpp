// Lists the devices of all platforms, best first, and picks one by name.
#include <kiln/runtime/device.hpp>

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
};

struct Discovery {
  std::vector<FoundDevice> devices;  ///< Best first.
  std::vector<std::string> gaps;     ///< Why a platform gave nothing, or less than it has.
};

/// Lower is better.
int rank_of(const Device& device) {
  if (contains_in_any_case(device.platform(), "oclgrind")) return 5;
  if (contains_in_any_case(device.platform(), "socl")) return 4;
  constexpr DeviceKind order[] = {DeviceKind::gpu, DeviceKind::accelerator, DeviceKind::cpu};
  return static_cast<int>(std::ranges::find(order, device.target().kind) - order);
}

/// The loader's order of platforms means nothing, so ties are broken by what the devices offer, then by name.
auto sort_key(const FoundDevice& found) {
  const Device& device = found.device;
  return std::tuple(rank_of(device), !device.target().fp64, -device.target().compute_units,
                    device.platform());
}

/// A broken platform is noted, and does not hide the others.
void discover_on_platform(cl_platform_id platform, Discovery& discovery) {
  std::string name = "unnamed";
  try {
    name = query_text("clGetPlatformInfo", clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    const auto vendor = query_text("clGetPlatformInfo", clGetPlatformInfo, platform, CL_PLATFORM_VENDOR);
    const auto ids = enumerate<cl_device_id>("clGetDeviceIDs", CL_DEVICE_NOT_FOUND, clGetDeviceIDs, platform,
                                             CL_DEVICE_TYPE_ALL);
    if (ids.empty()) discovery.gaps.push_back(join("platform '", name, "' has no devices"));
    for (cl_device_id id : ids) {
      const Device device(id);
      if (device_value<cl_bool>(id, CL_DEVICE_AVAILABLE) == CL_TRUE) {
        const FoundDevice found{device, vendor};
        discovery.devices.insert(std::ranges::upper_bound(discovery.devices, sort_key(found), {}, sort_key),
                                 found);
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
  require_driver_threads();
  os::watch_for_forks();
  // Drivers start up in their first call, and some report no devices to a second thread meanwhile.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Discovery discovery;
  if (std::string problem = loader_problem(); !problem.empty()) {
    discovery.gaps.push_back(std::move(problem));
    return discovery;
  }
  for (auto* platform : enumerate<cl_platform_id>("clGetPlatformIDs", platform_not_found, clGetPlatformIDs))
    discover_on_platform(platform, discovery);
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

/// `source` says in the error where `text` came from.
Device choose_device(std::string_view text, const char* source) {
  const Discovery discovery = discover_devices();
  for (const auto matches : {has_name, has_vendor, has_kind}) {
    for (const FoundDevice& found : discovery.devices) {
      if (matches(found, text)) return found.device;
    }
  }
  throw_no_device(discovery, join(source, "'", text, "'"));
}

}  // namespace
}  // namespace detail

std::vector<Device> devices() {
  std::vector<Device> result;
  for (const auto& found : detail::discover_devices().devices) result.push_back(found.device);
  return result;
}

Device find_device(std::string_view text) { return detail::choose_device(text, ""); }

Device default_device() {
  return detail::choose_device(detail::os::environment_text("KILN_DEVICE"), "KILN_DEVICE=");
}

}  // namespace kiln
