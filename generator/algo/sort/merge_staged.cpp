// Sorts or merges a tile by moving its keys and values through local memory.
#include <array>
#include <bit>
#include <vector>

#include "algo/sort/merge_tile.hpp"

namespace kiln::detail::sorting {
namespace {

/// The units of a key, and in a pair then its value.
using Units = std::vector<Bits>;

// Assigns element by element, since assigning the whole vector might replace the variables of `target`.
void assign_chosen(Units& target, const Val<bool>& condition, const Units& if_true, const Units& if_false) {
  for (std::size_t u = 0; u < target.size(); ++u) {
    target[u] = {select(condition, if_true[u].low, if_false[u].low),
                 select(condition, if_true[u].high, if_false[u].high)};
  }
}

void swap_if(const Val<bool>& condition, Units& a, Units& b) {
  const Units old_a = a;
  assign_chosen(a, condition, b, a);
  assign_chosen(b, condition, old_a, b);
}

/// A tile in local memory, with a plane for each unit of a key and one for the values. Positions past its
/// size read as its last pair, so a comparator sees only real keys.
class StagedTile {
 public:
  StagedTile(const MergeTile& tile, MergeTile::SourceOf source_of)
      : tile_(tile),
        k_(tile.k),
        source_of_(source_of),
        check_(tile),
        unit_(unit_of(tile.in.keys.bytes)),
        key_units_(tile.in.keys.bytes / unit_) {
    planes_.reserve(key_units_ + 1);
    for (std::size_t u = 0; u < key_units_; ++u)
      planes_.push_back(local_column(k_, tile.policy.slots(), unit_, "tile_keys"));
    planes_.push_back(local_column(k_, tile.policy.slots(), tile.in.values.bytes, "tile_values"));
    for_each_position([&](const Val<int>& i) {
      const auto source = k_.var(source_of(i), "source");
      const SourceColumn key{tile.key_at(source).data, unit_};
      for (std::size_t u = 0; u < key_units_; ++u) planes_[u].store(slot(i), key.load(u));
      planes_.back().store(slot(i), tile.value_at(source));
    });
    k_.barrier();
  }

  /// Orders each work-item's own pairs, by rounds that exchange neighbours. That keeps equal keys in order.
  void sort_own() const {
    const int items = tile_.policy.items;
    auto own = algo::tabulate(items, [&](int j) { return read(tile_.own_begin() + j, planes_.size()); });
    const auto count = k_.var(tile_.size - tile_.own_begin(), "count");
    for ([[maybe_unused]] auto round : k_.range(0, items / 2).unroll(1)) {
      for (const std::size_t first : {1, 2}) {
        for (std::size_t j = first; j < own.size(); j += 2)
          swap_if(k_.var(before(own[j], own[j - 1]) && static_cast<int>(j) < count, "swaps"), own[j - 1],
                  own[j]);
      }
    }
    replace_own(own);
    k_.barrier();
  }

  /// Merges this work-item's part of two runs. The next key of each is held, so a step loads only one.
  void merge(const TwoRuns<int>& runs) const {
    const auto key_at = [&](const Val<int>& position) { return read(position, key_units_); };
    const auto first = k_.var(min(tile_.own_begin(), runs.end), "first");
    auto a = runs.split(k_, first, [&](const Val<int>& x, const Val<int>& y) {
      const Units key = key_at(x);
      return before(key, key_at(y));
    });
    check_.begin_at(a);
    auto b = k_.var(runs.middle + first - a, "b");
    Units key_a = key_at(a);
    Units key_b = key_at(b);

    std::vector<Units> merged(static_cast<std::size_t>(tile_.policy.items), Units(planes_.size()));
    for (Units& pair : merged) {
      const Val<bool> is_less = before(key_b, key_a);
      const auto takes_b = k_.var(b < runs.end && (a >= runs.middle || is_less), "takes_b");
      const auto taken = k_.var(select(takes_b, b, a), "taken");
      const Units next = key_at(taken + 1);
      Units key = key_a;
      assign_chosen(key, takes_b, key_b, key_a);
      std::ranges::copy(key, pair.begin());
      pair.back() = planes_.back().load(slot(min(taken, tile_.size - 1)));
      assign_chosen(key_a, takes_b, key_a, next);
      assign_chosen(key_b, takes_b, next, key_b);
      a += cast<int>(!takes_b);
      b += cast<int>(takes_b);
    }
    replace_own(merged);
    check_.end_at(a, runs.end);  // Before the stores, its branch would double the registers.
    k_.barrier();
  }

