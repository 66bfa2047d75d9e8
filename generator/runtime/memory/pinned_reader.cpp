// Reads a small result into the queue's pinned memory, and copies it from there.
#include "runtime/memory/pinned_reader.hpp"

#include <cstring>

#include "runtime/queue_state.hpp"

namespace kiln::detail {

void PinnedReader::read(cl_mem buffer, std::size_t offset, std::size_t bytes, void* host) {
  constexpr const char* action = "reading an array";
  require_driver_threads();  // Another thread may have held the lock.
  const std::scoped_lock lock(mutex_);
  if (pinned_.data() == nullptr) pinned_.allocate(capacity, action);
  pinned_.queue().transfer(action, [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, bytes, pinned_.data(), 0, nullptr, event);
  });
  std::memcpy(host, pinned_.data(), bytes);
}

}  // namespace kiln::detail
