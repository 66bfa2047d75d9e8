// Gets pinned memory as OpenCL offers it: by mapping a buffer that the driver has allocated on the host.
#include "runtime/memory/pinned_memory.hpp"

#include "runtime/queue_state.hpp"

namespace kiln::detail {

PinnedMemory::~PinnedMemory() {
  if (host_ != nullptr && !os::has_lost_threads())
    clEnqueueUnmapMemObject(queue_.native(), buffer_.get(), host_, 0, nullptr, nullptr);
}

void PinnedMemory::allocate(std::size_t bytes, const char* action) {
  buffer_ = create(action, clCreateBuffer, queue_.native_context(), cl_mem_flags{CL_MEM_ALLOC_HOST_PTR},
                   bytes, nullptr);
  queue_.transfer(action, [&](cl_command_queue queue, cl_event* event) {
    cl_int code = CL_SUCCESS;
    host_ = clEnqueueMapBuffer(queue, buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                               nullptr, event, &code);
    return code;
  });
}

}  // namespace kiln::detail
