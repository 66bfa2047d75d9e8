// Waits for an event, and reads its times.
#include <kiln/runtime/event.hpp>

#include <utility>

#include "runtime/queue_state.hpp"

namespace kiln {
namespace {

std::uint64_t profiled_time(cl_event event, cl_profiling_info key) {
  cl_ulong time = 0;
  const cl_int code = clGetEventProfilingInfo(event, key, sizeof(time), &time, nullptr);
  if (code == CL_PROFILING_INFO_NOT_AVAILABLE) {
    throw UsageError(
        "this event has no times, because it is a user event or its queue has profiling off; "
        "set QueueOptions::profiling, or launch on queue.sibling()");
  }
  detail::check(code, "clGetEventProfilingInfo");
  return time;
}

}  // namespace

Event Event::adopt(NativeEvent event) {
  if (event != nullptr && !detail::os::has_lost_threads())
    detail::check(clRetainEvent(event), "clRetainEvent");
  return Event(event);
}

Event::Event(const Event& other) : Event(adopt(other.event_).release(), other.queue_) {}

NativeEvent Event::release() noexcept { return std::exchange(event_, nullptr); }

Event& Event::operator=(Event other) noexcept {
  std::swap(event_, other.event_);
  queue_.swap(other.queue_);
  return *this;
}

Event::~Event() {
  if (event_ != nullptr) detail::Release{}(event_);
}

void Event::wait() const {
  if (event_ == nullptr) return;
  detail::require_driver_threads();
  detail::wait_until_ended(event_, "waiting for a launch");
  // Reading the reports waits for later work too, which might be waiting for this thread.
  if (const auto queue = queue_.lock(); queue && queue->is_watching() && !queue->is_stalled())
    queue->throw_reported_faults();
}

bool Event::done() const {
  if (event_ == nullptr) return true;
  detail::require_driver_threads();
  if (detail::has_ended(event_, "a launch")) {
    wait();  // Returns at once. Unlike the query, it makes the command's writes visible.
    return true;
  }
  detail::flush_queue_of(event_);  // Or polling might never end.
  return false;
}

EventTimes Event::times() const {
  if (event_ == nullptr) return {};
  wait();
  return {.queued = profiled_time(event_, CL_PROFILING_COMMAND_QUEUED),
          .submitted = profiled_time(event_, CL_PROFILING_COMMAND_SUBMIT),
          .started = profiled_time(event_, CL_PROFILING_COMMAND_START),
          .ended = profiled_time(event_, CL_PROFILING_COMMAND_END)};
}

double Event::seconds() const {
  const EventTimes moments = times();
  return moments.ended > moments.started ? static_cast<double>(moments.ended - moments.started) * 1e-9 : 0.0;
}

}  // namespace kiln
