// Gets pinned memory as OpenCL offers it: by mapping a buffer that the driver has allocated on the host.
#include "runtime/memory/pinned_reader.hpp"

#include <cstring>

#include "runtime/queue_state.hpp"

namespace kiln::detail {

PinnedReader::~PinnedReader() {
  if (pinned_ != nullptr && !os::in_forked_child())
    clEnqueueUnmapMemObject(queue_.native(), memory_.get(), pinned_, 0, nullptr, nullptr);
}

void PinnedReader::read(cl_mem buffer, std::size_t offset, std::size_t bytes, void* host) {
  constexpr const char* action = "reading an array";
  refuse_in_forked_child();  // Another thread may have held the lock.
  const std::scoped_lock lock(mutex_);
  if (pinned_ == nullptr) {
    memory_ = create(action, clCreateBuffer, queue_.native_context(), cl_mem_flags{CL_MEM_ALLOC_HOST_PTR},
                     capacity, nullptr);
    queue_.transfer(action, [&](cl_command_queue queue, cl_event* event) {
      cl_int code = CL_SUCCESS;
      pinned_ = clEnqueueMapBuffer(queue, memory_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, capacity, 0,
                                   nullptr, event, &code);
      return code;
    });
  }
  queue_.transfer(action, [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, bytes, pinned_, 0, nullptr, event);
  });
  std::memcpy(host, pinned_, bytes);
}

}  // namespace kiln::detail
