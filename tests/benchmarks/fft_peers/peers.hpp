#pragma once

// Other OpenCL libraries' forward transforms of `std::complex<float>`, in place and with their own defaults.

#include <CL/cl.h>

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>

namespace bench {

inline void check_status(int status, const char* action) {
  if (status != 0) throw std::runtime_error(std::string(action) + " failed with " + std::to_string(status));
}

/// Each plans a batch, and returns the function that queues it.
std::function<void()> plan_clfft(cl_command_queue queue, cl_context context, cl_mem data, std::size_t length,
                                 std::size_t batch);
std::function<void()> plan_vkfft(cl_command_queue queue, cl_context context, cl_mem data, std::size_t length,
                                 std::size_t batch);

}  // namespace bench