  void write() const {
    k_.if_(check_.has_failed(), [&] {
        for (auto i : tile_.striped().unroll(1)) tile_.copy(i, source_of_(i));
      }).else_([&] {
      for_each_position([&](const Val<int>& i) {
        const TargetColumn key{tile_.out.keys.from(tile_.index(i)).data, unit_};
        for (std::size_t u = 0; u < key_units_; ++u) key.store(u, planes_[u].load(slot(i)));
        tile_.out.values.store(tile_.index(i), planes_.back().load(slot(i)));
      });
    });
  }

 private:
  /// With a gap after each 32 positions, the work-items' parts start in different banks.
  static Val<int> slot(const Val<int>& position) { return position + (position >> 5); }

  /// A whole tile has all its loads in flight.
  void for_each_position(FunctionRef<void(const Val<int>&)> visit) const {
    k_.if_(tile_.size == tile_.policy.tile(), [&] {
        for (int row = 0; row < tile_.policy.items; ++row)
          visit(k_.local_id<int>(0) + row * tile_.policy.group);
      }).else_([&] {
      for (auto i : tile_.striped()) visit(i);
    });
  }

  [[nodiscard]] Units read(const Val<int>& position, std::size_t count) const {
    const auto at = k_.var(slot(min(position, tile_.size - 1)), "at");
    return algo::tabulate(count, [&](std::size_t u) {
      const Bits loaded = planes_[u].load(at);
      return Bits{k_.var(loaded.low), k_.var(loaded.high)};
    });
  }

  /// A barrier must follow.
  void replace_own(const std::vector<Units>& pairs) const {
    k_.barrier();
    const auto first = k_.var(slot(tile_.own_begin()), "first_slot");  // No gap falls within a part.
    int j = 0;
    for (const Units& pair : pairs) {
      for (std::size_t u = 0; u < planes_.size(); ++u) planes_[u].store(first + j, pair[u]);
      ++j;
    }
  }

  // The comparator reads its own type from an array, which drivers keep in registers.
  [[nodiscard]] Val<bool> before(const Units& a, const Units& b) const {
    const auto keys = k_.array<Vec<Word, 4>, 2>("compared");
    keys[0] = packed(a);
    keys[1] = packed(b);
    return k_.var(tile_.comparison.in_private(k_, keys.reinterpret<std::uint8_t>(),
                                              (keys + 1).reinterpret<std::uint8_t>()),
                  "is_before");
  }

  /// Compilers let a vector be read as any type, which they do not for its words.
  [[nodiscard]] Val<Vec<Word, 4>> packed(const Units& key) const {
    std::array<Val<Word>, 4> words{0U, 0U, 0U, 0U};
    for (std::size_t u = 0; u < key_units_; ++u) {
      const std::size_t byte = u * unit_;
      words[byte / 4] = words[byte / 4] | key[u].low << static_cast<int>(byte % 4 * 8);
      if (unit_ == 8) words[byte / 4 + 1] = key[u].high;
    }
    return {words[0], words[1], words[2], words[3]};
  }

  const MergeTile& tile_;
  Builder& k_;
  MergeTile::SourceOf source_of_;
  SplitCheck check_;
  std::size_t unit_;
  std::size_t key_units_;
  std::vector<LocalColumn> planes_;
};

}  // namespace

void sort_staged(const MergeTile& tile) {
  const auto source_of = [&](const Val<int>& position) { return tile.index(position); };
  const StagedTile staged(tile, source_of);
  staged.sort_own();
  const auto own = tile.k.var(min(tile.own_begin(), tile.size - 1), "own");
  for (auto level : tile.k.range(0, std::countr_zero(static_cast<unsigned>(tile.policy.group))).unroll(1))
    staged.merge(runs_around<int>(own, tile.policy.items << level, tile.size));
  staged.write();
}

void merge_staged(const MergeTile& tile, const Val<int>& middle, MergeTile::SourceOf source_of) {
  const StagedTile staged(tile, source_of);
  staged.merge({0, middle, tile.size});
  staged.write();
}

}  // namespace kiln::detail::sorting
