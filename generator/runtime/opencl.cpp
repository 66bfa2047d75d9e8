// Turns OpenCL's error codes into exceptions, and waits for events.
#include "runtime/opencl.hpp"

#include <sstream>
#include <thread>

#include "io/text.hpp"

namespace kiln::detail {
namespace {

// Defines the codes, and one text of their names with commas between.
#define KILN_ERROR_CODES(...)                     \
  constexpr cl_int error_codes[] = {__VA_ARGS__}; \
  constexpr const char* error_names = #__VA_ARGS__
KILN_ERROR_CODES(CL_DEVICE_NOT_FOUND, CL_DEVICE_NOT_AVAILABLE, CL_COMPILER_NOT_AVAILABLE,
                 CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY,
                 CL_PROFILING_INFO_NOT_AVAILABLE, CL_MEM_COPY_OVERLAP, CL_IMAGE_FORMAT_MISMATCH,
                 CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_BUILD_PROGRAM_FAILURE, CL_MAP_FAILURE,
                 CL_MISALIGNED_SUB_BUFFER_OFFSET, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                 CL_COMPILE_PROGRAM_FAILURE, CL_LINKER_NOT_AVAILABLE, CL_LINK_PROGRAM_FAILURE,
                 CL_DEVICE_PARTITION_FAILED, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, CL_INVALID_VALUE,
                 CL_INVALID_DEVICE_TYPE, CL_INVALID_PLATFORM, CL_INVALID_DEVICE, CL_INVALID_CONTEXT,
                 CL_INVALID_QUEUE_PROPERTIES, CL_INVALID_COMMAND_QUEUE, CL_INVALID_HOST_PTR,
                 CL_INVALID_MEM_OBJECT, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_INVALID_IMAGE_SIZE,
                 CL_INVALID_SAMPLER, CL_INVALID_BINARY, CL_INVALID_BUILD_OPTIONS, CL_INVALID_PROGRAM,
                 CL_INVALID_PROGRAM_EXECUTABLE, CL_INVALID_KERNEL_NAME, CL_INVALID_KERNEL_DEFINITION,
                 CL_INVALID_KERNEL, CL_INVALID_ARG_INDEX, CL_INVALID_ARG_VALUE, CL_INVALID_ARG_SIZE,
                 CL_INVALID_KERNEL_ARGS, CL_INVALID_WORK_DIMENSION, CL_INVALID_WORK_GROUP_SIZE,
                 CL_INVALID_WORK_ITEM_SIZE, CL_INVALID_GLOBAL_OFFSET, CL_INVALID_EVENT_WAIT_LIST,
                 CL_INVALID_EVENT, CL_INVALID_OPERATION, CL_INVALID_GL_OBJECT, CL_INVALID_BUFFER_SIZE,
                 CL_INVALID_MIP_LEVEL, CL_INVALID_GLOBAL_WORK_SIZE, CL_INVALID_PROPERTY,
                 CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_COMPILER_OPTIONS, CL_INVALID_LINKER_OPTIONS,
                 CL_INVALID_DEVICE_PARTITION_COUNT);

cl_int status_of(cl_event event, const char* action) {
  return query<cl_int>(action, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

}  // namespace

std::string code_name(cl_int code) {
  std::istringstream names(error_names);
  std::string name;
  for (const cl_int known : error_codes) {
    std::getline(names >> std::ws, name, ',');
    if (known == code) return join(name, " (", code, ")");
  }
  return join(code == platform_not_found ? "CL_PLATFORM_NOT_FOUND_KHR (" : "an error of the driver's own (",
              code, ")");
}

void throw_device_error(cl_int code, std::string_view action) {
  std::string message = join(action, " failed with ", code_name(code));
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY) {
    message += "; release other arrays, or work in smaller pieces";
  } else if (code == CL_OUT_OF_RESOURCES || code == CL_DEVICE_NOT_AVAILABLE) {
    message +=
        "; if later calls fail too, the device is lost, as after a kernel's write out of bounds (which "
        "KILN_CHECK=1 finds), and work must start again in a new context";
  }
  throw DeviceError(message, code);
}

bool has_ended(cl_event event, const char* action) {
  const cl_int status = status_of(event, action);
  // Any negative status is a failure. Drivers use OpenCL's codes for it, but by -1 they only mean "failed".
  if (status == -1) throw DeviceError(join(action, " failed with a status of the driver's own (-1)"), -1);
  if (status < 0) throw_device_error(status, action);
  return status == CL_COMPLETE;
}

void wait_until_ended(cl_event event, const char* action) {
  const cl_int code = clWaitForEvents(1, &event);
  // The command's own status says more than that code, and some drivers report a failure only there.
  if (code == CL_SUCCESS || code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) has_ended(event, action);
  check(code, action);
}

bool ends_by(cl_event event, std::chrono::steady_clock::time_point deadline) {
  while (!has_ended(event, "the queue's earlier work")) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

void flush_queue_of(cl_event event) {
  auto* queue = query<cl_command_queue>("clGetEventInfo", clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  // The queue's owner may have released it, which makes the handle invalid. But that flushes it too, and a
  // flushed command is no longer CL_QUEUED. A driver that is late in saying so may refuse the handle.
  if (queue == nullptr || status_of(event, "clGetEventInfo") != CL_QUEUED) return;
  if (const cl_int code = clFlush(queue); code != CL_INVALID_COMMAND_QUEUE) check(code, "clFlush");
}

}  // namespace kiln::detail
