#pragma once

#include <kiln/algo/policy.hpp>
#include <kiln/runtime/queue.hpp>
#include <kiln/tune/configuration.hpp>

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>

#include "algo/elementwise_policy.hpp"
#include "algo/group_limits.hpp"
#include "algo/scratch_pool.hpp"

namespace kiln::detail::algo {

/// What the algorithms keep for one queue. The queue owns it, so nothing in it may own the queue.
class Workspace {
 public:
  explicit Workspace(const Queue& owner) : queue(unowned(owner)), scratch(queue), elementwise(queue) {}

  /// One `uint32_t` that is zero between launches, for a kernel's groups to count themselves with.
  const Region& counter();

  /// During a rehearsal, takes each launch in place of the queue.
  std::function<void(const Generated&, const Grid&, std::span<const Argument>,
                     std::span<const std::string_view>)>
      stand_in;

  Queue queue;
  ScratchPool scratch;
  std::map<Tunable, Configuration> pinned;
  ElementwisePolicies elementwise;
  GroupLimits group_limits;

 private:
  std::mutex mutex_;
  std::optional<Region> counter_;
};

Workspace& workspace_of(const Queue& queue);

}  // namespace kiln::detail::algo
