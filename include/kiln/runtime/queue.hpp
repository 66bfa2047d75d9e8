// Queue, which builds and launches kernels on one device. With it come all the types of the runtime.
#pragma once

#include <kiln/runtime/compiled.hpp>
#include <kiln/runtime/device.hpp>
#include <kiln/runtime/loaded_value.hpp>
#include <kiln/runtime/options.hpp>
#include <kiln/runtime/pinned_array.hpp>

#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace kiln {

namespace detail {
class QueueState;
QueueState& state_of(const Queue& queue) noexcept;
/// A handle that does not keep the queue alive, for what the queue itself owns.
Queue unowned(const Queue& queue) noexcept;
const std::shared_ptr<QueueState>& shared_state_of(const Queue& queue) noexcept;
}  // namespace detail

/// Runs work on one device, in order. Copies are handles to the same queue; all members are thread-safe.
class Queue {
 public:
  /// A queue in a context of its own, on `device` or else on `default_device()`.
  Queue();
  explicit Queue(const QueueOptions& options);
  explicit Queue(const Device& device, const QueueOptions& options = {});
  Queue(const Queue& other) noexcept;
  Queue& operator=(const Queue& other) noexcept;
  /// The last owner of a queue that Kiln made waits for its work. Arrays and compiled kernels are owners too.
  ~Queue();

  /// Works on the caller's queue and context, in order even if the queue is out of order.
  /// The caller keeps its own reference.
  [[nodiscard]] static Queue adopt(NativeQueue queue, const QueueOptions& options = {});
  /// A new queue in the caller's context, on one of its devices. The caller keeps its own reference.
  [[nodiscard]] static Queue adopt(NativeContext context, NativeDevice device,
                                   const QueueOptions& options = {});

  /// A new queue, with profiling on, that shares this one's device, context, build options and program cache.
  [[nodiscard]] Queue sibling() const;
  /// A sibling that adopts the caller's `queue`, which must have this one's context and device.
  [[nodiscard]] Queue sibling(NativeQueue queue) const;

  /// Records `kernel`, builds it unless its source is in the cache, and queues a launch. An argument of the
  /// wrong type does not compile. Throws a `UsageError` for a wrong size or value, and what `compile` throws.
  /// A `Val<T>` parameter also takes a `DeviceScalar<T>`, which the kernel then loads.
  template <AnyKernel K, class... Args>
  Event launch(const K& kernel, const Grid& grid, Args&&... arguments) const {
    if constexpr ((detail::is_device_scalar<std::remove_cvref_t<Args>> || ...)) {
      return compile(detail::loading_values<Args...>(kernel)).launch(grid, std::forward<Args>(arguments)...);
    } else if constexpr (detail::Binding<typename K::Parameters>::template accepts<Args...>()) {
      return compile(kernel).launch(grid, std::forward<Args>(arguments)...);
    } else {
      return {};
    }
  }

  /// Records and builds `kernel` once, and returns a `Compiled` handle that launches it. `options` replace
  /// the queue's. Throws a `FeatureError` or a `LimitError` if the device falls short, or a `BuildError`.
  template <AnyKernel K>
  [[nodiscard]] auto compile(const K& kernel) const {
    return compile(kernel, build_options());
  }
  template <AnyKernel K>
  [[nodiscard]] auto compile(const K& kernel, const BuildOptions& options) const {
    using Parameters = typename K::Parameters;
    const auto names = detail::Binding<Parameters>::names(kernel);
    if constexpr (detail::Recordable<K>) {
      detail::Module module(target(options));
      kernel.record(module);
      return detail::typed_handle(Parameters(), detail::Program(*this, module, options, names));
    } else {
      const auto generate = [&] { return kernel.generate(target(options)); };
      return detail::typed_handle(Parameters(),
                                  detail::Program(*this, kernel.key(), generate, options, names));
    }
  }

  /// Makes all later work on this queue wait for events of its context. The host does not wait.
  /// Null events are skipped, and the caller keeps its references.
  void depend_on(std::span<const NativeEvent> events) const;
  void depend_on(std::initializer_list<NativeEvent> events) const {
    depend_on(std::span<const NativeEvent>(events));
  }
  void depend_on(NativeEvent event) const { depend_on(std::span<const NativeEvent>(&event, 1)); }
  void depend_on(const Event& event) const { depend_on(event.native()); }
  /// An event that ends when all work queued so far has. That work is handed to the device.
  [[nodiscard]] Event marker() const;

  /// Hands queued work to the device, without waiting.
  void flush() const;
  /// Waits for all queued work. Throws a `KernelError` for a fault that a launch has reported.
  void finish() const;

  [[nodiscard]] const Device& device() const noexcept;               ///< Where its work runs.
  [[nodiscard]] const BuildOptions& build_options() const noexcept;  ///< Those that `launch` uses.
  /// The device's target with the math and checked modes of the queue's options, or of `options`.
  [[nodiscard]] Target target() const noexcept;
  [[nodiscard]] Target target(const BuildOptions& options) const noexcept;
  [[nodiscard]] bool profiling() const noexcept;           ///< Whether events have times.
  [[nodiscard]] CacheStatistics cache_statistics() const;  ///< Siblings share one cache.

  [[nodiscard]] NativeQueue native() const noexcept;            ///< The raw queue, without a new reference.
  [[nodiscard]] NativeContext native_context() const noexcept;  ///< The raw context, likewise.

  /// Whether both are handles to one queue.
  friend bool operator==(const Queue& a, const Queue& b) noexcept { return a.state_ == b.state_; }

 private:
  friend detail::QueueState& detail::state_of(const Queue& queue) noexcept;
  friend const std::shared_ptr<detail::QueueState>& detail::shared_state_of(const Queue& queue) noexcept;
  friend Queue detail::unowned(const Queue& queue) noexcept;
  explicit Queue(std::shared_ptr<detail::QueueState> state) noexcept;

  std::shared_ptr<detail::QueueState> state_;
};

}  // namespace kiln
