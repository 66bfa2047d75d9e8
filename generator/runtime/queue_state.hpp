#pragma once

#include <kiln/runtime/device.hpp>
#include <kiln/runtime/options.hpp>

#include <memory>
#include <mutex>

#include "runtime/driver_traits.hpp"
#include "runtime/opencl.hpp"
#include "runtime/print_cache.hpp"
#include "runtime/program_cache.hpp"

namespace kiln::detail {

/// What sibling queues share.
struct Context {
  Context(Reference<cl_context> context, const Device& on, std::size_t cache_capacity);

  Reference<cl_context> handle;
  Device device;
  DriverTraits driver;
  PrintCache sources;
  ProgramCache programs;
};

/// A command queue that runs Kiln's commands in order.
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
    refuse_in_forked_child();
    if (out_of_order_) barrier();
    const cl_int code = enqueue(native());
    if (out_of_order_) barrier();
    return code;
  }

  /// Makes this queue's later commands wait for all that `other`, a queue of the same context, holds now.
  void follow(const QueueState& other) const;
  void flush() const;
  void finish() const;

  [[nodiscard]] cl_command_queue native() const noexcept { return queue_.get(); }
  [[nodiscard]] cl_context native_context() const noexcept { return context_->handle.get(); }
  [[nodiscard]] const std::shared_ptr<Context>& context() const noexcept { return context_; }
  [[nodiscard]] const Device& device() const noexcept { return context_->device; }
  [[nodiscard]] const BuildOptions& options() const noexcept { return options_; }
  [[nodiscard]] bool profiling() const noexcept { return profiling_; }

  /// What the algorithms keep for this queue. They make it on first use.
  std::shared_ptr<void> workspace;
  std::once_flag workspace_made;

 private:
  void barrier() const;

  std::shared_ptr<Context> context_;
  BuildOptions options_;
  Reference<cl_command_queue> queue_;
  bool profiling_ = false;
  bool out_of_order_ = false;
  bool adopted_ = false;
};

}  // namespace kiln::detail
