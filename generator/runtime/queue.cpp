// Opens or adopts a queue and its context.
#include <kiln/runtime/queue.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "os/this_process.hpp"
#include "runtime/log.hpp"
#include "runtime/process_exit.hpp"
#include "runtime/queue_state.hpp"
#include "runtime/sm_90a_check.hpp"
#include "runtime/text.hpp"

namespace kiln {
namespace detail {
namespace {

BuildOptions with_environment(BuildOptions options) {
  const std::string setting = os::environment_text("KILN_CHECK");
  if (!setting.empty() && setting != "0" && setting != "1")
    throw UsageError(join("KILN_CHECK is '", setting, "'; set it to 1 for checked mode, or to 0"));
  options.checked = options.checked || setting == "1";
  return options;
}

std::shared_ptr<QueueState> make_queue_state(const std::shared_ptr<Context>& context,
                                             const BuildOptions& options, auto profiling_or_adopted) {
  auto state = std::make_shared<QueueState>(context, options, profiling_or_adopted);
  if (context->driver.is_pocl) finish_before_exit(state);
  return state;
}

std::shared_ptr<QueueState> open_queue(const Device& device, const QueueOptions& options) {
  require_driver_threads();
  cl_device_id id = device.native();
  const auto platform = device_value<cl_context_properties>(id, CL_DEVICE_PLATFORM);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, platform, 0};
  Reference<cl_context> context = create(("making a context on " + device_text(device)).c_str(),
                                         clCreateContext, properties, 1U, &id, nullptr, nullptr);
  write_log(LogLevel::info, join("new queue on ", device_text(device), ", driver ", device.driver()));
  return make_queue_state(
      std::make_shared<Context>(std::move(context), after_sm_90a_check(device, options), options),
      with_environment(options.build), options.profiling);
}

/// The context and the device of the caller's queue.
std::pair<cl_context, cl_device_id> context_and_device(cl_command_queue queue, const char* call) {
  require_driver_threads();
  if (queue == nullptr) throw UsageError(join(call, " was given a null cl_command_queue"));
  constexpr const char* action = "asking about the adopted queue";
  return {query<cl_context>(action, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT),
          query<cl_device_id>(action, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)};
}

std::shared_ptr<QueueState> in_adopted_context(cl_context context, const Device& device,
                                               const QueueOptions& options, auto profiling_or_adopted) {
  check(clRetainContext(context), "clRetainContext");
  return make_queue_state(
      std::make_shared<Context>(Reference<cl_context>(context), after_sm_90a_check(device, options), options),
      with_environment(options.build), profiling_or_adopted);
}

}  // namespace

QueueState& state_of(const Queue& queue) noexcept { return *queue.state_; }

const std::shared_ptr<QueueState>& shared_state_of(const Queue& queue) noexcept { return queue.state_; }

Queue unowned(const Queue& queue) noexcept {
  return Queue(std::shared_ptr<QueueState>(std::shared_ptr<void>(), &state_of(queue)));
}

}  // namespace detail

Queue::Queue() : Queue(QueueOptions{}) {}
Queue::Queue(const QueueOptions& options) : Queue(default_device(), options) {}
Queue::Queue(const Device& device, const QueueOptions& options)
    : state_(detail::open_queue(device, options)) {}
Queue::Queue(std::shared_ptr<detail::QueueState> state) noexcept : state_(std::move(state)) {}
Queue::Queue(const Queue& other) noexcept = default;
Queue& Queue::operator=(const Queue& other) noexcept = default;
Queue::~Queue() = default;

Queue Queue::adopt(NativeQueue queue, const QueueOptions& options) {
  const auto [context, device] = detail::context_and_device(queue, "Queue::adopt");
  return Queue(detail::in_adopted_context(context, Device(device), options, queue));
}

Queue Queue::adopt(NativeContext context, NativeDevice device, const QueueOptions& options) {
  if (context == nullptr) throw UsageError("Queue::adopt was given a null cl_context");
  const Device on(device);
  // Some drivers list a sub-device's parent in its place.
  const std::vector<cl_device_id> members = detail::devices_of(context);
  if (std::ranges::find(members, device) == members.end() && !detail::is_sub_device(device)) {
    throw UsageError(detail::join("Queue::adopt was given ", detail::device_text(on),
                                  ", which is not in the context; pass one of its CL_CONTEXT_DEVICES"));
  }
  return Queue(detail::in_adopted_context(context, on, options, options.profiling));
}

Queue Queue::sibling() const {
  return Queue(detail::make_queue_state(state_->context(), state_->options(), true));
}

Queue Queue::sibling(NativeQueue queue) const {
  if (detail::context_and_device(queue, "sibling") != std::pair(native_context(), device().native()))
    throw UsageError("sibling was given a queue of another context or device; use Queue::adopt for it");
  return Queue(detail::make_queue_state(state_->context(), state_->options(), queue));
}

void Queue::depend_on(std::span<const NativeEvent> events) const {
  detail::require_driver_threads();
  std::vector<cl_event> awaited;
  for (cl_event event : events) {
    if (event == nullptr) continue;
    if (state_->context()->driver.has_1_2_calls &&
        detail::query<cl_context>("clGetEventInfo", clGetEventInfo, event, CL_EVENT_CONTEXT) !=
            native_context()) {
      throw UsageError(
          "depend_on was given an event of another context than the queue's; wait for it on the host");
    }
    // PoCL aborts if a command is made to wait for an event that has failed.
    if (!detail::has_ended(event, "the event given to depend_on")) {
      state_->allow_for_user_events();
      detail::flush_queue_of(event);
    }
    // One that has ended stays in the list, since only a wait makes its command's writes visible.
    awaited.push_back(event);
  }
  state_->wait_for(awaited);
}

Event Queue::marker() const { return {state_->marker().release(), state_}; }

void Queue::flush() const { state_->flush(); }

void Queue::finish() const {
  state_->finish();
  state_->throw_reported_faults();
}

const Device& Queue::device() const noexcept { return state_->device(); }
const BuildOptions& Queue::build_options() const noexcept { return state_->options(); }
Target Queue::target() const noexcept { return target(build_options()); }

Target Queue::target(const BuildOptions& options) const noexcept {
  Target result = device().target();
  result.math = options.math;
  result.checked = options.checked || build_options().checked;
  return result;
}

bool Queue::profiling() const noexcept { return state_->profiling(); }
CacheStatistics Queue::cache_statistics() const { return state_->context()->programs.statistics(); }

NativeQueue Queue::native() const noexcept {
  state_->allow_for_user_events();
  return state_->native();
}

NativeContext Queue::native_context() const noexcept { return state_->native_context(); }

}  // namespace kiln
