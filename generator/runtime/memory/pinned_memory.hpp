// PinnedMemory: host memory that a device can reach without the driver's copy in between.
#pragma once

#include <cstddef>

#include "runtime/opencl.hpp"

namespace kiln::detail {

class QueueState;

class PinnedMemory {
 public:
  /// Has no memory yet. The queue must outlive it.
  explicit PinnedMemory(const QueueState& queue) : queue_(queue) {}
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory();

  /// Needs `data()` to be null, and waits for the queue's earlier work. `action` is for messages.
  void allocate(std::size_t bytes, const char* action);

  [[nodiscard]] void* data() const noexcept { return host_; }
  [[nodiscard]] const QueueState& queue() const noexcept { return queue_; }

 private:
  const QueueState& queue_;
  Reference<cl_mem> buffer_;
  void* host_ = nullptr;
};

}  // namespace kiln::detail
