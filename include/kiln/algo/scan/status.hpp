// The tree in which the tiles of a one-pass scan publish their totals.
#pragma once

#include <kiln/algo/scan/tile.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/group/warp.hpp>
#include <kiln/lang/builtins/atomic.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace kiln::detail::algo {

/// Where the tiles of a one-pass scan publish totals of `words` each: counts of the groups that have
/// started and ended, and then the levels of a tree whose leaves are the tiles, and whose other nodes have 32
/// children. It starts as zeros.
struct TileStatus {
  static constexpr unsigned child_bits = 5;
  static constexpr unsigned children = 1U << child_bits;

  /// Adds itself to the call.
  TileStatus(Call& call, std::size_t tiles, std::size_t words);

  /// Whether it lies in the queue's zeros, so that no launch clears it first, but the last group afterwards.
  bool is_cleared_after;
  Region memory;
  ArraySlot<std::uint64_t> slot;
  /// Only a group that has started is sure to make progress, so groups take tile numbers as they start. But
  /// if each has a compute unit to itself, all of them start.
  bool has_tickets;
  unsigned levels = 1;
};

/// How a group learns from a `TileStatus` what precedes a tile.
///
/// That is the earlier siblings of the tile, of its parent, and so on: one node for each of 32 lanes, at each
/// level. The last tile below a node publishes the node's total. So the order of operations does not depend
/// on which group was ready when, and rounding errors grow only with the height of the tree.
template <class T>
class StatusTree {
 public:
  /// The tile or one of its ancestors, and the sibling of it that this lane reads.
  struct Level {
    int height;           ///< Above the tiles.
    Val<unsigned> first;  ///< The slot of the first sibling.
    Val<unsigned> place;  ///< Among the siblings.
    std::vector<Val<std::uint64_t>> words;

    [[nodiscard]] Val<bool> is_missing() const {
      Val<std::uint64_t> all = words.front();
      for (const auto& word : words) all = all & word;
      return all >> 32 == 0U;
    }
  };

  /// What `exchange` asks for at a level with earlier siblings: to wait for them, and to combine them.
  struct Step {
    const Level& level;
    Val<bool>& ends_node;      ///< Whether the parent is the tile's to publish. It may be cleared.
    FunctionRef<void()> poll;  ///< Reads once more what this lane misses.
    FunctionRef<void(const Val<T>&)> take;  ///< Gets the combination of the earlier siblings.
  };

  StatusTree(Frame& frame, const Combine<T>& op, const TileStatus& status, const Val<unsigned>& lane)
      : k_(frame.builder()),
        op_(op),
        lane_(lane),
        status_(frame.write(status.slot).data()),
        levels_(status.levels),
        has_tickets_(status.has_tickets) {}

  /// A number that no other group of the grid gets. The whole group calls it.
  [[nodiscard]] Val<unsigned> draw_ticket() const {
    if (!has_tickets_) return k_.group_id<unsigned>(0);
    const auto ticket = k_.local<unsigned>(1, "ticket");
    k_.if_(k_.local_id(0) == 0U, [&] { *ticket = atomic_add(*status_.reinterpret<unsigned>(), 1U); });
    k_.barrier();
    return k_.uniform(k_.var(*ticket, "tile"));
  }

  /// Counts this group as done with the tree. The work-item that has published calls it.
  [[nodiscard]] Val<unsigned> depart() const {
    ptx(k_, "fence.acq_rel.gpu;");
    return atomic_inc(status_.reinterpret<unsigned>()[1]);
  }

