// Waits for a queue's oldest markers once too many of them are pending.
#include "runtime/backlog.hpp"

#include <utility>

namespace kiln::detail {

// Reserved, so that launches allocate nothing.
Backlog::Backlog(const Limit& limit) : limit_(limit) { markers_.reserve(limit.markers + 1); }

void Backlog::add(Reference<cl_event> marker, const std::atomic<bool>& may_wait_for_caller) {
  const std::scoped_lock lock(mutex_);
  markers_.push_back(std::move(marker));
  try {
    for (; markers_.size() > limit_.markers; markers_.erase(markers_.begin())) {
      if (!may_wait_for_caller) {
        wait_until_ended(markers_.front().get(), "the queue's earlier work");
      } else if (!ends_in_time(markers_.front().get())) {
        return;
      }
    }
  } catch (const DeviceError&) {
    markers_.clear();  // So that one failure is reported once.
    throw;
  }
}

// OpenCL cannot tell a long kernel from a wait for an event that this very thread is to set.
bool Backlog::ends_in_time(cl_event marker) {
  const auto timeout = unwaited_ == 0 ? limit_.timeout : std::chrono::milliseconds(0);
  const bool ended = ends_by(marker, std::chrono::steady_clock::now() + timeout);
  unwaited_ = ended ? 0 : (unwaited_ + limit_.markers - 1) % limit_.markers;
  return ended;
}

}  // namespace kiln::detail
