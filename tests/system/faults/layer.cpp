#include "layer.hpp"

#include <dlfcn.h>

#include <mutex>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace kiln::test {
namespace {

cl_int own_code_of(std::string_view call) {
  if (call == "clBuildProgram") return CL_BUILD_PROGRAM_FAILURE;
  if (call == "clCreateProgramWithBinary") return CL_INVALID_BINARY;
  if (call == "clEnqueueMapBuffer") return CL_MAP_FAILURE;
  const bool allocates = call.starts_with("clEnqueue") || call == "clCreateBuffer" || call == "clCreateImage";
  return allocates ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES;
}

std::mutex counting;

/// The code with which `call` is to fail, if it is.
cl_int verdict_on(std::string_view call) {
  Layer& state = layer();
  if (call.starts_with("clRelease")) return CL_SUCCESS;
  const std::scoped_lock lock(counting);
  state.called.emplace(call);
  if (state.lost) return state.failed_with;
  if (state.countdown == 0 || call != state.armed || --state.countdown != 0) return CL_SUCCESS;
  state.lost = state.failure == Failure::lost_device;
  state.failed_call = call;
  state.failed_with = state.failure == Failure::host_memory ? CL_OUT_OF_HOST_MEMORY
                      : state.lost                          ? CL_OUT_OF_RESOURCES
                                                            : own_code_of(call);
  return state.failed_with;
}

void count_reference(std::string_view call, const void* handle, int change) {
  if (handle == nullptr) return;
  if (change > 0) layer().sources.emplace(call);
  if ((layer().references[handle] += change) == 0) layer().references.erase(handle);
}

template <class... Args>
void count_references(std::string_view call, Args... arguments) {
  if constexpr (sizeof...(Args) == 1)
    count_reference(call, arguments..., call.starts_with("clRetain") - call.starts_with("clRelease"));
  layer().mappings += (call == "clEnqueueMapBuffer") - (call == "clEnqueueUnmapMemObject");
  const auto count = [&]<class T>(T argument) {
    if constexpr (std::is_same_v<T, cl_event*>)
      count_reference(call, argument != nullptr ? *argument : nullptr, 1);
  };
  (count(arguments), ...);
}

template <class Result, class... Args>
Result pass_on(const char* call, Args... arguments) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  const auto real = reinterpret_cast<Result (*)(Args...)>(dlsym(loader, call));
  const cl_int verdict = verdict_on(call);
  if constexpr (std::is_pointer_v<Result>) {
    cl_int* const code = std::get<sizeof...(Args) - 1>(std::tuple(arguments...));
    if (verdict != CL_SUCCESS) {
      if (code != nullptr) *code = verdict;
      return nullptr;
    }
    const Result made = real(arguments...);
    const std::scoped_lock lock(counting);
    if constexpr (!std::is_same_v<Result, void*>) count_reference(call, made, 1);
    if (made != nullptr) count_references(call, arguments...);
    return made;
  } else {
    const cl_int code = verdict != CL_SUCCESS ? verdict : real(arguments...);
    const std::scoped_lock lock(counting);
    if (code == CL_SUCCESS) count_references(call, arguments...);
    return code;
  }
}

}  // namespace

void Layer::arm(const std::string& function, std::size_t nth, Failure how) {
  armed = function;
  countdown = nth;
  failure = how;
  failed_call.clear();
}

Layer& layer() {
  static Layer state;
  return state;
}

template <std::size_t index, class Result, class... Args>
std::tuple_element_t<index, std::tuple<Args...>> parameter_of(Result (*)(Args...));
template <class Result, class... Args>
Result result_of(Result (*)(Args...));

}  // namespace kiln::test

