// What a program that has never heard of Kiln needs to use the solver: OpenCL's C API and dlopen.
#pragma once

#include <CL/cl.h>
#include <dlfcn.h>
#include <doctest/doctest.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/setting.hpp"

namespace kiln::test {

class Library {
 public:
  explicit Library(const std::string& path, int scope = RTLD_LOCAL)
      : handle_(dlopen(path.c_str(), RTLD_NOW | scope)) {
    if (handle_ == nullptr) FAIL(std::string(dlerror()));
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { CHECK(dlclose(handle_) == 0); }

  template <class Function>
  Function* function(const char* name) const {
    void* address = dlsym(handle_, name);
    REQUIRE(address != nullptr);
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

inline bool is_mapped(const std::filesystem::path& library) {
  return read_text("/proc/self/maps").find(canonical(library)) != std::string::npos;
}

/// A queue on the device that Kiln would choose, and an empty folder for what Kiln stores.
class Host {
 public:
  explicit Host(cl_command_queue_properties properties = 0) {
    REQUIRE(device_ != nullptr);
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context_, device_, properties, nullptr);
    REQUIRE(queue != nullptr);
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() {
    clFinish(queue);
    for (cl_mem buffer : buffers_) clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context_);
  }

  template <class T>
  cl_mem buffer(std::vector<T> values) {
    return buffers_.emplace_back(
        clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data(), nullptr));
  }

  template <class T>
  std::vector<T> read(cl_mem buffer, std::size_t size) const {
    std::vector<T> values(size);
    REQUIRE(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size * sizeof(T), values.data(), 0, nullptr,
                                nullptr) == CL_SUCCESS);
    return values;
  }

  /// Makes the queue wait for the user event that it returns.
  [[nodiscard]] cl_event hold_back() const {
    cl_event gate = clCreateUserEvent(context_, nullptr);
    REQUIRE(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr) == CL_SUCCESS);
    return gate;
  }

  [[nodiscard]] std::string device_text(cl_device_info key) const {
    std::array<char, 16384> text{};
    REQUIRE(clGetDeviceInfo(device_, key, text.size(), text.data(), nullptr) == CL_SUCCESS);
    return text.data();
  }
  [[nodiscard]] bool is_cpu() const {
    cl_device_type type = 0;
    clGetDeviceInfo(device_, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    return (type & CL_DEVICE_TYPE_CPU) != 0;
  }
  [[nodiscard]] bool has_double() const {
    return device_text(CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos;
  }

  TemporaryFolder folder;
  cl_command_queue queue = nullptr;

 private:
  Setting cache_{"KILN_CACHE_DIR", folder.path.c_str()};
  cl_device_id device_ = Library(KILN_TIDY_NEIGHBOUR).function<cl_device_id()>("neighbour_device")();
  cl_context context_ = nullptr;
  std::vector<cl_mem> buffers_;
};

}  // namespace kiln::test
