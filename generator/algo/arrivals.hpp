// Lets the last group of a launch finish what all have counted, which saves a second launch.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/group/work_group.hpp>
#include <kiln/lang/builtins/atomic.hpp>

#include "algo/algorithm_state.hpp"

namespace kiln::detail::algo {

class Arrivals {
 public:
  /// The most `counts`.
  static constexpr std::size_t capacity = AlgorithmState::zero_words - 32;

  /// For one group to read what others wrote in the same launch, a fence must order memory across the device.
  /// OpenCL C 1.2 has none: `mem_fence` covers a group. PTX has one, and a CPU's atomic operations are such
  /// fences.
  static bool are_possible(const Target& target, int group) {
    return target.ptx != 0 || (target.kind == DeviceKind::cpu && group == 1);
  }

  explicit Arrivals(Call& call)
      : slot_(call.write<std::uint32_t>(algorithm_state(call.queue()).zeros(), Reach::anywhere, "arrivals")) {
  }

  /// Words that start as zeros. The last group sets those that were used to zero again.
  [[nodiscard]] Global<std::uint32_t> counts(const Frame& frame) const { return frame.write(slot_).data(); }

  /// Whether every other group has passed here. No group waits, so this needs no forward progress. The last
  /// one's atomic operations see what each group's first work-item has written, or seen through a barrier.
  [[nodiscard]] Val<bool> is_last(Frame& frame) const {
    Builder& k = frame.builder();
    auto is_last = k.var(0, "is_last");
    k.if_(k.local_id(0) == 0U, [&] {
      fence(k);
      k.if_(atomic_inc(counts(frame)[capacity]) + 1U == k.num_groups<std::uint32_t>(0), [&] {
        fence(k);
        atomic_xchg(counts(frame)[capacity], 0U);
        is_last = 1;
      });
    });
    return WorkGroup(k).broadcast(is_last) != 0;
  }

 private:
  static void fence(Builder& k) {
    if (k.target().ptx == 0) return k.mem_fence();
    ptx(k, k.target().ptx >= 70 ? "fence.acq_rel.gpu;" : "membar.gl;");
  }

  ArraySlot<std::uint32_t> slot_;
};

}  // namespace kiln::detail::algo
