// How the tiles of a one-pass scan get the totals of earlier tiles.
#pragma once

#include <kiln/algo/scan/policy.hpp>
#include <kiln/algo/scan/tile.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/group/subgroup.hpp>
#include <kiln/lang/builtins/atomic.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace kiln::detail::algo {

/// Where the tiles of a one-pass scan publish totals of `words` each: a count of the groups that have
/// started, and then the levels of a tree whose leaves are the tiles, and whose other nodes have 32 children.
/// It starts as zeros.
struct TileStatus {
  static constexpr unsigned child_bits = 5;
  static constexpr unsigned children = 1U << child_bits;

  /// Adds itself to the call.
  TileStatus(Call& call, std::size_t tiles, std::size_t words)
      : memory(scratch_region(call.queue(), 1 + (tiles + tiles / (children - 1)) * words,
                              sizeof(std::uint64_t))),
        slot(call.write<std::uint64_t>(memory, Reach::anywhere, "board")),
        has_tickets(std::cmp_greater(tiles, call.queue().device().target().compute_units)) {
    while ((tiles - 1) >> child_bits * levels != 0) ++levels;
    call.key(levels, has_tickets);
    if (tiles > 1) clear_words(call.queue(), memory.reinterpreted(sizeof(std::uint32_t)));
  }

  Region memory;
  ArraySlot<std::uint64_t> slot;
  /// Only a group that has started is sure to make progress, so groups take tile numbers as they start. But
  /// if each has a compute unit to itself, all of them start.
  bool has_tickets;
  unsigned levels = 1;
};

/// How a warp of an NVIDIA GPU learns what precedes its tile, from groups that started before it.
///
/// That is the earlier siblings of the tile, of its parent, and so on: one node for each lane, at each level.
/// The last tile below a node publishes the node's total. So the order of operations does not depend on which
/// group was ready when, and rounding errors grow only with the height of the tree.
template <class T>
class LookBack {
 public:
  /// The whole group calls it, and each of the grid's groups gets a tile.
  LookBack(Frame& frame, const Combine<T>& op, const TileStatus& status, int pause)
      : k_(frame.builder()),
        op_(op),
        warp_(k_),
        lane_(cast<unsigned>(warp_.lane())),
        status_(frame.write(status.slot).data()),
        levels_(status.levels),
        pause_(pause),
        tile_(status.has_tickets ? draw_ticket() : k_.group_id<unsigned>(0)) {}

  [[nodiscard]] const Val<unsigned>& tile() const { return tile_; }

  /// `initial`, all earlier tiles, and the earlier warps of this one. The whole group calls it.
  [[nodiscard]] OptionalPrefix<T> before_warp(const Val<T>& warp_total,
                                              const OptionalPrefix<T>& initial) const {
    const int warps = static_cast<int>(k_.required_local_size()[0]) / Subgroup::fixed_size;
    const auto slots = k_.local<T>(static_cast<std::size_t>(warps), "of_warp");
    k_.if_(warp_.lane() == 0, [&] { slots[warp_.id()] = warp_total; });
    k_.barrier();
    k_.if_(warp_.id() == 0, [&] {
      const Val<T> scanned = warp_.inclusive_scan(k_.var(slots[kiln::min(warp_.lane(), warps - 1)]), op_);
      const OptionalPrefix<T> tiles = exchange(warp_.shuffle(scanned, warps - 1));
      const OptionalPrefix<T> in_tile{warp_.shuffle_up(scanned, 1), warp_.lane() > 0};
      const OptionalPrefix<T> before = initial.then(k_, op_, tiles).then(k_, op_, in_tile);
      k_.if_(warp_.lane() < warps, [&] { slots[warp_.lane()] = before.value; });
    });
    k_.barrier();
    return {slots[warp_.id()], initial.exists || tile_ != 0U || warp_.id() != 0};
  }

