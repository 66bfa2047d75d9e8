// Finds and keeps a queue's launchers by their keys.
#include "runtime/launch/launch_cache.hpp"

#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "os/this_process.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {

LaunchCache::LaunchCache(std::size_t capacity)
    : verifies(os::environment_text("KILN_VERIFY_KEYS") == "1"), capacity_(capacity) {}

std::size_t LaunchCache::Hash::operator()(std::string_view key) const noexcept {
  std::uint64_t hash = key.size();
  for (; key.size() >= sizeof(hash); key.remove_prefix(sizeof(hash))) {
    std::uint64_t word = 0;
    std::memcpy(&word, key.data(), sizeof(word));
    hash = std::rotl(hash, 7) + word * 0x9e37'79b9'7f4a'7c15;
  }
  return hash;
}

std::shared_ptr<const Launcher> LaunchCache::find(std::string_view key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = launchers_.find(key);
  return found != launchers_.end() ? found->second : nullptr;
}

void LaunchCache::keep(std::string_view key, std::shared_ptr<const Launcher> launcher) {
  constexpr std::size_t most_key_bytes = std::size_t{2} << 20;
  if (key.size() > most_key_bytes || capacity_ == 0) return;
  const std::scoped_lock lock(mutex_);
  // Starting afresh costs one printing for each key: the program cache still has what was used most recently.
  if (launchers_.size() >= capacity_ || key_bytes_ > most_key_bytes) {
    launchers_.clear();
    key_bytes_ = 0;
  }
  key_bytes_ += key.size();
  launchers_.insert_or_assign(std::string(key), std::move(launcher));
}

}  // namespace kiln::detail
