// Keeps the host from running far ahead of a queue, by markers among its commands. Thread-safe.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <vector>

#include "runtime/opencl.hpp"

namespace kiln::detail {

class Backlog {
 public:
  struct Limit {
    std::size_t step;     ///< Commands between two markers. A power of two.
    std::size_t markers;  ///< The host waits while more than these have not ended.
    /// How long it waits for the next to end, on a queue that may be waiting for the host.
    std::chrono::milliseconds timeout;
  };

  /// Some drivers queue commands without end, at a kilobyte each.
  static constexpr Limit usual{64, 128, std::chrono::seconds(1)};
  /// On an out-of-order queue, PoCL's time for a barrier grows as the square of the commands before it.
  static constexpr Limit shallow{4, 4, std::chrono::milliseconds(50)};

  explicit Backlog(const Limit& limit);

  /// Counts a command, and tells whether a marker is due.
  [[nodiscard]] bool count() noexcept {
    return (commands_.fetch_add(1, std::memory_order_relaxed) & (limit_.step - 1)) == limit_.step - 1;
  }

  /// Takes a marker of a flushed queue, and waits until that queue is within the limit.
  void add(Reference<cl_event> marker, const std::atomic<bool>& may_wait_for_caller);

 private:
  bool ends_in_time(cl_event marker);

  Limit limit_;
  std::atomic<std::size_t> commands_ = 0;
  std::mutex mutex_;
  std::vector<Reference<cl_event>> markers_;  ///< Oldest first.
  std::size_t unwaited_ = 0;                  ///< Markers to take before waiting again for a stalled queue.
};

}  // namespace kiln::detail