 private:
  /// The tile or one of its ancestors, and the sibling of it that this lane reads.
  struct Level {
    Val<unsigned> first;  ///< The slot of the first sibling.
    Val<unsigned> place;  ///< Among the siblings.
    std::vector<Val<std::uint64_t>> words;

    [[nodiscard]] Val<bool> is_missing() const {
      Val<std::uint64_t> all = words.front();
      for (const auto& word : words) all = all & word;
      return all >> 32 == 0U;
    }
  };

  [[nodiscard]] Val<unsigned> draw_ticket() const {
    const auto ticket = k_.local<unsigned>(1, "ticket");
    k_.if_(k_.local_id(0) == 0U, [&] { *ticket = atomic_add(*status_.reinterpret<unsigned>(), 1U); });
    k_.barrier();
    return k_.uniform(k_.var(*ticket, "tile"));
  }

  [[nodiscard]] OptionalPrefix<T> exchange(const Val<T>& tile_total) const {
    std::vector<Level> levels;
    levels.reserve(levels_);
    auto first_of_level = k_.var(0U);
    for (unsigned shift = 0; levels.size() < levels_; shift += TileStatus::child_bits) {
      const auto node = tile_ >> shift;
      const auto place = k_.var(node % TileStatus::children, "place");
      levels.push_back({first_of_level + (node - place), place, words_of(tile_total, lane_ >= place)});
      first_of_level += k_.num_groups<unsigned>(0) >> shift;
    }

    auto total = k_.var(tile_total, "node_total");
    auto ends_node = k_.var(true, "ends_node");
    OptionalPrefix<T> before{k_.var(tile_total, "before"), k_.var(false)};
    for (auto level = levels.begin(); level != levels.end(); ++level) {
      const auto is_last_child = level->place == TileStatus::children - 1;
      k_.if_(ends_node && !is_last_child && lane_ == 0U,
             [&] { publish(level->first + level->place, total); });
      ends_node = ends_node && is_last_child;

      // The higher levels are read meanwhile, so that their latencies overlap.
      const auto look = [&] { std::for_each(level, levels.end(), [&](Level& each) { read(each); }); };
      if (level == levels.begin()) look();
      k_.if_(level->place != 0U, [&] {
        k_.while_([&] { return warp_.any(level->is_missing()); },
                  [&] {
                    if (pause_ != 0) ptx(k_, "nanosleep.u32 %0;", static_cast<unsigned>(pause_));
                    look();
                  });
        const Val<T> siblings =
            warp_.shuffle(warp_.inclusive_scan(value_of(*level), op_), cast<int>(level->place) - 1);
        total = op_(k_, siblings, total);
        before = OptionalPrefix<T>{siblings, true}.then(k_, op_, before);
      });
    }
    return before;
  }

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

  [[nodiscard]] Val<T> value_of(const Level& level) const {
    auto value = k_.var(Val<T>());
    auto word = level.words.begin();
    collective::move_words(value,
                           [&](const Val<std::uint32_t>& /*old*/) { return cast<std::uint32_t>(*word++); });
    return value;
  }

  void publish(const Val<unsigned>& slot, const Val<T>& value) const {
    int next = 0;
    for (const auto& word : words_of(value, true))
      ptx(k_, "st.relaxed.gpu.global.u64 [%0], %1;", address_of(slot) + next++, word);
  }

  // Nothing here uses what is loaded, so nothing waits for it.
  void read(Level& level) const {
    k_.if_(level.is_missing(), [&] {
      int next = 0;
      for (auto& word : level.words)
        ptx(k_, "ld.relaxed.gpu.global.u64 %0, [%1];", ptx_out(word),
            address_of(level.first + lane_) + next++);
    });
  }

  Builder& k_;
  Combine<T> op_;
  Subgroup warp_;
  Val<unsigned> lane_;
  Global<std::uint64_t> status_;
  unsigned levels_;
  int pause_;
  Val<unsigned> tile_;
};

}  // namespace kiln::detail::algo
