// Subgroup operations through the driver's extensions: cl_khr_subgroups, and those for shuffles and ballots.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include <kiln/emit/text.hpp>
#include <kiln/group/move_words.hpp>
#include <kiln/group/operators.hpp>
#include <kiln/lang/functions/external.hpp>

namespace kiln::detail::collective {

/// Whether a group of the required shape gets the driver's subgroups. All but the last should be equally
/// large, but Intel's CPU runtime ends one with each row. So rows must be multiples of its widest, 64 lanes.
constexpr bool has_driver_subgroups(const Builder& k) {
  const auto size = k.required_local_size();
  return k.target().subgroups &&
         (size[1] * size[2] == 1 || size[0] % 64 == 0 || k.required_subgroup_size() != 0);
}

/// Whether those subgroups are a GPU's. On a CPU, each exchange between lanes may cost as much as a barrier,
/// so one loop over local memory serves better than several steps.
constexpr bool has_gpu_subgroups(const Builder& k) {
  return k.target().kind == DeviceKind::gpu && k.target().ptx == 0 && has_driver_subgroups(k);
}

/// Whether the extension's own reductions and scans combine `T`. They add floating numbers in no fixed order.
template <class T, class Op>
constexpr bool extension_combines(const Builder& k) {
  if (!KnownOperator<Op> || k.target().ptx != 0 || !has_driver_subgroups(k)) return false;
  if (std::integral<T> && sizeof(T) >= 4) return true;
  const bool is_floating = std::floating_point<T> || std::same_as<T, half>;
  return has_gpu_subgroups(k) &&
         (is_floating ? !std::same_as<Op, Plus> : std::integral<T> && !std::same_as<T, bool>);
}

constexpr Val<int> extension_query(Builder& k, std::string_view name) {
  return cast<int>(External<Val<std::uint32_t>()>(name)(k));
}

/// The number of doublings that take 1 to `count` or beyond.
constexpr Val<int> doublings(const Val<int>& count) { return 32 - kiln::clz(count - 1); }

/// One of the driver's subgroups. Each operation waits for all of its `size` lanes, and for no others.
struct DriverLanes {
  using Word = std::uint32_t;

  Builder& k;
  Val<int> lane;
  Val<int> size;

  /// Waits for the lanes, and orders their accesses to local and global memory.
  constexpr void barrier() const {
    External<void()>("sub_group_sync",
                     "#define sub_group_sync() "
                     "sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)")(k);
  }

  /// The same for local memory alone, which does not wait for stores to global memory.
  constexpr void local_barrier() const {
    External<void()>("sub_group_sync_local",
                     "#define sub_group_sync_local() sub_group_barrier(CLK_LOCAL_MEM_FENCE)")(k);
  }

  /// The driver's result for a lane that does not exist is undefined, so the caller stands in for that.
  template <class T>
  [[nodiscard]] constexpr Val<T> shuffle(const Val<T>& x, const Val<int>& source) const {
    const auto from = cast<Word>(kiln::select(cast<Word>(source) < cast<Word>(size), source, lane));
    auto result = k.var(x);
    move_words(result, [&](const Val<Word>& word) {
      return External<Val<Word>(Val<Word>, Val<Word>)>("sub_group_shuffle")(k, word, from);
    });
    return result;
  }

  /// The votes of the aligned 32 lanes that hold this one.
  [[nodiscard]] constexpr Val<Word> ballot(const Val<bool>& condition) const {
    const Val<int> word = lane >> 5;
    if (k.target().subgroup_ballots) {
      const auto votes = External<Val<Vec<Word, 4>>(Val<int>)>("sub_group_ballot")(k, condition);
      if (is_one_word()) return votes[0];
      return kiln::select(word < 2, kiln::select(word == 0, votes[0], votes[1]),
                          kiln::select(word == 2, votes[2], votes[3]));
    }
    const Val<Word> bit = cast<Word>(condition) << (lane & 31);
    auto votes = k.var(0U);
    for (auto i : k.range(0, (most() + 31) >> 5)) {
      const Val<Word> sum = combined<Plus>("reduce", kiln::select(word == i, bit, 0U));
      votes = kiln::select(word == i, sum, votes);
    }
    return votes;
  }

  /// Takes one ballot for each of the low `bits` bits.
  template <class T>
  [[nodiscard]] constexpr Val<Word> match(const Val<T>& x, int bits) const {
    auto peers = k.var(0xffffffffU >> (32 - kiln::min(size - (lane & ~31), 32)));
    for (int bit = 0; bit < bits; ++bit) {
      const Val<bool> is_set = (x >> bit & 1) != 0;
      const Val<Word> votes = ballot(is_set);
      peers &= kiln::select(is_set, votes, ~votes);
    }
    return peers;
  }

  /// `kind` is `reduce`, `scan_inclusive` or `scan_exclusive`. `extension_combines` must hold.
  template <class Op, class T>
  [[nodiscard]] constexpr Val<T> combined(const char* kind, const Val<T>& x) const {
    if constexpr (sizeof(T) < 4) {
      return cast<T>(combined<Op>(kind, cast<std::conditional_t<std::integral<T>, int, float>>(x)));
    } else if constexpr (std::floating_point<T>) {
      // The extension has no rule for NaN, so it compares integers in the same order. A NaN becomes the
      // integer that loses to all others, which turns back into a NaN if there is nothing else.
      using Key = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
      constexpr Key largest = std::numeric_limits<Key>::max();
      constexpr Key loser = std::same_as<Op, Minimum> ? largest : ~largest;
      const auto ordered = [&](const Val<Key>& n) { return kiln::select(n < 0, n ^ Key{largest}, n); };
      const Val<Key> key = kiln::select(kiln::isnan(x), Key{loser}, ordered(bit_cast<Key>(x)));
      return bit_cast<T>(ordered(combined<Op>(kind, key)));
    } else {
      Text name;
      name << "sub_group_" << kind << '_' << operator_name<Op>;
      return External<Val<T>(Val<T>)>(name.view())(k, x);
    }
  }

  /// Takes one shuffle for each doubling of the lanes.
  template <class T, class Op>
  [[nodiscard]] constexpr Val<T> inclusive_scan(const Val<T>& x, const Op& op) const {
    auto result = k.var(x);
    for (auto step : k.range(0, doublings(most()))) {
      const Val<int> source = lane - (1 << step);
      const Val<T> earlier = shuffle(result, source);
      k.if_(source >= 0, [&] { result = combine(k, op, earlier, result); });
    }
    return result;
  }

  /// The `x` of lanes 0 to `last` combined in order, with no shuffles. `last` may differ between the lanes.
  template <std::floating_point T, class Op>
  [[nodiscard]] constexpr Val<T> fold(const Val<T>& x, const Op& op, const Val<int>& last) const {
    const External<Val<T>(Val<T>, Val<Word>)> broadcast("sub_group_broadcast");
    auto result = k.var(broadcast(k, x, 0U));
    for (auto i : k.range(1, size)) {
      const Val<T> next = broadcast(k, x, cast<Word>(i));
      k.if_(i <= last, [&] { result = combine(k, op, result, next); });
    }
    return result;
  }

 private:
  // Unlike `size`, this is the same in the whole group, and known to the driver's compiler.
  [[nodiscard]] constexpr Val<int> most() const { return extension_query(k, "get_max_sub_group_size"); }

  [[nodiscard]] constexpr bool is_one_word() const {
    return k.required_subgroup_size() != 0 && k.required_subgroup_size() <= 32;
  }
};

}  // namespace kiln::detail::collective
