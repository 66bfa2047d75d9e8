#pragma once

#include <kiln/runtime/queue.hpp>

#include <CL/cl_icd.h>

#include <atomic>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace kiln::test {

/// An OpenCL driver that runs nothing, to observe and to time what the host asks of one.
/// The loader calls through the table that starts each handle, so this one object serves as every handle.
/// It must outlive its queues.
class NullDriver {
 public:
  NullDriver() {
    for (const cl_uint key : {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, CL_DEVICE_MAX_CONSTANT_ARGS})
      set(key, cl_uint{3});
    for (const cl_uint key :
         {CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_PARAMETER_SIZE}) {
      set(key, cl_ulong{1024});
    }
    for (const cl_uint key : {CL_QUEUE_DEVICE, CL_QUEUE_CONTEXT, CL_DEVICE_PLATFORM, CL_PROGRAM_DEVICES,
                              CL_EVENT_CONTEXT, CL_EVENT_COMMAND_QUEUE})
      set(key, handle<void*>());
    set_context_devices(1);
    set(CL_DEVICE_MAX_WORK_ITEM_SIZES, std::array<std::size_t, 3>{1024, 1024, 64});
    set(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{1} << 40U);
    set(CL_DEVICE_ADDRESS_BITS, cl_uint{64});
    set(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong{65536});
    texts[CL_PLATFORM_VERSION] = texts[CL_DEVICE_VERSION] = "OpenCL 1.2 null";
    texts[CL_PLATFORM_NAME] = texts[CL_DEVICE_NAME] = "null";
  }
  NullDriver(const NullDriver&) = delete;
  NullDriver& operator=(const NullDriver&) = delete;

  [[nodiscard]] Queue queue(const QueueOptions& options = {.disk_cache = false}) {
    return Queue::adopt(handle<cl_command_queue>(), options);
  }
  /// Puts the device in its context `count` times.
  void set_context_devices(std::size_t count) {
    texts[CL_CONTEXT_DEVICES].clear();
    while (count-- != 0) texts[CL_CONTEXT_DEVICES] += texts[CL_QUEUE_DEVICE];
  }

