// KilnHandle, and the frame that puts an algorithm's work between the caller's events.
#pragma once

#include <kiln/runtime/queue.hpp>

#include "c/status.hpp"

struct KilnHandle {
  kiln::Queue queue;
  bool allows_tf32;
};

namespace kiln::detail::c {

/// Throws if `handle` is null.
const Queue& queue_of(const KilnHandle* handle);

/// The last three arguments of each algorithm.
class Events {
 public:
  Events(unsigned wait_count, const NativeEvent* wait_list, NativeEvent* event) noexcept
      : wait_count_(wait_count), wait_list_(wait_list), event_(event) {}
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  /// Hands over the event, which is null if the call has failed. It may replace one in the wait list.
  ~Events() {
    if (event_ != nullptr) *event_ = done_.release();
  }

  /// Checks the wait list, and has `work` queue its commands behind it. All other arguments must have been
  /// checked, so that a refused call leaves the queue as it was.
  void around(const Queue& queue, FunctionRef<void()> work);

 private:
  unsigned wait_count_;
  const NativeEvent* wait_list_;
  NativeEvent* event_;
  Event done_;
};

}  // namespace kiln::detail::c
