#pragma once

#include <kiln/runtime/errors.hpp>

#include <CL/cl.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/fork_guard.hpp"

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
    if (!os::in_forked_child()) release(object);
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
template <class Function, class... Args>
auto create(const char* action, Function function, Args... arguments) {
  cl_int code = CL_SUCCESS;
  auto* handle = function(arguments..., &code);
  check(code, action);
  return Reference<decltype(handle)>(handle);
}

/// Calls a `clGet...Info` function for a value of fixed size.
template <class T, class Function, class... Keys>
T query(const char* action, Function function, Keys... keys) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T is often a handle.
  check(function(keys..., sizeof(T), static_cast<void*>(&value), nullptr), action);
  return value;
}

/// Calls a `clGet...Info` function for a list.
template <class T, class Function, class... Keys>
std::vector<T> query_list(const char* action, Function function, Keys... keys) {
  std::size_t size = 0;
  check(function(keys..., 0, nullptr, &size), action);
  std::vector<T> list(size / sizeof(T));  // NOLINT(bugprone-sizeof-expression): T is often a handle.
  if (size != 0) check(function(keys..., size, static_cast<void*>(list.data()), nullptr), action);
  return list;
}

inline std::vector<cl_device_id> devices_of(cl_context context) {
  return query_list<cl_device_id>("asking for a context's devices", clGetContextInfo, context,
                                  CL_CONTEXT_DEVICES);
}

/// Calls a `clGet...Info` function for a text, and trims the padding that drivers leave around it.
template <class Function, class... Keys>
std::string query_text(const char* action, Function function, Keys... keys) {
  const std::vector<char> characters = query_list<char>(action, function, keys...);
  std::string text(characters.begin(), characters.end());
  constexpr std::string_view padding(" \t\r\n\0", 5);
  text.erase(text.find_last_not_of(padding) + 1);
  text.erase(0, text.find_first_not_of(padding));
  return text;
}

/// Whether the event's command has ended. If it failed, throws a `DeviceError` that names `action`.
bool has_ended(cl_event event, const char* action);
/// Blocks, and throws likewise.
void wait_until_ended(cl_event event, const char* action);
/// Blocks until `deadline` at most, and throws likewise.
bool ends_by(cl_event event, std::chrono::steady_clock::time_point deadline);
/// A driver may hold a command back until its queue is flushed.
void flush_queue_of(cl_event event);

}  // namespace kiln::detail
