#include "runtime/print_cache.hpp"

#include <kiln/emit/program.hpp>

#include "ir/digest.hpp"

namespace kiln::detail {

std::shared_ptr<const Generated> PrintCache::find_or_print(const Module& module) {
  constexpr std::size_t most_nodes = 10'000;
  constexpr std::size_t most_bytes = std::size_t{2} << 20;
  if (module.allowance.nodes > most_nodes) return std::make_shared<Generated>(print(module));

  std::string key = digest(module);
  // The rest of the target comes from the device.
  key += {static_cast<char>(module.target.math), static_cast<char>(module.target.checked)};
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = printed_.find(key); found != printed_.end()) return found->second;
  }
  auto generated = std::make_shared<const Generated>(print(module));
  const std::scoped_lock lock(mutex_);
  if (bytes_ > most_bytes) {
    printed_.clear();
    bytes_ = 0;
  }
  bytes_ += key.capacity() + generated->text.size();
  printed_.emplace(std::move(key), generated);
  return generated;
}

}  // namespace kiln::detail
