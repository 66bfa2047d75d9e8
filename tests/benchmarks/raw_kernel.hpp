#pragma once

#include <kiln/runtime/queue.hpp>

#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

namespace bench {

/// Throws unless `status` is `CL_SUCCESS`.
void check_status(cl_int status, const char* call);

/// Hand-written OpenCL C, built and launched through the C API on the queue that Kiln uses.
class RawKernel {
 public:
  RawKernel(const kiln::Queue& queue, const char* source, const char* name);

  /// Pass an array as `array.native()`.
  template <class... Args>
  void set_arguments(const Args&... arguments) const {
    cl_uint index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression,bugprone-multi-level-implicit-pointer-conversion)
    (check_status(clSetKernelArg(native(), index++, sizeof(Args), &arguments), "clSetKernelArg"), ...);
  }

  /// Launches, waits, and returns the seconds on the device. An empty `local` leaves it to the driver.
  [[nodiscard]] double run(const std::vector<std::size_t>& global,
                           const std::vector<std::size_t>& local) const;

  [[nodiscard]] cl_kernel native() const noexcept { return kernel_.get(); }

 private:
  kiln::Queue queue_;
  std::shared_ptr<std::remove_pointer_t<cl_kernel>> kernel_;
};

}  // namespace bench