// The parameters' types come from OpenCL's own declarations.
// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define KILN_DECLARED(f, i) decltype(kiln::test::parameter_of<i>(f)) a##i
#define KILN_PASSED(f, i) a##i
#define KILN_EACH_1(m, f) m(f, 0)
#define KILN_EACH_2(m, f) KILN_EACH_1(m, f), m(f, 1)
#define KILN_EACH_3(m, f) KILN_EACH_2(m, f), m(f, 2)
#define KILN_EACH_4(m, f) KILN_EACH_3(m, f), m(f, 3)
#define KILN_EACH_5(m, f) KILN_EACH_4(m, f), m(f, 4)
#define KILN_EACH_6(m, f) KILN_EACH_5(m, f), m(f, 5)
#define KILN_EACH_7(m, f) KILN_EACH_6(m, f), m(f, 6)
#define KILN_EACH_9(m, f) KILN_EACH_7(m, f), m(f, 7), m(f, 8)
#define KILN_EACH_10(m, f) KILN_EACH_9(m, f), m(f, 9)
#define KILN_EACH_11(m, f) KILN_EACH_10(m, f), m(f, 10)
#define KILN_INTERCEPT(f, count)                                                                           \
  decltype(kiln::test::result_of(f)) f(KILN_EACH_##count(KILN_DECLARED, f)) {                              \
    return kiln::test::pass_on<decltype(kiln::test::result_of(f))>(#f, KILN_EACH_##count(KILN_PASSED, f)); \
  }

KILN_INTERCEPT(clBuildProgram, 6)
KILN_INTERCEPT(clCompileProgram, 9)
KILN_INTERCEPT(clCreateBuffer, 5)
KILN_INTERCEPT(clCreateCommandQueue, 4)
KILN_INTERCEPT(clCreateContext, 6)
KILN_INTERCEPT(clCreateImage, 6)
KILN_INTERCEPT(clCreateKernel, 3)
KILN_INTERCEPT(clCreateProgramWithBinary, 7)
KILN_INTERCEPT(clCreateProgramWithSource, 5)
KILN_INTERCEPT(clCreateSubBuffer, 5)
KILN_INTERCEPT(clEnqueueBarrierWithWaitList, 4)
KILN_INTERCEPT(clEnqueueCopyBuffer, 9)
KILN_INTERCEPT(clEnqueueCopyBufferToImage, 9)
KILN_INTERCEPT(clEnqueueCopyImageToBuffer, 9)
KILN_INTERCEPT(clEnqueueFillBuffer, 9)
KILN_INTERCEPT(clEnqueueMapBuffer, 10)
KILN_INTERCEPT(clEnqueueMarkerWithWaitList, 4)
KILN_INTERCEPT(clEnqueueNDRangeKernel, 9)
KILN_INTERCEPT(clEnqueueReadBuffer, 9)
KILN_INTERCEPT(clEnqueueReadImage, 11)
KILN_INTERCEPT(clEnqueueUnmapMemObject, 6)
KILN_INTERCEPT(clEnqueueWriteBuffer, 9)
KILN_INTERCEPT(clEnqueueWriteImage, 11)
KILN_INTERCEPT(clFinish, 1)
KILN_INTERCEPT(clFlush, 1)
KILN_INTERCEPT(clGetCommandQueueInfo, 5)
KILN_INTERCEPT(clGetContextInfo, 5)
KILN_INTERCEPT(clGetDeviceIDs, 5)
KILN_INTERCEPT(clGetDeviceInfo, 5)
KILN_INTERCEPT(clGetEventInfo, 5)
KILN_INTERCEPT(clGetEventProfilingInfo, 5)
KILN_INTERCEPT(clGetImageInfo, 5)
KILN_INTERCEPT(clGetKernelArgInfo, 6)
KILN_INTERCEPT(clGetKernelInfo, 5)
KILN_INTERCEPT(clGetKernelWorkGroupInfo, 6)
KILN_INTERCEPT(clGetMemObjectInfo, 5)
KILN_INTERCEPT(clGetPlatformIDs, 3)
KILN_INTERCEPT(clGetPlatformInfo, 5)
KILN_INTERCEPT(clGetProgramBuildInfo, 6)
KILN_INTERCEPT(clGetProgramInfo, 5)
KILN_INTERCEPT(clGetSupportedImageFormats, 6)
KILN_INTERCEPT(clReleaseCommandQueue, 1)
KILN_INTERCEPT(clReleaseContext, 1)
KILN_INTERCEPT(clReleaseDevice, 1)
KILN_INTERCEPT(clReleaseEvent, 1)
KILN_INTERCEPT(clReleaseKernel, 1)
KILN_INTERCEPT(clReleaseMemObject, 1)
KILN_INTERCEPT(clReleaseProgram, 1)
KILN_INTERCEPT(clRetainCommandQueue, 1)
KILN_INTERCEPT(clRetainContext, 1)
KILN_INTERCEPT(clRetainDevice, 1)
KILN_INTERCEPT(clRetainEvent, 1)
KILN_INTERCEPT(clRetainMemObject, 1)
KILN_INTERCEPT(clRetainProgram, 1)
KILN_INTERCEPT(clSetKernelArg, 4)
KILN_INTERCEPT(clWaitForEvents, 2)
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
