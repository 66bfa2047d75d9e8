// Orders a queue's commands, waits for them, and collects the faults that they report.
#include "runtime/queue_state.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "runtime/programs/disk_cache.hpp"

namespace kiln::detail {
namespace {

bool has_property(cl_command_queue queue, cl_command_queue_properties property) {
  const auto all =
      query<cl_bitfield>("clGetCommandQueueInfo", clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  return (all & property) != 0;
}

}  // namespace

Context::Context(Reference<cl_context> context, const Device& on, const QueueOptions& options)
    : device(on),
      handle(std::move(context)),
      driver(driver_traits(on.native())),
      programs(handle.get(), on, options.cache_capacity),
      disk(options.disk_cache ? DiskCache::open(handle.get(), on, driver) : nullptr) {}

Context::~Context() = default;

QueueState::QueueState(std::shared_ptr<Context> context, BuildOptions options, bool profiling)
    : context_(std::move(context)), options_(std::move(options)), profiling_(profiling) {
  require_driver_threads();
  const cl_command_queue_properties properties = profiling ? CL_QUEUE_PROFILING_ENABLE : 0;
  queue_ =
      create("clCreateCommandQueue", clCreateCommandQueue, native_context(), device().native(), properties);
}

QueueState::QueueState(std::shared_ptr<Context> context, BuildOptions options, cl_command_queue adopted)
    : context_(std::move(context)),
      options_(std::move(options)),
      profiling_(has_property(adopted, CL_QUEUE_PROFILING_ENABLE)),
      out_of_order_(has_property(adopted, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)),
      adopted_(true) {
  check(clRetainCommandQueue(adopted), "clRetainCommandQueue");
  queue_.reset(adopted);
}

QueueState::~QueueState() {
  pinned_reader_.reset();  // It queues a last command.
  // A driver that is still working when the process exits may crash. An adopted queue is its owner's to
  // finish: it may hold commands that wait for that owner.
  if (!adopted_ && !os::has_lost_threads()) clFinish(native());
  algorithms.reset();
}

void QueueState::watch(const std::shared_ptr<const ReportBuffer>& report) const {
  const std::scoped_lock lock(watching_);
  if (std::ranges::find(watched_, report) == watched_.end()) watched_.push_back(report);
}

bool QueueState::is_watching() const {
  const std::scoped_lock lock(watching_);
  return !watched_.empty();
}

void QueueState::throw_reported_faults() const {
  require_driver_threads();
  std::vector<std::shared_ptr<const ReportBuffer>> reports;
  {
    const std::scoped_lock lock(watching_);
    reports.swap(watched_);
  }
  for (auto report = reports.begin(); report != reports.end(); ++report) {
    try {
      (*report)->throw_if_reported(*this, 0);
    } catch (...) {
      std::for_each(report + 1, reports.end(), [&](const auto& unread) { watch(unread); });
      throw;
    }
  }
}

void QueueState::wait_for(std::span<const cl_event> events) const {
  if (events.empty()) return;
  constexpr const char* action = "making a queue wait for events";
  if (context_->driver.has_1_2_calls) {
    check(clEnqueueBarrierWithWaitList(native(), static_cast<cl_uint>(events.size()), events.data(), nullptr),
          action);
  } else {
    for (cl_event event : events) wait_until_ended(event, action);
  }
}

Reference<cl_event> QueueState::marker() const {
  require_driver_threads();
  if (!context_->driver.has_1_2_calls) {
    finish();
    return nullptr;
  }
  cl_event event = nullptr;
  check(clEnqueueMarkerWithWaitList(native(), 0, nullptr, &event), "marking a queue's work");
  Reference<cl_event> owner(event);
  flush();  // Another queue may wait for an event only once its own has been flushed.
  return owner;
}

void QueueState::follow(const QueueState& other) const {
  if (other.native() == native()) return;
  const Reference<cl_event> done = other.marker();
  if (other.may_wait_for_caller_) allow_for_user_events();
  if (cl_event event = done.get()) wait_for({&event, 1});
  // What this queue computes from now on may come from the other's wrong results.
  std::unique_lock lock(other.watching_);
  const auto reports = other.watched_;
  lock.unlock();
  for (const auto& report : reports) watch(report);
}

bool QueueState::is_stalled() const {
  const Reference<cl_event> done = may_wait_for_caller_ ? marker() : nullptr;
  return done && !ends_by(done.get(), std::chrono::steady_clock::now() + std::chrono::seconds(1));
}

void QueueState::flush() const {
  require_driver_threads();
  check(clFlush(native()), "clFlush");
}

void QueueState::finish() const {
  require_driver_threads();
  check(clFinish(native()), "waiting for the queue's work");
}

void QueueState::barrier() const {
  if (!context_->driver.has_1_2_calls) return finish();
  check(clEnqueueBarrierWithWaitList(native(), 0, nullptr, nullptr), "clEnqueueBarrierWithWaitList");
}

void QueueState::limit_backlog() const {
  if (Reference<cl_event> done = marker()) backlog_.add(std::move(done), may_wait_for_caller_);
}

}  // namespace kiln::detail
