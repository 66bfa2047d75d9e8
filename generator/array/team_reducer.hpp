// Combines the totals of a team's work-items.
#pragma once

#include <map>

#include "array/evaluation.hpp"
#include "array/row_tiling.hpp"

namespace kiln::detail::lazy {

class TeamReducer {
 public:
  TeamReducer(Builder& k, const RowTiling& tiling) : k_(k), tiling_(tiling) {}

  /// Replaces a total for each row by the whole team's. The whole group calls it.
  void reduce(const Schedule::Step& reduction, std::span<Id> totals) {
    // The work-items of a team differ in the bits of their numbers from `stride` up to `end`.
    int stride = tiling_.has_adjacent_lanes ? 1 : tiling_.teams;
    const int end = stride * tiling_.team;
    const bool has_warps = k_.target().ptx != 0 && tiling_.group() % warp == 0;
    const Combiner& combiner = std::get<Reduced>(reduction.node->what).combiner;
    for (; has_warps && stride < std::min(end, warp); stride *= 2) {
      for (Id& total : totals) total = combined(k_, reduction, total, combiner.shuffle(k_, total, stride));
    }
    while (stride < end) {
      const int count = std::min(end / stride, end / stride > 16 ? 8 : 16);
      exchange(reduction, totals, stride, count, has_warps && tiling_.has_adjacent_lanes);
      stride *= count;
    }
  }

 private:
  static constexpr int warp = 32;

  /// Combines the totals of `count` work-items that are `stride` apart, through local memory.
  void exchange(const Schedule::Step& reduction, std::span<Id> totals, int stride, int count,
                bool warps_agree) {
    const ElementType& type = *reduction.node->type;
    const int sharing = warps_agree ? warp : 1, pitch = tiling_.group() / sharing;
    auto& tile = tiles_[&type];
    if (tile) {
      k_.barrier();
    } else {
      tile = type.make_tile(k_, static_cast<std::size_t>(pitch) * totals.size());
    }
    const auto item = k_.local_id<int>(0);
    k_.if_((item & (sharing - 1)) == 0, [&] {
      for (int row = 0; const Id total : totals)
        type.store_tile(k_, tile.get(), item / sharing + pitch * row++, total);
    });
    k_.barrier();
    const auto first = k_.var((item & ~((count - 1) * stride)) / sharing, "first");
    for (int row = 0; Id & total : totals) {
      const auto load = [&](int i) {
        return type.load_tile(k_, tile.get(), first + (pitch * row + i * stride / sharing));
      };
      total = load(0);
      for (int i = 1; i < count; ++i) total = combined(k_, reduction, total, load(i));
      total = Variable(k_, type, total).read();
      ++row;
    }
  }

  Builder& k_;
  const RowTiling& tiling_;
  std::map<const ElementType*, std::shared_ptr<const void>> tiles_;
};

}  // namespace kiln::detail::lazy
