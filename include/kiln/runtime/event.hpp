// Event, which tells when a command has ended and how long it took.
#pragma once

#include <kiln/runtime/native.hpp>

#include <cstdint>
#include <memory>
#include <utility>

namespace kiln {
namespace detail {
class QueueState;
}

/// The moments in a launch's life, in nanoseconds on the device's clock.
struct EventTimes {
  std::uint64_t queued = 0;     ///< The host queued it.
  std::uint64_t submitted = 0;  ///< The driver handed it to the device.
  std::uint64_t started = 0;    ///< The device began it.
  std::uint64_t ended = 0;      ///< The device finished it.
};

/// The progress of one launch, or of any other command. Dropping an event neither waits nor cancels.
class Event {
 public:
  /// An event that is done and took no time, as from a launch over an empty grid.
  Event() noexcept = default;
  /// Takes over one reference to `event`.
  explicit Event(NativeEvent event) noexcept : event_(event) {}
  /// For Kiln's own layers: the same for a command of `queue`, whose earlier launches may report faults.
  Event(NativeEvent event, std::weak_ptr<const detail::QueueState> queue) noexcept
      : event_(event), queue_(std::move(queue)) {}
  /// Takes a reference of its own to the caller's event, which may be null.
  [[nodiscard]] static Event adopt(NativeEvent event);
  Event(const Event& other);
  Event(Event&& other) noexcept : Event(other.release(), std::move(other.queue_)) {}
  Event& operator=(Event other) noexcept;  ///< Refers to the same command as `other`.
  ~Event();

  /// Blocks until the launch has ended. Throws a `DeviceError` if it failed, and a `KernelError` for a fault
  /// that the queue's launches have reported.
  void wait() const;
  /// Whether the launch has ended. Does not block.
  [[nodiscard]] bool done() const;
  /// Waits, and returns the launch's times. The queue must have profiling on.
  [[nodiscard]] EventTimes times() const;
  /// Waits, and returns how long the launch ran on the device.
  [[nodiscard]] double seconds() const;
  /// The raw event, without a new reference. Null if nothing was launched.
  [[nodiscard]] NativeEvent native() const noexcept { return event_; }
  /// Hands this object's reference to the caller, who must release it.
  [[nodiscard]] NativeEvent release() noexcept;

 private:
  NativeEvent event_ = nullptr;
  std::weak_ptr<const detail::QueueState> queue_;
};

}  // namespace kiln
