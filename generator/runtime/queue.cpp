#include <kiln/runtime/queue.hpp>

#include <array>
#include <cstdlib>

#include "runtime/log.hpp"
#include "runtime/queue_state.hpp"
#include "runtime/text.hpp"

namespace kiln {
namespace detail {
namespace {

BuildOptions with_environment(BuildOptions options) {
  const char* const variable = std::getenv("KILN_CHECK");
  const std::string_view setting = variable != nullptr ? variable : "";
  if (!setting.empty() && setting != "0" && setting != "1")
    throw UsageError(join("KILN_CHECK is '", setting, "'; set it to 1 for checked mode, or to 0"));
  options.checked = options.checked || setting == "1";
  return options;
}

std::shared_ptr<QueueState> open_queue(const Device& device, const QueueOptions& options) {
  refuse_in_forked_child();
  cl_device_id id = device.native();
  auto* platform = query<cl_platform_id>("clGetDeviceInfo", clGetDeviceInfo, id, CL_DEVICE_PLATFORM);
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                        reinterpret_cast<cl_context_properties>(platform), 0};
  Reference<cl_context> context = create(("making a context on " + device_text(device)).c_str(),
                                         clCreateContext, properties.data(), 1U, &id, nullptr, nullptr);
  write_log(LogLevel::info, join("new queue on ", device_text(device), ", driver ", device.driver()));
  return std::make_shared<QueueState>(
      std::make_shared<Context>(std::move(context), device, options.cache_capacity),
      with_environment(options.build), options.profiling);
}

}  // namespace

QueueState& state_of(const Queue& queue) noexcept { return *queue.state_; }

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
  detail::refuse_in_forked_child();
  if (queue == nullptr) throw UsageError("Queue::adopt was given a null cl_command_queue");
  constexpr const char* action = "asking about the adopted queue";
  const Device device(detail::query<cl_device_id>(action, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE));
  auto* handle = detail::query<cl_context>(action, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  detail::check(clRetainContext(handle), "clRetainContext");
  auto context = std::make_shared<detail::Context>(detail::Reference<cl_context>(handle), device,
                                                   options.cache_capacity);
  return Queue(std::make_shared<detail::QueueState>(std::move(context),
                                                    detail::with_environment(options.build), queue));
}

Queue Queue::sibling() const {
  return Queue(std::make_shared<detail::QueueState>(state_->context(), state_->options(), true));
}

void Queue::flush() const { state_->flush(); }
void Queue::finish() const { state_->finish(); }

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
NativeQueue Queue::native() const noexcept { return state_->native(); }
NativeContext Queue::native_context() const noexcept { return state_->native_context(); }

}  // namespace kiln
