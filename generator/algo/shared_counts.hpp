// Lets the last group of a launch collect what all have counted, which saves a launch.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/group/work_group.hpp>
#include <kiln/lang/builtins/atomic.hpp>

#include "algo/algorithm_state.hpp"

namespace kiln::detail::algo {

/// Counts in the queue's zeros, whose sum at the end of the launch is known beforehand.
class SharedCounts {
 public:
  static constexpr std::size_t capacity = AlgorithmState::zero_words - 1;

  explicit SharedCounts(Call& call)
      : slot_(call.write<std::uint32_t>(algorithm_state(call.queue()).zeros(), Reach::anywhere, "shared")) {}

  /// Groups add to these with atomic operations.
  [[nodiscard]] Global<std::uint32_t> counts(const Frame& frame) const { return frame.write(slot_).data(); }

  /// Every group calls it when it has added its share, and it returns whether this is the last one. There,
  /// `take` exchanges the work-item's counts for zeros, and returns their sum.
  ///
  /// OpenCL C 1.2 has no fence between groups, so some additions may still be under way. Then the counts fall
  /// short of `total`, and `take` runs again. That needs no group to make progress.
  [[nodiscard]] Val<bool> collect(Frame& frame, const Val<std::uint64_t>& total,
                                  FunctionRef<Val<std::uint64_t>()> take) const {
    Builder& k = frame.builder();
    const WorkGroup group(k);
    group.size() > 1 ? k.barrier() : k.mem_fence();
    auto arrives_last = k.var(0, "arrives_last");
    k.if_(group.index() == 0, [&] {
      auto& arrivals = counts(frame)[capacity];
      arrives_last = cast<int>(atomic_inc(arrivals) + 1U == k.num_groups<std::uint32_t>(0));
      k.if_(arrives_last != 0, [&] { atomic_xchg(arrivals, 0U); });
    });
    const auto is_last = k.uniform(k.var(group.broadcast(arrives_last) != 0, "is_last"));
    if (!may_arrive_late(k.target())) {
      k.if_(is_last, [&] { static_cast<void>(take()); });
      return is_last;
    }
    auto taken = k.var(select(is_last, std::uint64_t{0}, total), "taken");
    k.while_([&] { return taken < total; }, [&] { taken += k.uniform(group.reduce(take())); });
    return is_last;
  }

 private:
  ArraySlot<std::uint32_t> slot_;
};

}  // namespace kiln::detail::algo
