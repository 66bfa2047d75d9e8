// The tree in which the tiles of a one-pass scan publish their totals.
#pragma once

#include <kiln/algo/scan/tile.hpp>
#include <kiln/algo/status_words.hpp>
#include <kiln/group/warp.hpp>
#include <kiln/lang/builtins/atomic.hpp>

#include <cstdint>
#include <vector>

namespace kiln::detail::algo {

/// Where the tiles of a one-pass scan publish totals of `words_each`: the levels of a tree whose leaves are
/// the tiles, and whose other nodes have 32 children.
struct TileStatus {
  static constexpr unsigned child_bits = 5;
  static constexpr unsigned children = 1U << child_bits;

  /// Adds itself to the call. With `has_spare`, a node's words follow those of the tree.
  TileStatus(Call& call, std::size_t tiles, std::size_t words_each, bool has_spare = false);

  /// At least as many as the tree of so many tiles has.
  template <class Count>
  static Count nodes(const Count& tiles) {
    return tiles + tiles / (children - 1);
  }

  /// A number that no other group of the grid gets. The whole group calls it.
  [[nodiscard]] Val<unsigned> draw_ticket(Frame& frame) const;

  StatusWords words;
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
    std::vector<StatusWords::Stamped> words;
  };

  /// What `exchange` asks for at a level with earlier siblings: to wait for them, and to combine them.
  struct Step {
    const Level& level;
    Val<bool>& ends_node;      ///< Whether the parent is the tile's to publish. It may be cleared.
    FunctionRef<void()> poll;  ///< Reads once more what this lane misses.
    FunctionRef<void(const Val<T>&)> take;  ///< Gets the combination of the earlier siblings.
  };

  StatusTree(Frame& frame, const Combine<T>& op, const TileStatus& status, const Val<unsigned>& lane)
      : frame_(frame), k_(frame.builder()), op_(op), lane_(lane), status_(status) {}

  [[nodiscard]] Val<bool> is_missing(const Level& level) const {
    return status_.words.is_any_missing(frame_, level.words);
  }

  /// Publishes the highest node that ends with `tile`, and returns all earlier tiles combined.
  [[nodiscard]] OptionalPrefix<T> exchange(const Val<unsigned>& tile, const Val<T>& tile_total,
                                           FunctionRef<void(const Step&)> gather) const {
    std::vector<Level> levels;
    levels.reserve(status_.levels);
    auto first_of_level = k_.var(0U);
    for (unsigned shift = 0; levels.size() < status_.levels; shift += TileStatus::child_bits) {
      const auto node = tile >> shift;
      const auto place = k_.var(node % TileStatus::children, "place");
      levels.push_back({static_cast<int>(levels.size()), first_of_level + (node - place), place,
                        unread_words(tile_total, lane_ >= place)});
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
      const auto poll = [&] {
        for (Level& each : std::span(level, levels.end())) read(each);
      };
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
  [[nodiscard]] static Val<std::size_t> first_word(const Val<unsigned>& slot) {
    return cast<std::size_t>(slot) * word_bound<T>;
  }

  // A lane that has no sibling to read keeps `filler`, on which the operator is sure to be defined.
  [[nodiscard]] std::vector<StatusWords::Stamped> unread_words(const Val<T>& filler,
                                                               const Val<bool>& has_no_sibling) const {
    std::vector<StatusWords::Stamped> words;
    words.reserve(word_bound<T>);
    auto copy = k_.var(filler);
    collective::move_words(copy, [&](const Val<std::uint32_t>& word) {
      words.push_back(k_.var(status_.words.stamped(frame_, word, has_no_sibling)));
      return word;
    });
    return words;
  }

  void publish(const Val<unsigned>& slot, const Val<T>& value) const {
    auto copy = k_.var(value);
    std::size_t next = 0;
    collective::move_words(copy, [&](const Val<std::uint32_t>& word) {
      status_.words.publish(frame_, first_word(slot) + next++, word);
      return word;
    });
  }

  void read(Level& level) const {
    k_.if_(is_missing(level), [&] {
      std::size_t next = 0;
      for (auto& word : level.words)
        status_.words.read(frame_, first_word(level.first + lane_) + next++, word);
    });
  }

  Frame& frame_;
  Builder& k_;
  Combine<T> op_;
  Val<unsigned> lane_;
  const TileStatus& status_;
};

}  // namespace kiln::detail::algo
