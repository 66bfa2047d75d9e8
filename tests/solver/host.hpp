// What a program that has never heard of Kiln needs to use the solver: OpenCL's C API and dlopen.
#pragma once

#include <CL/cl.h>
#include <dlfcn.h>
#include <doctest/doctest.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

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
  std::ifstream maps("/proc/self/maps");
  return std::string(std::istreambuf_iterator(maps), {}).find(canonical(library)) != std::string::npos;
}

/// A queue on PoCL, which the solver ships records for, and an empty folder for what Kiln stores.
class Host {
 public:
  explicit Host(cl_command_queue_properties properties = 0) {
    std::string name = std::filesystem::temp_directory_path() / "kiln-solver-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    folder = name;
    setenv("KILN_CACHE_DIR", name.c_str(), 1);

    cl_device_id device = pocl_device();
    REQUIRE_MESSAGE(device != nullptr, "PoCL is not installed");
    context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context_, device, properties, nullptr);
    REQUIRE(queue != nullptr);
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() {
    clFinish(queue);
    for (cl_mem buffer : buffers_) clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context_);
    std::filesystem::remove_all(folder);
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

  std::filesystem::path folder;
  cl_command_queue queue = nullptr;

 private:
  static cl_device_id pocl_device() {
    std::array<cl_platform_id, 16> platforms{};
    clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
    cl_device_id device = nullptr;
    for (cl_platform_id platform : platforms) {
      if (platform == nullptr) break;
      std::array<char, 256> name{};
      clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
      if (std::string(name.data()) == "Portable Computing Language") {
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
      }
    }
    return device;
  }

  cl_context context_ = nullptr;
  std::vector<cl_mem> buffers_;
};

}  // namespace kiln::test
