#include <kiln/runtime/event.hpp>

#include <utility>

#include "runtime/opencl.hpp"

namespace kiln {
namespace {

/// Throws if the launch failed.
bool has_ended(cl_event event) {
  const auto status =
      detail::query<cl_int>("clGetEventInfo", clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (status < 0) detail::throw_device_error(status, "a launch");
  return status == CL_COMPLETE;
}

std::uint64_t profiled_time(cl_event event, cl_profiling_info key) {
  cl_ulong time = 0;
  const cl_int code = clGetEventProfilingInfo(event, key, sizeof(time), &time, nullptr);
  if (code == CL_PROFILING_INFO_NOT_AVAILABLE) {
    throw UsageError(
        "this event has no times, because its queue has profiling off; "
        "set QueueOptions::profiling, or launch on queue.sibling()");
  }
  detail::check(code, "clGetEventProfilingInfo");
  return time;
}

}  // namespace

Event::Event(const Event& other) : event_(other.event_) {
  if (event_ != nullptr && !detail::in_forked_child()) detail::check(clRetainEvent(event_), "clRetainEvent");
}

Event& Event::operator=(const Event& other) {
  if (this != &other) *this = Event(other);
  return *this;
}

Event& Event::operator=(Event&& other) noexcept {
  std::swap(event_, other.event_);
  return *this;
}

Event::~Event() {
  if (event_ != nullptr) detail::Release{}(event_);
}

void Event::wait() const {
  if (event_ == nullptr) return;
  detail::refuse_in_forked_child();
  const cl_int code = clWaitForEvents(1, &event_);
  // The launch's own status says more than this code does.
  if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) has_ended(event_);
  detail::check(code, "waiting for a launch");
}

bool Event::done() const {
  if (event_ == nullptr) return true;
  detail::refuse_in_forked_child();
  if (has_ended(event_)) return true;
  // A driver may hold work back until it is flushed, and then polling would never end.
  auto* queue =
      detail::query<cl_command_queue>("clGetEventInfo", clGetEventInfo, event_, CL_EVENT_COMMAND_QUEUE);
  if (queue != nullptr) detail::check(clFlush(queue), "clFlush");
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
