// Hands a team's tile of sums to their destination.
#pragma once

#include <kiln/group/subgroup.hpp>

#include <algorithm>

#include "algo/gemm/output.hpp"
#include "algo/registers.hpp"

namespace kiln::detail::product {

template <class T>
struct TileStorer {
  using Sum = SumOf<T>;

  Frame& f;
  const SumDestination<T>& output;
  const WorkTile& work;
  MatrixTile<T>& sums;
  Val<int> row;  ///< Of the team's corner, within the group's tile.
  Val<int> column;

  /// The local memory that `store_through` needs.
  static constexpr int slab_size(int columns) { return slab_rows * (columns + padding); }

  /// Each work-item stores the sums that it holds.
  void store() const {
    store_each(sums.row(0), sums.column(0), sums.size(), sums.run(), [&](int i) {
      const auto [down, across] = sums.distance(i);
      return TileSum<Sum>{sums[i], down, across};
    });
  }

  /// On tensor cores, four lanes hold a row's sums in pairs, whose stores of 16 bits would fill only half a
  /// sector of the cache. So the lanes exchange them until each has `run` neighbours: up to 8.
  void store_in_runs(int run) const {
    const int columns = sums.columns(), count = columns / 4;
    if (columns % 32 != 0) run = std::min(run, 4);
    if (run <= 2) return store();
    Builder& k = f.builder();
    const Subgroup team = Subgroup::fixed(k);
    const Val<int> lane = k.local_id<int>(0) & 3;
    const auto own_column = run == 8 ? lane * 8 : (lane & 1) * 8 + (lane >> 1) * 4;
    std::vector<Val<Sum>> held;
    store_each(sums.row(0), own_column, sums.size(), run, [&](int i) {
      // The rows take turns, so that an epilogue's loads for a column serve them all.
      const int lines = sums.size() / count, line = i / run % lines, first = i / run / lines * run;
      if (i % run == 0) {
        held.clear();
        held = algo::tabulate(run, [&](int j) -> Val<Sum> {
          return sums[line / 2 * 2 * count + (first + j) / 2 * 4 + line % 2 * 2 + j % 2];
        });
        gather_neighbours(team, held, 2);
      }
      return TileSum<Sum>{held[static_cast<std::size_t>(i % run)], line * 8, first * 4 + i % run};
    });
  }

  /// Where rows of C are not aligned, those stores would each touch a part of many sectors of the cache. So
  /// the sums pass through `slab`, some rows at a time, and neighbouring work-items store neighbouring ones.
  void store_through(const Local<Sum>& slab, int columns) const {
    Builder& k = f.builder();
    constexpr int lanes = MatrixTile<T>::team_size;
    const Subgroup team = Subgroup::fixed(k);
    const int pitch = columns + padding, count = slab_rows * columns / lanes;
    const int width = columns % lanes == 0 ? lanes : lanes / 2, turns = columns / width;
    const Val<int> lane = k.local_id<int>(0) & (lanes - 1), own_row = lane / width,
                   own_column = lane & (width - 1);
    const auto to = slab + (sums.row(0) * pitch + sums.column(0)),
               from = slab + (own_row * pitch + own_column);
    for (int first = 0, top = 0; first < sums.size(); first += count, top += slab_rows) {
      if (first != 0) team.barrier();
      for (int i = first; i < first + count; i += sums.run()) {
        const auto [down, across] = sums.distance(i);
        store_run(to + ((down - top) * pitch + across),
                  algo::tabulate(sums.run(), [&](int j) -> Val<Sum> { return sums[i + j]; }));
      }
      team.barrier();
      store_each(own_row + top, own_column, count, 1, [&](int i) {
        const int down = i / turns * (lanes / width), across = i % turns * width;
        return TileSum<Sum>{k.var(from[down * pitch + across]), down, across};
      });
    }
  }

 private:
  // With or without tensor cores, a `MatrixTile` numbers its elements in bands of this many rows.
  static constexpr int slab_rows = 16;
  static constexpr int padding = 4;

  void store_each(const Val<int>& own_row, const Val<int>& own_column, int count, int run,
                  FunctionRef<TileSum<Sum>(int)> element) const {
    // Each element in flight takes registers for its address, and for the old value of C.
    const int at_once = algo::needs_small_tiles(f.builder().target()) ? 8 : 32;
    const auto first_row = f.builder().var(row + own_row),
               first_column = f.builder().var(column + own_column);
    for (int first = 0; first < count; first += at_once) {
      const auto elements =
          algo::tabulate(std::min(at_once, count - first), [&](int i) { return element(first + i); });
      output.store(f, work, {first_row, first_column, elements, run});
    }
  }
};

}  // namespace kiln::detail::product
