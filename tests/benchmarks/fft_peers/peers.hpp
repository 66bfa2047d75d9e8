#pragma once

// Other OpenCL libraries' forward transforms of `std::complex<float>`, in place and with their own defaults.

#include <CL/cl.h>

#include <cstddef>
#include <functional>

#include "../raw_kernel.hpp"

namespace bench {

/// Each plans a batch, and returns the function that queues it.
std::function<void()> plan_clfft(cl_command_queue queue, cl_context context, cl_mem data, std::size_t length,
                                 std::size_t batch);
std::function<void()> plan_vkfft(cl_command_queue queue, cl_context context, cl_mem data, std::size_t length,
                                 std::size_t batch);

}  // namespace bench
