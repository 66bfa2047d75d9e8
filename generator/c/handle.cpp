// Makes and frees handles, and joins work to the caller's events.
#include "c/handle.hpp"

#include <kiln/algo/scratch.hpp>

#include <string>

#include "runtime/queue_state.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::c {
namespace {

constexpr const char* place_for_handle = "the address of a KilnHandle*";

void require_queue(NativeQueue queue) {
  if (queue == nullptr) refuse_argument("queue", "is null; pass a cl_command_queue");
}

void require_awaitable(const Queue& queue, cl_event event, const std::string& name) {
  if (event == nullptr) refuse_argument(name, "is null; leave it out of the list");
  if (query<cl_context>("clGetEventInfo", clGetEventInfo, event, CL_EVENT_CONTEXT) != queue.native_context())
    refuse_argument(name, "belongs to another context than the handle's queue; wait for it on the host");
  has_ended(event, ("the command of " + name).c_str());  // Throws if it has failed.
}

Queue adopted_queue(NativeQueue given, int flags) {
  Queue queue = Queue::adopt(given, {.disk_cache = (flags & KILN_NO_DISK_CACHE) == 0});
  // Without markers there would be no event to give.
  if (!state_of(queue).context()->driver.has_1_2_calls) {
    throw FeatureError(join("argument 'queue' is on ", device_text(queue.device()),
                            ", whose driver is older than OpenCL 1.2; use another device"));
  }
  return queue;
}

}  // namespace

const Queue& queue_of(const KilnHandle* handle) {
  return pointee("handle", handle, "one from kiln_create").queue;
}

void Events::around(const Queue& queue, FunctionRef<void()> work) {
  require_driver_threads();
  if (wait_count_ != 0) pointee("wait_list", wait_list_, "the events, or a wait_count of 0");
  for (unsigned i = 0; i < wait_count_; ++i)
    require_awaitable(queue, wait_list_[i], join("wait_list[", i, "]"));
  queue.depend_on({wait_list_, wait_count_});
  work();
  if (event_ != nullptr) done_ = queue.marker();
}

}  // namespace kiln::detail::c

namespace c = kiln::detail::c;

const char* kiln_version() { return KILN_VERSION; }

int kiln_create(_cl_command_queue* queue, int flags, KilnHandle** handle) {
  return c::guarded(__func__, [&] {
    c::pointee("handle", handle, c::place_for_handle) = nullptr;
    c::require_queue(queue);
    if ((flags & ~(KILN_NO_DISK_CACHE | KILN_ALLOW_TF32)) != 0) {
      c::refuse_argument("flags", "is ", flags,
                         ", which has unknown bits; pass 0, or join KILN_NO_DISK_CACHE and KILN_ALLOW_TF32");
    }
    *handle = new KilnHandle{c::adopted_queue(queue, flags), (flags & KILN_ALLOW_TF32) != 0};
  });
}

int kiln_create_sibling(KilnHandle* handle, _cl_command_queue* queue, KilnHandle** sibling) {
  return c::guarded(__func__, [&] {
    c::pointee("sibling", sibling, c::place_for_handle) = nullptr;
    const kiln::Queue& first = c::queue_of(handle);
    c::require_queue(queue);
    kiln::detail::require_driver_threads();
    try {
      *sibling = new KilnHandle{first.sibling(queue), handle->allows_tf32};
    } catch (const kiln::UsageError&) {
      c::refuse_argument("queue", "has another context or device than the handle's; use kiln_create for it");
    }
  });
}

void kiln_destroy(KilnHandle* handle) { delete handle; }

int kiln_release_scratch(KilnHandle* handle) {
  return c::guarded(__func__, [&] { kiln::release_scratch(c::queue_of(handle)); });
}
