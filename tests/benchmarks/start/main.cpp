// A short program: `first_result kiln|raw DEVICE`. It prints the steady clock's seconds when its queue is
// open and when its result is on the host.
#include <kiln/lang/lang.hpp>
#include <kiln/runtime/queue.hpp>

#include <CL/cl.h>

#include <chrono>
#include <cstdio>

namespace {

using namespace kiln;
using Numbers = std::vector<float>;

void print_time() {
  std::printf("%.6f\n",
              std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count());
}

void with_kiln(const char* device, Numbers& host_y, const Numbers& host_x) {
  const Queue queue(find_device(device));
  print_time();
  constexpr auto saxpy =
      kernel("saxpy", [](Builder& k, Global<float> y, Global<const float> x, Val<float> a) {
        auto i = k.global_id(0);
        y[i] = a * x[i] + y[i];
      });
  Array<float> y(queue, host_y), x(queue, host_x);
  queue.launch(saxpy, grid(y.size()).local(64), y, x, 2.0f);
  y.read(host_y);
  print_time();
}

cl_device_id raw_device(std::string_view wanted) {
  cl_platform_id platforms[16] = {};
  clGetPlatformIDs(16, platforms, nullptr);
  for (cl_platform_id platform : platforms) {
    cl_device_id device = nullptr;
    char name[256] = {};
    if (platform == nullptr ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS)
      continue;
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(name), name, nullptr);
    if (std::string_view(name).find(wanted) != std::string_view::npos) return device;
  }
  return nullptr;
}

/// A call that fails shows in the result.
void with_raw_calls(const char* name, Numbers& host_y, Numbers& host_x) {
  cl_device_id device = raw_device(name);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  print_time();
  const char* source =
      "kernel void saxpy(global float* y, global const float* x, float a) {"
      "  const size_t i = get_global_id(0); y[i] = a * x[i] + y[i]; }";
  const std::size_t items = host_y.size(), group = 64, bytes = items * sizeof(float);
  cl_mem y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host_y.data(), nullptr);
  cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host_x.data(), nullptr);
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 1, &device, "", nullptr, nullptr);
  cl_kernel saxpy = clCreateKernel(program, "saxpy", nullptr);
  const float a = 2;
  clSetKernelArg(saxpy, 0, sizeof(cl_mem), static_cast<const void*>(&y));
  clSetKernelArg(saxpy, 1, sizeof(cl_mem), static_cast<const void*>(&x));
  clSetKernelArg(saxpy, 2, sizeof(a), &a);
  clEnqueueNDRangeKernel(queue, saxpy, 1, nullptr, &items, &group, 0, nullptr, nullptr);
  clEnqueueReadBuffer(queue, y, CL_TRUE, 0, bytes, host_y.data(), 0, nullptr, nullptr);
  print_time();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Numbers y(1024, 1), x(1024, 3);
  if (std::string_view(argv[1]) == "kiln") {
    with_kiln(argv[2], y, x);
  } else {
    with_raw_calls(argv[2], y, x);
  }
  return y == Numbers(1024, 7) ? 0 : 1;
}
