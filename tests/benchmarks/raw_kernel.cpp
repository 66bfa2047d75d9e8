#include "raw_kernel.hpp"

#include <stdexcept>
#include <string>

namespace bench {

void check_status(cl_int status, const char* call) {
  if (status != CL_SUCCESS)
    throw std::runtime_error(std::string(call) + " returned " + std::to_string(status));
}

RawKernel::RawKernel(const kiln::Queue& queue, const char* source, const char* name) : queue_(queue) {
  cl_int status = CL_SUCCESS;
  const std::unique_ptr<std::remove_pointer_t<cl_program>, decltype(&clReleaseProgram)> program(
      clCreateProgramWithSource(queue.native_context(), 1, &source, nullptr, &status), clReleaseProgram);
  check_status(status, "clCreateProgramWithSource");
  cl_device_id device = queue.device().native();
  check_status(clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr), "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program.get(), name, &status);
  check_status(status, "clCreateKernel");
  kernel_.reset(kernel, clReleaseKernel);
}

double RawKernel::run(const std::vector<std::size_t>& global, const std::vector<std::size_t>& local) const {
  cl_event event = nullptr;
  check_status(
      clEnqueueNDRangeKernel(queue_.native(), native(), static_cast<cl_uint>(global.size()), nullptr,
                             global.data(), local.empty() ? nullptr : local.data(), 0, nullptr, &event),
      "clEnqueueNDRangeKernel");
  return kiln::Event(event).seconds();
}

}  // namespace bench
