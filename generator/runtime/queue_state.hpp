// What lies behind a Queue: an OpenCL queue that runs Kiln's commands in order, and its context.
#pragma once

#include <kiln/runtime/device.hpp>
#include <kiln/runtime/options.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/backlog.hpp"
#include "runtime/command_capture.hpp"
#include "runtime/driver_traits.hpp"
#include "runtime/launch/fault_report.hpp"
#include "runtime/launch/launch_cache.hpp"
#include "runtime/memory/pinned_reader.hpp"
#include "runtime/opencl.hpp"
#include "runtime/programs/program_cache.hpp"

namespace kiln::detail {

/// What sibling queues share.
struct Context {
  Context(Reference<cl_context> context, const Device& on, const QueueOptions& options);
  ~Context();

  Device device;  ///< First, so that a sub-device outlives its context.
  Reference<cl_context> handle;
  DriverTraits driver;
  ProgramCache programs;
  std::unique_ptr<DiskCache> disk;  ///< Null if there is none.
};

class QueueState {
 public:
  /// Makes a queue.
  QueueState(std::shared_ptr<Context> context, BuildOptions options, bool profiling);
  /// Works on the caller's queue.
  QueueState(std::shared_ptr<Context> context, BuildOptions options, cl_command_queue adopted);
  QueueState(const QueueState&) = delete;
  QueueState& operator=(const QueueState&) = delete;
  ~QueueState();

  /// Runs `enqueue(cl_command_queue)`, which returns an error code, so that its command follows all earlier
  /// ones and precedes all later ones, the caller's own included.
  template <class Enqueue>
  [[nodiscard]] cl_int submit(const Enqueue& enqueue) const {
    require_driver_threads();
    refuse_in_capture();
    if (backlog_.count()) limit_backlog();
    if (!out_of_order_) return enqueue(native());
    // Without the lock, two threads' commands could run at once, and they share the scratch memory.
    const std::scoped_lock lock(ordering_);
    barrier();
    const cl_int code = enqueue(native());
    barrier();
    return code;
  }

  /// Runs a blocking command. `enqueue(cl_command_queue, cl_event*)` passes on the place for its
  /// event, which alone tells whether it ran. Throws a `DeviceError` that names `action`.
  /// First throws any fault that earlier launches have reported.
  template <class Enqueue>
  void transfer(const char* action, const Enqueue& enqueue) const {
    throw_reported_faults();
    transfer_only(action, enqueue);
  }
  template <class Enqueue>
  void transfer_only(const char* action, const Enqueue& enqueue) const {
    require_driver_threads();
    if (out_of_order_) barrier();
    cl_event event = nullptr;
    check(enqueue(native(), &event), action);
    const Reference<cl_event> owner(event);
    wait_until_ended(event, action);
  }

  /// Has the next wait on this queue read `report`, to which a launch that did not wait may write.
  void watch(const std::shared_ptr<const ReportBuffer>& report) const;
  [[nodiscard]] bool is_watching() const;
  /// Waits for those launches, and throws a `KernelError` for the first that has reported a fault.
  void throw_reported_faults() const;

  /// Makes this queue's later commands wait for events whose queues have been flushed.
  void wait_for(std::span<const cl_event> events) const;
  /// An event that follows all that the queue holds now. Null if that has been waited for instead.
  [[nodiscard]] Reference<cl_event> marker() const;
  /// Makes this queue's later commands wait for all that `other`, a queue of the same context, holds now.
  void follow(const QueueState& other) const;
  /// Notes that the queue may come to wait for an event that only the caller can set.
  void allow_for_user_events() const noexcept { may_wait_for_caller_ = true; }
  /// Whether it may be waiting for such an event now, since its work does not end within a second.
  [[nodiscard]] bool is_stalled() const;
  void flush() const;
  void finish() const;

  [[nodiscard]] cl_command_queue native() const noexcept { return queue_.get(); }
  [[nodiscard]] cl_context native_context() const noexcept { return context_->handle.get(); }
  [[nodiscard]] const std::shared_ptr<Context>& context() const noexcept { return context_; }
  [[nodiscard]] const Device& device() const noexcept { return context_->device; }
  [[nodiscard]] const BuildOptions& options() const noexcept { return options_; }
  [[nodiscard]] bool profiling() const noexcept { return profiling_; }
  [[nodiscard]] LaunchCache& launches() const noexcept { return launches_; }
  [[nodiscard]] PinnedReader& pinned_reader() const noexcept { return *pinned_reader_; }

  bool uses_disk_cache = true;

  /// What the algorithms keep for this queue. They make it on first use.
  std::shared_ptr<void> algorithms;
  std::once_flag algorithms_made;
  std::atomic<bool> has_algorithms = false;  ///< It is faster to test than the flag.

 private:
  void barrier() const;
  void limit_backlog() const;

  std::shared_ptr<Context> context_;
  BuildOptions options_;
  Reference<cl_command_queue> queue_;
  bool profiling_ = false;
  bool out_of_order_ = false;
  bool adopted_ = false;
  mutable std::atomic<bool> may_wait_for_caller_ = adopted_;
  mutable std::mutex ordering_;
  mutable std::mutex watching_;
  mutable std::vector<std::shared_ptr<const ReportBuffer>> watched_;
  mutable Backlog backlog_{out_of_order_ && context_->driver.is_pocl ? Backlog::shallow : Backlog::usual};
  mutable LaunchCache launches_{context_->programs.capacity()};
  std::unique_ptr<PinnedReader> pinned_reader_ = std::make_unique<PinnedReader>(*this);
};

}  // namespace kiln::detail
