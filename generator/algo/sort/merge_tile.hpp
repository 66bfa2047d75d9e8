// One group's tile in the merge sort, and the merge-path search that divides it among work-items.
#pragma once

#include <kiln/lang/builtins/atomic.hpp>

#include "algo/sort/sort.hpp"

namespace kiln::detail::sorting {

/// Whether the key at one index must come before the key at another.
template <class T>
using Before = FunctionRef<Val<bool>(const Val<T>&, const Val<T>&)>;

/// Two sorted runs, [begin, middle) and [middle, end). Of equal keys, the first run's go first.
template <class T>
struct TwoRuns {
  Val<T> begin;
  Val<T> middle;
  Val<T> end;

  /// The first run's next index when the merge is about to write the index `out`.
  [[nodiscard]] Val<T> split(Builder& k, const Val<T>& out, Before<T> before) const {
    auto low = k.var(out - min(out - begin, end - middle), "low");
    auto high = k.var(min(out, middle), "high");
    k.while_([&] { return low < high; },
             [&] {
               const auto probe = k.var(low + ((high - low) >> 1), "probe");
               const auto is_past = k.var(before(middle + (out - probe) - T{1}, probe));
               high = select(is_past, probe, high);
               low = select(is_past, low, probe + T{1});
             });
    return low;
  }
};

/// The runs of `width` keys that are merged into the index `out`.
template <class T>
TwoRuns<T> runs_around(const Val<T>& out, const Val<T>& width, const Val<T>& size) {
  const Val<T> begin = out & ~(width + width - T{1});
  return {begin, min(begin + width, size), min(begin + width + width, size)};
}

/// Pairs in other arrays, which take the place of a tile's input from the index `begin` on.
struct MorePairs {
  SourceColumn keys;
  SourceColumn values;
  Val<std::size_t> begin;
};

/// The pairs that a group orders, by their positions from 0 to `size`.
struct MergeTile {
  /// The index in `in` of the pair at a position.
  using SourceOf = FunctionRef<Val<std::size_t>(const Val<int>&)>;

  /// The first position that this work-item merges into.
  [[nodiscard]] Val<int> own_begin() const { return k.local_id<int>(0) * policy.items; }
  /// Every position, shared out so that neighbours take neighbours.
  [[nodiscard]] auto striped() const { return k.range(k.local_id<int>(0), size, policy.group); }
  /// The index in the arrays of a position.
  [[nodiscard]] Val<std::size_t> index(const Val<int>& position) const {
    return begin + cast<std::size_t>(position);
  }

  /// The key at an index of `in`.
  [[nodiscard]] SourceColumn key_at(const Val<std::size_t>& source) const {
    return more != nullptr ? joined(in.keys, more->keys, source) : in.keys.from(source);
  }
  /// The value there, if it moves whole.
  [[nodiscard]] Bits value_at(const Val<std::size_t>& source) const {
    return more != nullptr ? joined(in.values, more->values, source).load(0) : in.values.load(source);
  }
  [[nodiscard]] SourceColumn joined(const SourceColumn& first, const SourceColumn& second,
                                    const Val<std::size_t>& source) const {
    return {select(source < more->begin, first.from(source).data, second.from(source - more->begin).data),
            first.bytes};
  }

  /// Writes the pair at the index `source` of `in` to a position.
  void copy(const Val<int>& position, const Val<std::size_t>& source) const {
    out.keys.from(index(position)).copy(k, key_at(source));
    if (moves_whole(in.values.bytes)) return out.values.store(index(position), value_at(source));
    out.values.from(index(position)).copy(k, joined(in.values, more->values, source));
  }

  Builder& k;
  const Comparison& comparison;
  const MergePolicy& policy;
  PairColumns<Global<const std::uint8_t>> in;
  PairColumns<Global<std::uint8_t>> out;
  Val<std::size_t> begin;
  Val<int> size;
  const MorePairs* more = nullptr;  ///< Only with these may the values be too large to move whole.
};

/// Work-items search for their parts independently. Under a comparator that is not a strict weak order, one
/// part may then not end where the next begins, so that pairs would be lost or repeated. Such a tile is
/// written as it was read.
class SplitCheck {
 public:
  /// A barrier must follow.
  explicit SplitCheck(const MergeTile& tile)
      : tile_(tile),
        item_(tile.k.local_id<int>(0)),
        splits_(tile.k.local<std::uint16_t>(static_cast<std::size_t>(tile.policy.group), "item_splits")),
        failed_(tile.k.local<Word>(1, "splits_disagree")) {
    tile.k.if_(item_ == 0, [&] { *failed_ = 0U; });
  }

  /// Where this work-item starts in the first run. Barriers separate this, `end_at` and `has_failed`.
  void begin_at(const Val<int>& a) const { splits_[item_] = cast<std::uint16_t>(a); }

  /// Where it stopped there, in a merge that ends at the position `end`.
  void end_at(const Val<int>& a, const Val<int>& end) const {
    tile_.k.if_(tile_.own_begin() + tile_.policy.items < end,
                [&] { tile_.k.if_(a != cast<int>(splits_[item_ + 1]), [&] { atomic_xchg(*failed_, 1U); }); });
  }

  [[nodiscard]] Val<bool> has_failed() const { return *failed_ != 0U; }

 private:
  const MergeTile& tile_;
  Val<int> item_;
  Local<std::uint16_t> splits_;
  Local<Word> failed_;
};

// Each form sorts a tile, or merges its positions before `middle` with the others.

/// Only positions move, until each pair is written once. For CPUs, and for large keys.
void sort_positions(const MergeTile& tile);
void merge_positions(const MergeTile& tile, const Val<int>& middle, MergeTile::SourceOf source_of);

/// The pairs move between local memory and registers. All are read before any is written.
void sort_staged(const MergeTile& tile);
void merge_staged(const MergeTile& tile, const Val<int>& middle, MergeTile::SourceOf source_of);

}  // namespace kiln::detail::sorting
