// Opens OpenCL's loader at its first use, in a build that does not link it.
#include "runtime/opencl_api.hpp"

#include <kiln/runtime/errors.hpp>

#include <array>

#include "io/text.hpp"
#include "os/library.hpp"

namespace kiln::detail {

#ifdef KILN_LOAD_OPENCL_AT_RUN_TIME
namespace {

#define KILN_NAME_OF(name) #name,
constexpr std::array loader_names{KILN_OPENCL_FUNCTIONS(KILN_NAME_OF)};
#undef KILN_NAME_OF

std::array<void*, loader_names.size()> open_loader() try {
  void* const library = os::open_library(os::opencl_loader_name());
  std::array<void*, loader_names.size()> addresses{};
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    addresses[i] = os::find_function(library, loader_names[i]);
    if (addresses[i] == nullptr)
      throw std::runtime_error(join(os::opencl_loader_name(), " lacks ", loader_names[i], " of OpenCL 1.2"));
  }
  return addresses;
} catch (const std::runtime_error& error) {
  throw DeviceError(join("OpenCL's loader, which comes with a driver, cannot be opened: ", error.what()),
                    CL_DEVICE_NOT_FOUND);
}

}  // namespace

void* address_of(LoaderFunction function) {
  static const auto addresses = open_loader();
  return addresses[static_cast<std::size_t>(function)];
}

std::string loader_problem() try {
  address_of(LoaderFunction::clGetPlatformIDs);
  return "";
} catch (const DeviceError& error) {
  return error.what();
}
#else
std::string loader_problem() { return ""; }
#endif

}  // namespace kiln::detail
