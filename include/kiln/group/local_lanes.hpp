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

  /// Every lane's `x`, from lane 0 on.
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

  /// Every lane's inclusive scan.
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

  template <class T, class Op>
  [[nodiscard]] constexpr Val<T> reduce(const Val<T>& x, const Op& op) const {
    const auto scanned = scan(x, op);
    return k.var(scanned[size - 1]);
  }

  /// The aligned run of at most 32 lanes that holds this one, which a mask can describe.
  [[nodiscard]] constexpr LocalLanes word() const {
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
