#include "runtime/queue_state.hpp"

#include <utility>

namespace kiln::detail {

Context::Context(Reference<cl_context> context, const Device& on, std::size_t cache_capacity)
    : handle(std::move(context)),
      device(on),
      driver(driver_traits(on.native())),
      programs(handle.get(), on, cache_capacity) {}

QueueState::QueueState(std::shared_ptr<Context> context, BuildOptions options, bool profiling)
    : context_(std::move(context)), options_(std::move(options)), profiling_(profiling) {
  refuse_in_forked_child();
  const cl_command_queue_properties properties = profiling ? CL_QUEUE_PROFILING_ENABLE : 0;
  queue_ =
      create("clCreateCommandQueue", clCreateCommandQueue, native_context(), device().native(), properties);
}

QueueState::QueueState(std::shared_ptr<Context> context, BuildOptions options, cl_command_queue adopted)
    : context_(std::move(context)), options_(std::move(options)), adopted_(true) {
  const auto properties = query<cl_command_queue_properties>("clGetCommandQueueInfo", clGetCommandQueueInfo,
                                                             adopted, CL_QUEUE_PROPERTIES);
  profiling_ = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  out_of_order_ = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  check(clRetainCommandQueue(adopted), "clRetainCommandQueue");
  queue_.reset(adopted);
}

QueueState::~QueueState() {
  // A driver that is still working when the process exits may crash. An adopted queue is its owner's to
  // finish: it may hold commands that wait for that owner.
  if (!adopted_ && !in_forked_child()) clFinish(native());
  workspace.reset();
}

void QueueState::follow(const QueueState& other) const {
  if (other.native() == native()) return;
  refuse_in_forked_child();
  if (!context_->driver.has_1_2_calls) {
    other.finish();
    return;
  }
  cl_event marker = nullptr;
  check(clEnqueueMarkerWithWaitList(other.native(), 0, nullptr, &marker), "clEnqueueMarkerWithWaitList");
  const Reference<cl_event> owner(marker);
  other.flush();
  check(clEnqueueBarrierWithWaitList(native(), 1, &marker, nullptr), "clEnqueueBarrierWithWaitList");
}

void QueueState::flush() const {
  refuse_in_forked_child();
  check(clFlush(native()), "clFlush");
}

void QueueState::finish() const {
  refuse_in_forked_child();
  check(clFinish(native()), "waiting for the queue's work");
}

void QueueState::barrier() const {
  if (context_->driver.has_1_2_calls) {
    check(clEnqueueBarrierWithWaitList(native(), 0, nullptr, nullptr), "clEnqueueBarrierWithWaitList");
  } else {
    finish();
  }
}

}  // namespace kiln::detail