  /// Publishes the highest node that ends with `tile`, and returns all earlier tiles combined.
  [[nodiscard]] OptionalPrefix<T> exchange(const Val<unsigned>& tile, const Val<T>& tile_total,
                                           FunctionRef<void(const Step&)> gather) const {
    std::vector<Level> levels;
    levels.reserve(levels_);
    auto first_of_level = k_.var(0U);
    for (unsigned shift = 0; levels.size() < levels_; shift += TileStatus::child_bits) {
      const auto node = tile >> shift;
      const auto place = k_.var(node % TileStatus::children, "place");
      levels.push_back({static_cast<int>(levels.size()), first_of_level + (node - place), place,
                        words_of(tile_total, lane_ >= place)});
      first_of_level += k_.num_groups<unsigned>(0) >> shift;
    }

    auto total = k_.var(tile_total, "node_total");
    auto ends_node = k_.var(true, "ends_node");
    OptionalPrefix<T> before{k_.var(tile_total, "before"), k_.var(false)};
    const auto take = [&](const Val<T>& siblings) {
      total = op_(k_, siblings, total);
      before = OptionalPrefix<T>{siblings, true}.then(k_, op_, before);
    };
    for (auto level = levels.begin(); level != levels.end(); ++level) {
      const auto is_last_child = level->place == TileStatus::children - 1;
      k_.if_(ends_node && !is_last_child && lane_ == 0U,
             [&] { publish(level->first + level->place, total); });
      ends_node = ends_node && is_last_child;

      // The higher levels are read meanwhile, so that their latencies overlap.
      const auto poll = [&] { std::for_each(level, levels.end(), [&](Level& each) { read(each); }); };
      if (level == levels.begin()) poll();
      k_.if_(level->place != 0U, [&] { gather({*level, ends_node, poll, take}); });
    }
    return before;
  }

  /// The total of this lane's sibling, unless that is missing.
  [[nodiscard]] Val<T> value_of(const Level& level) const {
    auto value = k_.var(Val<T>());
    auto word = level.words.begin();
    collective::move_words(value,
                           [&](const Val<std::uint32_t>& /*old*/) { return cast<std::uint32_t>(*word++); });
    return value;
  }

 private:
  [[nodiscard]] Global<std::uint64_t> address_of(const Val<unsigned>& slot) const {
    return status_ + (1U + cast<std::size_t>(slot) * word_bound<T>);
  }

  // Each word is stored with a flag in one 64-bit access, so no fence is needed.
  [[nodiscard]] std::vector<Val<std::uint64_t>> words_of(const Val<T>& value, const Val<bool>& flag) const {
    std::vector<Val<std::uint64_t>> words;
    words.reserve(word_bound<T>);
    auto copy = k_.var(value);
    collective::move_words(copy, [&](const Val<std::uint32_t>& word) {
      words.push_back(k_.var(upsample(cast<std::uint32_t>(flag), word)));
      return word;
    });
    return words;
  }

  void publish(const Val<unsigned>& slot, const Val<T>& value) const {
    int next = 0;
    for (const auto& word : words_of(value, true)) store(address_of(slot) + next++, word);
  }

  void read(Level& level) const {
    k_.if_(level.is_missing(), [&] {
      int next = 0;
      for (auto& word : level.words) load(address_of(level.first + lane_) + next++, word);
    });
  }

  // Without PTX, only atomic operations on 32 bits pass between groups, and they do so in no order. So each
  // half of a word travels with a flag of its own.
  void store(const Global<std::uint64_t>& address, const Val<std::uint64_t>& word) const {
    if (k_.target().ptx != 0) return ptx(k_, "st.relaxed.gpu.global.u64 [%0], %1;", address, word);
    const Global<std::uint32_t> halves = address.reinterpret<std::uint32_t>();
    atomic_xchg(halves[0], 0x10000U | (cast<std::uint32_t>(word) & 0xFFFFU));
    atomic_xchg(halves[1], 0x10000U | cast<std::uint32_t>(word) >> 16);
  }

  // With PTX nothing here uses what is loaded, so nothing waits for it.
  void load(const Global<std::uint64_t>& address, Val<std::uint64_t>& word) const {
    if (k_.target().ptx != 0) return ptx(k_, "ld.relaxed.gpu.global.u64 %0, [%1];", ptx_out(word), address);
    const Global<std::uint32_t> halves = address.reinterpret<std::uint32_t>();
    const Val<std::uint32_t> low = atomic_or(halves[0], 0U);
    const Val<std::uint32_t> high = atomic_or(halves[1], 0U);
    word = upsample((low & high) >> 16, high << 16 | (low & 0xFFFFU));
  }

  Builder& k_;
  Combine<T> op_;
  Val<unsigned> lane_;
  Global<std::uint64_t> status_;
  unsigned levels_;
  bool has_tickets_;
};

}  // namespace kiln::detail::algo
