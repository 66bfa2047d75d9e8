#include "algo/workspace.hpp"

#include <bit>
#include <cstdint>
#include <cstring>

#include "runtime/queue_state.hpp"

namespace kiln::detail::algo {

std::size_t Workspace::HashKey::operator()(std::string_view key) const noexcept {
  std::uint64_t hash = 0;
  for (std::size_t done = 0; done < key.size(); done += sizeof(hash)) {
    std::uint64_t word = 0;
    std::memcpy(&word, key.data() + done, sizeof(word));
    hash = std::rotl(hash, 7) + word * 0x9e37'79b9'7f4a'7c15;
  }
  return hash;
}

std::optional<Program> Workspace::find(std::string_view key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = programs_.find(key);
  return found != programs_.end() ? std::optional(found->second) : std::nullopt;
}

void Workspace::keep(std::string_view key, const Program& program) {
  const std::scoped_lock lock(mutex_);
  // Starting afresh costs a recording a key: the program cache still has what was built most recently.
  if (programs_.size() >= state_of(queue).context()->programs.capacity()) programs_.clear();
  programs_.emplace(key, program);
}

const Region& Workspace::counter() {
  const std::scoped_lock lock(mutex_);
  if (!counter_) {
    const Region zero(queue, 1, sizeof(std::uint32_t));
    zero.fill_with_zeros();
    counter_ = zero;
  }
  return *counter_;
}

Workspace& workspace_of(const Queue& queue) {
  QueueState& state = state_of(queue);
  std::call_once(state.workspace_made, [&] { state.workspace = std::make_shared<Workspace>(queue); });
  return *static_cast<Workspace*>(state.workspace.get());
}

}  // namespace kiln::detail::algo