  /// Sets the answer to a `clGet...Info` key. Answers that are not set are zero.
  template <class T>
  void set(cl_uint key, const T& value) {
    texts[key].assign(reinterpret_cast<const char*>(&value),
                      sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  }

  std::map<cl_uint, std::string> texts;
  std::function<void(const char* flags)> on_build = [](const char*) {};
  std::string binary = "machine code";  ///< Of every program.
  std::vector<std::string> loaded;      ///< The binaries that it was given.
  cl_int load_result = CL_SUCCESS;
  std::size_t binaries_asked = 0;
  std::atomic<int> programs = 0;  ///< Made and not yet released.
  cl_int launch_result = CL_SUCCESS;
  std::size_t launches = 0;
  cl_int flush_result = CL_SUCCESS;
  std::size_t flushes = 0;
  std::size_t waits = 0;     ///< For an event, with no time limit.
  std::size_t checksum = 0;  ///< Of the sizes and first bytes of all arguments, and of the launches' sizes.

 private:
  struct Handle {
    const cl_icd_dispatch* table;
    NullDriver* driver;
  };

  template <class T>
  T handle() {
    return reinterpret_cast<T>(&handle_);
  }
  static NullDriver& of(void* object) { return *static_cast<Handle*>(object)->driver; }

  template <class Object>
  static cl_int answer(Object object, cl_uint key, std::size_t capacity, void* value, std::size_t* size) {
    const auto found = of(object).texts.find(key);
    std::string bytes = found != of(object).texts.end() ? found->second : "";
    if (size != nullptr) *size = bytes.size();
    bytes.resize(capacity);
    if (value != nullptr) std::memcpy(value, bytes.data(), capacity);
    return CL_SUCCESS;
  }

  static cl_int answer_for_program(cl_program program, cl_uint key, std::size_t capacity, void* value,
                                   std::size_t* size) {
    NullDriver& driver = of(program);
    if (key == CL_PROGRAM_BINARY_SIZES) {
      ++driver.binaries_asked;
      *static_cast<std::size_t*>(value) = driver.binary.size();
    } else if (key == CL_PROGRAM_BINARIES) {
      driver.binary.copy(*static_cast<char**>(value), driver.binary.size());
    } else {
      return answer(program, key, capacity, value, size);
    }
    return CL_SUCCESS;
  }

  // A C launcher asks these at each launch, so they are answered without the map.
  static cl_int answer_for_memory(cl_mem memory, cl_uint key, std::size_t capacity, void* value,
                                  std::size_t* size) {
    if (key == CL_MEM_CONTEXT) {
      *static_cast<cl_context*>(value) = of(memory).handle<cl_context>();
    } else if (key == CL_MEM_TYPE) {
      *static_cast<cl_mem_object_type*>(value) = CL_MEM_OBJECT_BUFFER;
    } else if (key == CL_MEM_FLAGS) {
      *static_cast<cl_mem_flags*>(value) = CL_MEM_READ_WRITE;
    } else if (key == CL_MEM_SIZE) {
      *static_cast<std::size_t*>(value) = std::size_t{1} << 20U;
    } else {
      return answer(memory, key, capacity, value, size);
    }
    return CL_SUCCESS;
  }

  static cl_int answer_for_queue(cl_command_queue queue, cl_uint key, std::size_t capacity, void* value,
                                 std::size_t* size) {
    if (key != CL_QUEUE_DEVICE) return answer(queue, key, capacity, value, size);
    *static_cast<cl_device_id*>(value) = of(queue).handle<cl_device_id>();
    return CL_SUCCESS;
  }

  static cl_icd_dispatch make_table() {
    cl_icd_dispatch calls{};
    const auto succeed = [](auto...) -> cl_int { return CL_SUCCESS; };
    const auto answer_for_device = [](auto object, cl_device_id, auto... rest) {
      return answer(object, rest...);
    };
    calls.clGetPlatformInfo = answer;
    calls.clGetDeviceInfo = answer;
    calls.clGetCommandQueueInfo = answer_for_queue;
    calls.clGetMemObjectInfo = answer_for_memory;
    calls.clGetContextInfo = answer;
    calls.clGetKernelInfo = answer;
    calls.clGetProgramInfo = answer_for_program;
    calls.clGetProgramBuildInfo = answer_for_device;
    calls.clGetKernelWorkGroupInfo = answer_for_device;
    calls.clRetainContext = calls.clReleaseContext = succeed;
    calls.clRetainCommandQueue = calls.clReleaseCommandQueue = succeed;
    calls.clReleaseMemObject = succeed;
    calls.clReleaseProgram = [](cl_program program) {
      --of(program).programs;
      return CL_SUCCESS;
    };
    calls.clReleaseKernel = succeed;
    calls.clReleaseEvent = succeed;
    calls.clFinish = succeed;
    calls.clFlush = [](cl_command_queue queue) {
      ++of(queue).flushes;
      return of(queue).flush_result;
    };
    calls.clWaitForEvents = [](cl_uint, const cl_event* events) {
      ++of(events[0]).waits;
      return CL_SUCCESS;
    };
    calls.clEnqueueBarrierWithWaitList = succeed;
    calls.clGetEventInfo = answer;
    calls.clEnqueueMarkerWithWaitList = [](cl_command_queue queue, cl_uint, const cl_event*,
                                           cl_event* event) {
      *event = of(queue).handle<cl_event>();
      return CL_SUCCESS;
    };
    calls.clCreateCommandQueue = [](cl_context context, auto...) {
      return of(context).handle<cl_command_queue>();
    };
    calls.clCreateBuffer = [](cl_context context, auto...) { return of(context).handle<cl_mem>(); };
    calls.clCreateProgramWithSource = [](cl_context context, auto...) {
      ++of(context).programs;
      return of(context).handle<cl_program>();
    };
    calls.clCreateProgramWithBinary = [](cl_context context, cl_uint, const cl_device_id*,
                                         const std::size_t* sizes, const unsigned char** binaries, cl_int*,
                                         cl_int* code) -> cl_program {
      NullDriver& driver = of(context);
      driver.loaded.emplace_back(binaries[0], binaries[0] + sizes[0]);
      *code = driver.load_result;
      if (*code != CL_SUCCESS) return nullptr;
      ++driver.programs;
      return driver.handle<cl_program>();
    };
    calls.clCreateKernel = [](cl_program program, auto...) { return of(program).handle<cl_kernel>(); };
    calls.clBuildProgram = [](cl_program program, cl_uint, const cl_device_id*, const char* flags, auto...) {
      of(program).on_build(flags);
      return CL_SUCCESS;
    };
    calls.clSetKernelArg = [](cl_kernel kernel, cl_uint slot, std::size_t size, const void* value) {
      of(kernel).checksum +=
          (slot + 1) * (size + (value != nullptr ? *static_cast<const unsigned char*>(value) : 0));
      return CL_SUCCESS;
    };
    calls.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel, cl_uint, const std::size_t*,
                                      const std::size_t* global, const std::size_t* local, auto...) {
      ++of(queue).launches;
      of(queue).checksum += global[0] + (local != nullptr ? local[0] : 0);
      return of(queue).launch_result;
    };
    return calls;
  }

  cl_icd_dispatch table_ = make_table();
  Handle handle_{&table_, this};
};

}  // namespace kiln::test
