// Remembers the largest group that the driver allows each kernel, by the key of its `Call`.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::detail::algo {

/// Thread-safe.
class GroupLimits {
 public:
  /// Takes those of `other`, while no other thread knows this object.
  void copy_from(const GroupLimits& other) {
    const std::scoped_lock lock(other.mutex_);
    limits_ = other.limits_;
    is_empty_ = limits_.empty();
  }

  [[nodiscard]] std::optional<std::size_t> find(std::string_view key) const {
    if (is_empty_.load(std::memory_order_relaxed)) return std::nullopt;  // It stays empty on most devices.
    const std::scoped_lock lock(mutex_);
    const auto found = limits_.find(key);
    return found != limits_.end() ? std::optional(found->second) : std::nullopt;
  }

  void keep(std::string_view key, std::size_t limit) {
    const std::scoped_lock lock(mutex_);
    limits_.insert_or_assign(std::string(key), limit);
    is_empty_ = false;
  }

 private:
  std::atomic<bool> is_empty_ = true;
  mutable std::mutex mutex_;
  std::map<std::string, std::size_t, std::less<>> limits_;
};

}  // namespace kiln::detail::algo
