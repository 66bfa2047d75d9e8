#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace kiln::test {

enum class Failure : std::uint8_t {
  host_memory,  ///< One call runs out of host memory.
  own_kind,     ///< One call fails in its own way: no device memory, a failed build, a refused binary.
  lost_device,  ///< Every call fails from then on.
};

/// Stands between Kiln and the real driver: this program defines the OpenCL functions, and passes calls on to
/// the loader's. It counts for all threads, but may be armed only while there is one.
struct Layer {
  /// Makes the `nth` call of `function` from now fail, counting from 1. Releases never fail.
  void arm(const std::string& function, std::size_t nth, Failure how);
  void disarm() { countdown = 0, lost = false; }

  std::set<std::string> called;  ///< The functions that could have failed.
  std::string armed;
  std::size_t countdown = 0;
  Failure failure = Failure::host_memory;
  bool lost = false;
  std::string failed_call;  ///< Empty until one has failed.
  cl_int failed_with = CL_SUCCESS;
  std::map<const void*, int> references;  ///< That have been taken and not given back.
  std::set<std::string> sources;          ///< The calls that have given a reference.
  int mappings = 0;
};

Layer& layer();

}  // namespace kiln::test
