// Preloaded into a test program, this library makes a real CPU driver answer as another device would. So the
// kernels that Kiln writes for that device run, and are not only printed.
//
//   KILN_TEST_GPU_VENDOR=NAME    The device is a GPU of that vendor, with limits that are usual for one.
//   KILN_TEST_KERNEL_ITEMS=N     No kernel launches more than N work-items a group, whatever the device
//   allows.
//   KILN_TEST_PVC=1              That GPU has the groups of 1024 and the subgroup sizes of Intel's pvc.
//   KILN_TEST_REVERSED_IDS=1     Work-items are numbered backwards, against the order of a subgroup's lanes.
//                                The compiler also denies Khronos's shuffles, which leaves Intel's.

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <string_view>

namespace {

constexpr const char* reversed_ids = R"(
#undef cl_khr_subgroup_shuffle
#define get_local_id(d) (get_local_size(d) - 1 - get_local_id(d))
#define get_global_id(d) (get_global_offset(d) + get_group_id(d) * get_local_size(d) + get_local_id(d))
)";

template <class Function>
Function* driver_function(const char* name) {
  // A program that never calls the loader itself may not have loaded it.
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(loader, name));
}

const char* gpu_vendor() { return std::getenv("KILN_TEST_GPU_VENDOR"); }

bool is_pvc() { return std::getenv("KILN_TEST_PVC") != nullptr; }

std::size_t gpu_group_size() { return is_pvc() ? 1024 : 256; }

std::size_t kernel_items() {
  if (const char* items = std::getenv("KILN_TEST_KERNEL_ITEMS")) return std::strtoul(items, nullptr, 10);
  return gpu_vendor() != nullptr ? gpu_group_size() : std::numeric_limits<std::size_t>::max();
}

/// Where the caller of a `clGet...Info` function wants its answer.
struct Reply {
  std::size_t room;
  void* value;
  std::size_t* size;

  [[nodiscard]] cl_int bytes(const void* answer, std::size_t count) const {
    if (value != nullptr && room < count) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, answer, count);
    if (size != nullptr) *size = count;
    return CL_SUCCESS;
  }

  template <class T>
  [[nodiscard]] cl_int with(const T& answer) const {
    return bytes(&answer, sizeof answer);
  }
};

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info key, std::size_t room, void* value,
                       std::size_t* size) {
  static auto* const real = driver_function<decltype(clGetDeviceInfo)>("clGetDeviceInfo");
  const char* const vendor = gpu_vendor();
  if (vendor == nullptr) return real(device, key, room, value, size);
  const Reply reply{room, value, size};
  switch (key) {
    case CL_DEVICE_TYPE:
      return reply.with(cl_device_type{CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_VENDOR:
      return reply.bytes(vendor, std::string_view(vendor).size() + 1);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return reply.with(cl_uint{24});
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return reply.with(gpu_group_size());
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return reply.with(cl_ulong{64} * 1024);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
      return reply.with(cl_uint{1});
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:  // Once its width is set, the runtime refuses a kernel's own.
      if (is_pvc()) return reply.with(std::array<std::size_t, 2>{16, 32});
      return std::getenv("CL_CONFIG_CPU_VECTORIZER_MODE") != nullptr ? reply.bytes("", 0)
                                                                     : real(device, key, room, value, size);
    default:
      return real(device, key, room, value, size);
  }
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const std::size_t* lengths, cl_int* code) {
  static auto* const real = driver_function<decltype(clCreateProgramWithSource)>("clCreateProgramWithSource");
  if (std::getenv("KILN_TEST_REVERSED_IDS") == nullptr) return real(context, count, texts, lengths, code);
  // Kiln passes one text, with its length.
  const std::string text = reversed_ids + std::string(texts[0], lengths[0]);
  const char* start = text.c_str();
  return real(context, 1, &start, nullptr, code);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info key,
                                std::size_t room, void* value, std::size_t* size) {
  static auto* const real = driver_function<decltype(clGetKernelWorkGroupInfo)>("clGetKernelWorkGroupInfo");
  if (key != CL_KERNEL_WORK_GROUP_SIZE) return real(kernel, device, key, room, value, size);
  std::size_t items = 0;
  const cl_int code = real(kernel, device, key, sizeof items, &items, nullptr);
  return code != CL_SUCCESS ? code : Reply{room, value, size}.with(std::min(items, kernel_items()));
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const std::size_t* offset, const std::size_t* global, const std::size_t* local,
                              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static auto* const real = driver_function<decltype(clEnqueueNDRangeKernel)>("clEnqueueNDRangeKernel");
  const std::span extents(local, local != nullptr ? dimensions : 0);
  if (std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies()) > kernel_items())
    return CL_INVALID_WORK_GROUP_SIZE;
  return real(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
