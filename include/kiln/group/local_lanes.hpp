// Subgroup operations through local memory, for devices that have no instructions for them.
#pragma once

#include <cstdint>

#include <kiln/group/local_scratch.hpp>
#include <kiln/group/operators.hpp>

namespace kiln::detail::collective {

/// `size` work-items that act as a subgroup through local memory. The whole group calls together.
struct LocalLanes {
  Builder& k;
  Val<int> index;  ///< A number below the group's size, which is consecutive over the lanes.
  Val<int> lane;
  Val<int> size;

  /// Stores each lane's `x`, waits, and returns where lane 0's is.
  template <class T>
  [[nodiscard]] constexpr Local<T> publish(const Val<T>& x) const {
    const auto slots = local_scratch<T>(k, group_size(k));
    slots[index] = x;
    k.barrier();
    return slots + (index - lane);
  }

  template <class T>
  [[nodiscard]] constexpr Val<T> shuffle(const Val<T>& x, const Val<int>& source) const {
    const auto values = publish(x);
    return k.var(values[kiln::select(source >= 0 && source < size, source, lane)]);
  }

  /// Returns where the lanes' inclusive scan is.
  template <class T, class Op>
  [[nodiscard]] constexpr Local<T> scan(const Val<T>& x, const Op& op) const {
    const auto values = publish(x);
    k.if_(lane == 0, [&] {
      auto running = k.var(x);
      for (auto i : k.range(1, size)) {
        running = combine(k, op, running, k.var(values[i]));
        values[i] = running;
      }
    });
    k.barrier();
    return values;
  }

  /// The aligned run of at most 32 lanes that holds this one, which a mask can describe.
  [[nodiscard]] constexpr LocalLanes within_mask() const {
    return {k, index, lane & 31, kiln::min(size - (lane & ~31), 32)};
  }

  template <class T>
  [[nodiscard]] constexpr Val<std::uint32_t> match(const Val<T>& x) const {
    const auto values = publish(x);
    auto peers = k.var(0U);
    for (auto i : k.range(0, size)) peers |= cast<std::uint32_t>(values[i] == x) << i;
    return peers;
  }
};

}  // namespace kiln::detail::collective
