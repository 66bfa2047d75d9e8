// Fetches small results from a GPU through pinned host memory.
#pragma once

#include <mutex>

#include "runtime/memory/pinned_memory.hpp"
#include "runtime/opencl.hpp"

namespace kiln::detail {

class QueueState;

/// A driver can queue a read into pinned memory right behind the kernel that writes the result. On NVIDIA's,
/// that saves a sixth of the time of a small reduction. Thread-safe.
class PinnedReader {
 public:
  static constexpr std::size_t capacity = 256;

  explicit PinnedReader(const QueueState& queue) : pinned_(queue) {}

  /// Waits for up to `capacity` bytes of `buffer`.
  void read(cl_mem buffer, std::size_t offset, std::size_t bytes, void* host);

 private:
  std::mutex mutex_;
  PinnedMemory pinned_;
};

}  // namespace kiln::detail
