// The kernels that write C from split sums, or from none.
#pragma once

#include <kiln/algo/run.hpp>
#include <kiln/algo/sizing.hpp>

#include "algo/gemm/output.hpp"

namespace kiln::detail::product {

/// Writes C for a product whose sums are empty.
template <class T>
void finish_empty(const Product<T>& product) {
  const Matrices& c = product.problem.c;
  Call call = product.call("gemm_scale");
  const ResultWriter<T> result(call, product, true);
  const auto rows = call.value(c.rows, "m"), columns = call.value(c.columns, "n");
  const auto write = [&](Frame& f, const Val<std::size_t>& index) {
    const auto id = cast<Long>(index), line = id / f.value(columns);
    const GemmIndex at{cast<int>(line / f.value(rows)), cast<int>(line % f.value(rows)),
                       cast<int>(id % f.value(columns))};
    result.store(f, at, {0, 0, {{product.zero()}}});
  };
  algo::for_each_index(call, static_cast<std::size_t>(Long{c.batches} * c.rows * c.columns), write, 64);
}

/// One sum, or four of 4 bytes in one access. They are `zero` unless they exist.
template <class Sum>
std::vector<Val<Sum>> load_run(Builder& k, const Global<const Sum>& from, int run, const Val<bool>& exists,
                               Sum zero) {
  if constexpr (sizeof(Sum) == 4) {
    if (run == 4) {
      const auto all =
          k.var(select(exists, *from.template reinterpret<Vec<Sum, 4>>(), Val<Vec<Sum, 4>>(zero)));
      return algo::tabulate(run, [&](int i) { return Val<Sum>(all[i]); });
    }
  }
  return {k.var(select(exists, *from, Val<Sum>(zero)))};
}

/// Gives the first of each sum's `lanes`, which are `sums` work-items apart, the total of them all.
template <class T>
void add_lanes(Builder& k, const Product<T>& product, Val<SumOf<T>>& sum, int lanes, int sums) {
  const auto item = k.local_id<int>(0);
  const auto of_lane = k.local<SumOf<T>>(k.required_local_size()[0], "of_lane");
  of_lane[item] = sum;
  k.barrier();
  k.if_(item < sums, [&] {
    for (auto other : k.range(1, lanes).unroll(k.target().kind == DeviceKind::cpu ? 1 : 16))
      sum = product.add(sum, of_lane[item + other * sums]);
  });
}

/// Adds up the parts of each split tile in a fixed order, and writes them to C. Where sums are few and their
/// parts many, several lanes share each sum. Where sums are many, a work-item takes a run of them.
template <class T>
void finish_parts(const Product<T>& product, const Matrices& partial) {
  using Sum = SumOf<T>;
  const GemmPolicy& p = product.policy;
  Call call = product.call("gemm_finish");
  const ResultWriter<T> result(call, product, false);
  const TileScheduler scheduler(call, product.problem, p);
  const MatrixInput<Sum> parts(call, partial, "partial");
  const auto splits = call.value(p.splits, "splits");
  const Long size = Long{partial.batches} / p.splits * partial.batch_stride;
  call.fit_groups([&] {
    const Target target = call.target();
    const bool is_cpu = target.kind == DeviceKind::cpu;
    const int group = algo::largest_group(target, is_cpu ? 64 : 256);
    int lanes = 1;
    while (4 * lanes <= group && 16 * lanes <= p.splits && size * lanes < 512 * Long{target.compute_units})
      lanes *= 4;
    const int sums = group / lanes;
    const bool has_runs = sizeof(Sum) == 4 && has_teams(p) && size >= 2048 * Long{target.compute_units};
    const int run = has_runs ? 4 : 1;
    call.key(group, lanes, run);
    call.launch_by_key(grid(divide_up(size / run, sums) * group), [&](Frame& f) {
      Builder& k = f.builder();
      k.require_local_size(group);
      const auto item = k.local_id<int>(0), lane = item / sums;
      const auto index = (k.group_id<Long>(0) * sums + item % sums) * run;
      const auto area = parts.rows(f) * parts.columns(f), tiles = scheduler.split_tiles(f);
      const auto tile = k.var(cast<int>(index / area), "tile");
      const auto within = cast<int>(index - cast<Long>(tile) * area);
      const auto row = k.var(within / parts.columns(f), "row"), column = within - row * parts.columns(f);
      const GemmIndex corner = scheduler.corner(f, tile);
      const auto exists =
          k.var(tile < tiles && result.contains(f, {0, corner.row + row, corner.column + column}));

      auto totals = algo::tabulate(run, [&](int /*i*/) { return k.var(product.zero(), "sum"); });
      const auto add_parts = [&](const Val<int>& first, int count) {
        const auto loaded = algo::tabulate(count, [&](int i) {
          const auto split = first + i * lanes;
          return load_run(k, parts.address(f, {split * tiles + tile, row, column}), run,
                          split < f.value(splits), product.zero());
        });
        for (const auto& part : loaded) {
          for (std::size_t i = 0; i < part.size(); ++i) totals[i] = product.add(totals[i], part[i]);
        }
      };
      const int at_once = is_cpu ? 1 : algo::elements_in(64, run * sizeof(Sum), 8);
      for (auto first : k.range(lane, select(exists, f.value(splits), 0), at_once * lanes))
        add_parts(first, at_once);
      if (lanes > 1) add_lanes(k, product, totals[0], lanes, sums);
      k.if_(exists && lane == 0, [&] {
        const auto finished = algo::tabulate(
            run, [&](int i) { return TileSum<Sum>{totals[static_cast<std::size_t>(i)], 0, i}; });
        result.store(f, corner, {row, column, finished, run});
      });
    });
  });
}

}  // namespace kiln::detail::product
