#include "algo/workspace.hpp"

#include <cstdint>

#include "runtime/queue_state.hpp"

namespace kiln::detail::algo {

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
