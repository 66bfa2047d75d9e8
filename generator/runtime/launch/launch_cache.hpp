// The kernels that one queue has launched, each under a key that decides its source.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace kiln::detail {

class Launcher;

/// Finding a kernel here spares a launch the printing, which would take most of its time. Thread-safe.
class LaunchCache {
 public:
  explicit LaunchCache(std::size_t capacity);

  /// Null if the key is new.
  [[nodiscard]] std::shared_ptr<const Launcher> find(std::string_view key) const;
  void keep(std::string_view key, std::shared_ptr<const Launcher> launcher);

  /// Set by `KILN_VERIFY_KEYS=1`: each launch prints its kernel, and compares it with the one under its key.
  const bool verifies;

 private:
  /// Quicker than `std::hash` on long keys, since each multiplication is independent of the one before.
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view key) const noexcept;
  };

  std::size_t capacity_;
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Launcher>, Hash, std::equal_to<>> launchers_;
  std::size_t key_bytes_ = 0;
};

}  // namespace kiln::detail
