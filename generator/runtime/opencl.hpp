// OpenCL's C interface with exceptions for its error codes, and owners for its handles.
#pragma once

#include <kiln/runtime/errors.hpp>

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/driver_threads.hpp"
#include "runtime/opencl_api.hpp"

namespace kiln::detail {

/// For example "CL_OUT_OF_RESOURCES (-5)".
std::string code_name(cl_int code);

/// Throws a `DeviceError` that reads "`action` failed with `code`".
[[noreturn]] void throw_device_error(cl_int code, std::string_view action);

inline void check(cl_int code, const char* action) {
  if (code != CL_SUCCESS) throw_device_error(code, action);
}

struct Release {
  template <class Object>
  void operator()(Object* object) const noexcept {
    if (!os::has_lost_threads()) release(object);
  }

 private:
  static void release(cl_command_queue queue) noexcept { clReleaseCommandQueue(queue); }
  static void release(cl_context context) noexcept { clReleaseContext(context); }
  static void release(cl_device_id device) noexcept { clReleaseDevice(device); }
  static void release(cl_event event) noexcept { clReleaseEvent(event); }
  static void release(cl_kernel kernel) noexcept { clReleaseKernel(kernel); }
  static void release(cl_mem buffer) noexcept { clReleaseMemObject(buffer); }
  static void release(cl_program program) noexcept { clReleaseProgram(program); }
};

/// One reference to an OpenCL object.
template <class Handle>
using Reference = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls a `clCreate...` function, whose last parameter receives the error code.
auto create(const char* action, auto function, auto... arguments) {
  cl_int code = CL_SUCCESS;
  auto* handle = function(arguments..., &code);
  check(code, action);
  return Reference<decltype(handle)>(handle);
}

/// Calls a `clGet...Info` function for as many values as `values` has room for.
template <class T>
void query_into(std::span<T> values, const char* action, auto function, auto... keys) {
  check(function(keys..., values.size_bytes(), static_cast<void*>(values.data()), nullptr), action);
}

/// Calls a `clGet...Info` function for one value.
template <class T>
T query(const char* action, auto function, auto... keys) {
  T value{};
  query_into(std::span(&value, 1), action, function, keys...);
  return value;
}

/// Calls a `clGet...Info` function for a list of unknown length.
template <class T>
std::vector<T> query_list(const char* action, auto function, auto... keys) {
  std::size_t size = 0;
  check(function(keys..., 0U, nullptr, &size), action);
  std::vector<T> list(size / sizeof(T));  // NOLINT(bugprone-sizeof-expression): T is often a handle.
  if (size != 0) query_into(std::span(list), action, function, keys...);
  return list;
}

/// Calls a function that lists objects, such as `clGetDeviceIDs`. The code `none` means that there are none.
template <class T>
std::vector<T> enumerate(const char* action, cl_int none, auto function, auto... keys) {
  cl_uint count = 0;
  if (const cl_int code = function(keys..., 0U, nullptr, &count); code != none) check(code, action);
  std::vector<T> list(count);
  if (count != 0) check(function(keys..., count, list.data(), nullptr), action);
  return list;
}

inline std::vector<cl_device_id> devices_of(cl_context context) {
  return query_list<cl_device_id>("asking for a context's devices", clGetContextInfo, context,
                                  CL_CONTEXT_DEVICES);
}

/// Calls a `clGet...Info` function for a text, and trims the padding that drivers leave around it.
std::string query_text(const char* action, auto function, auto... keys) {
  const std::vector<char> characters = query_list<char>(action, function, keys...);
  std::string text(characters.begin(), characters.end());
  constexpr std::string_view padding(" \t\r\n\0", 5);
  text.erase(text.find_last_not_of(padding) + 1);
  text.erase(0, text.find_first_not_of(padding));
  return text;
}

template <class T>
T device_value(cl_device_id device, cl_device_info key) {
  return query<T>("clGetDeviceInfo", clGetDeviceInfo, device, key);
}

inline std::string device_string(cl_device_id device, cl_device_info key) {
  return query_text("clGetDeviceInfo", clGetDeviceInfo, device, key);
}

inline std::string platform_string(cl_device_id device, cl_platform_info key) {
  return query_text("clGetPlatformInfo", clGetPlatformInfo,
                    device_value<cl_platform_id>(device, CL_DEVICE_PLATFORM), key);
}

/// Whether the event's command has ended. If it failed, throws a `DeviceError` that names `action`.
bool has_ended(cl_event event, const char* action);
/// Blocks, and throws likewise.
void wait_until_ended(cl_event event, const char* action);
/// Blocks until `deadline` at most, and throws likewise.
bool ends_by(cl_event event, std::chrono::steady_clock::time_point deadline);
/// Makes sure that the event's command will start: a driver may hold it back until its queue is flushed.
void flush_queue_of(cl_event event);

}  // namespace kiln::detail
