// OpenCL's C interface: its header, the extensions that Kiln asks about, and the way to its functions.
#pragma once

#ifdef __APPLE__
#define CL_SILENCE_DEPRECATION
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include <cstddef>
#include <string>

namespace kiln::detail {

// Apple's cl_ext.h lacks these.
constexpr cl_int platform_not_found = -1001;                 // CL_PLATFORM_NOT_FOUND_KHR
constexpr cl_device_info compute_capability_major = 0x4000;  // CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV
constexpr cl_device_info compute_capability_minor = 0x4001;  // CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV
constexpr cl_device_info subgroup_sizes = 0x4108;            // CL_DEVICE_SUB_GROUP_SIZES_INTEL
constexpr cl_uint subgroup_size_for_range = 0x2033;          // CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE_KHR
using GetKernelSubGroupInfo = cl_int(CL_API_CALL*)(cl_kernel, cl_device_id, cl_uint, std::size_t, const void*,
                                                   std::size_t, void*, std::size_t*);

/// Why OpenCL's functions cannot be called, or an empty text if they can.
std::string loader_problem();

}  // namespace kiln::detail

#ifdef KILN_LOAD_OPENCL_AT_RUN_TIME

// A function that is missing here fails to link.
// clang-format off
#define KILN_OPENCL_FUNCTIONS(X) \
  X(clBuildProgram) X(clCompileProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext) \
  X(clCreateImage) \
  X(clCreateKernel) X(clCreateProgramWithBinary) X(clCreateProgramWithSource) X(clCreateSubBuffer) \
  X(clEnqueueBarrierWithWaitList) X(clEnqueueCopyBuffer) X(clEnqueueCopyBufferToImage) \
  X(clEnqueueCopyImageToBuffer) X(clEnqueueFillBuffer) X(clEnqueueMapBuffer) X(clEnqueueMarkerWithWaitList) \
  X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) X(clEnqueueReadImage) X(clEnqueueUnmapMemObject) \
  X(clEnqueueWriteBuffer) X(clEnqueueWriteImage) X(clFinish) X(clFlush) X(clGetCommandQueueInfo) \
  X(clGetContextInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetEventInfo) X(clGetEventProfilingInfo) \
  X(clGetExtensionFunctionAddressForPlatform) X(clGetImageInfo) X(clGetKernelArgInfo) X(clGetKernelInfo) \
  X(clGetKernelWorkGroupInfo) X(clGetMemObjectInfo) X(clGetPlatformIDs) X(clGetPlatformInfo) \
  X(clGetProgramBuildInfo) X(clGetProgramInfo) X(clGetSupportedImageFormats) X(clReleaseCommandQueue) \
  X(clReleaseContext) X(clReleaseDevice) X(clReleaseEvent) X(clReleaseKernel) X(clReleaseMemObject) \
  X(clReleaseProgram) X(clRetainCommandQueue) X(clRetainContext) X(clRetainDevice) X(clRetainEvent) \
  X(clRetainMemObject) X(clRetainProgram) X(clSetKernelArg) X(clWaitForEvents)
// clang-format on

namespace kiln {
namespace detail {

#define KILN_ENUMERATOR(name) name,
enum class LoaderFunction : unsigned char { KILN_OPENCL_FUNCTIONS(KILN_ENUMERATOR) };
#undef KILN_ENUMERATOR

/// Opens the loader if need be, and throws a `DeviceError` if it cannot.
void* address_of(LoaderFunction function);

template <class Pointer>
struct LoaderCall;

template <class Result, class... Parameters>
struct LoaderCall<Result(CL_API_CALL*)(Parameters...)> {
  Result operator()(Parameters... arguments) const {
    return reinterpret_cast<Result(CL_API_CALL*)(Parameters...)>(address_of(function))(arguments...);
  }
  LoaderFunction function;
};

}  // namespace detail

// Within Kiln these hide OpenCL's own declarations. The host's calls go wherever it links them.
#define KILN_LOADER_CALL(name)                          \
  constexpr detail::LoaderCall<decltype(&::name)> name{ \
      detail::LoaderFunction::name};  // NOLINT(*-parentheses)
KILN_OPENCL_FUNCTIONS(KILN_LOADER_CALL)
#undef KILN_LOADER_CALL

}  // namespace kiln

#endif
