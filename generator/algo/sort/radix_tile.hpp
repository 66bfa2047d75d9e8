// RadixTile, one group's work in a pass of the radix sort on a GPU.
#pragma once

#include <kiln/group/work_group.hpp>

#include <vector>

#include "algo/sort/radix.hpp"

namespace kiln::detail::sorting {

/// The arguments of a pass that works in tiles.
struct TileArguments {
  TileArguments(Call& call, const RadixPass& pass);

  RadixPolicy policy;
  MoveArguments move;
  DigitArguments digits;
  ValueSlot<std::uint64_t> padding;
};

/// A group's work on one tile: it sorts the tile by one digit in local memory, so that neighbours write
/// together. Each subgroup takes consecutive rows of one key a lane, which keeps the order stable.
///
/// For each tile, the whole group calls `clear`, then a barrier, then `move`.
class RadixTile {
 public:
  /// Called in the work-item that owns `digit`. `count` keys have it, from `start` on in the tile.
  using DigitVisitor = FunctionRef<void(const Val<int>& digit, const Val<Word>& count)>;
  using PlacedVisitor =
      FunctionRef<void(const Val<int>& digit, const Val<Word>& count, const Val<Word>& start)>;

  RadixTile(Frame& frame, const TileArguments& arguments);

  void clear() const;

  /// Moves the tile at `begin`. `counted` runs as soon as the counts are known. `placed` runs as late as it
  /// can, and must set `offsets[digit]` to where the tile's first key with that digit goes, less `start`.
  template <class Offset>
  void move(const Val<std::size_t>& begin, const Local<Offset>& offsets, DigitVisitor counted,
            PlacedVisitor placed) const {
    move(begin, counted, placed, [&](const Val<Word>& digit, const Val<int>& position) {
      return cast<std::size_t>(offsets[digit] + cast<Offset>(position));
    });
  }

  /// Calls `visit` with each digit that this work-item owns, and its number among them.
  void for_own_digits(FunctionRef<void(const Val<int>&, std::size_t)> visit) const;

 private:
  using PlaceOf = FunctionRef<Val<std::size_t>(const Val<Word>& digit, const Val<int>& position)>;
  using Positions = std::vector<Val<Word>>;

  void move(const Val<std::size_t>& begin, DigitVisitor counted, PlacedVisitor placed,
            PlaceOf place_of) const;
  [[nodiscard]] Positions sort_locally(const std::vector<Bits>& keys, DigitVisitor counted,
                                       PlacedVisitor placed) const;
  [[nodiscard]] std::vector<Bits> load(const SourceColumn& column, const Val<int>& valid) const;
  [[nodiscard]] Val<Word> stage(const Bits& key) const;
  void for_rows(const Val<int>& first, int stride, const Val<int>& valid, FunctionRef<void(int)> visit) const;

  Frame& frame_;
  Builder& k_;
  const TileArguments& arguments_;
  const RadixPolicy& policy_;
  WorkGroup group_;
  Subgroup subgroup_;
  int lanes_;
  int subgroups_;
  int own_digits_;
  PairColumns<Global<const std::uint8_t>> in_;
  PairColumns<Global<std::uint8_t>> out_;
  LocalColumn keys_;
  LocalColumn values_;    // The same memory, once the keys have left it.
  Local<Word> counters_;  // A row of digits for each subgroup; without ballots, then one of masks for each.
  Local<Word> own_counters_;
};

}  // namespace kiln::detail::sorting
