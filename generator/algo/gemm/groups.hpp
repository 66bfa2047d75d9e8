// The product kernel for GPUs, in which tiles of the factors stream through a ring buffer in local memory.
#pragma once

#include <algorithm>
#include <optional>

#include "algo/gemm/tile_loader.hpp"
#include "algo/gemm/tile_storer.hpp"
#include "algo/registers.hpp"

namespace kiln::detail::product {

/// Copies `m` to `panels`, a tile for each group. Going through local memory keeps both sides' accesses
/// dense.
template <class T>
void pack_for_groups(const Product<T>& product, const Matrices& m, const Matrices& panels) {
  const int width = panels.panel, depth = product.policy.depth, items = group_size(product.policy);
  const int down = divide_up(m.rows, width), steps = panels.columns / depth;
  Call call = product.call("gemm_pack");
  const TileLoader<T> loader(call, product, m, width, 0, "matrix");
  const MatrixOutput<T> sink(call, panels, "panels");
  const auto down_slot = call.value(down, "tiles_down"), steps_slot = call.value(steps, "steps");
  call.launch_by_key(grid(Long{items} * steps * down * panels.batches), [&](Frame& f) {
    Builder& k = f.builder();
    k.require_local_size(items);
    const auto panel = k.group_id<int>(0) / f.value(steps_slot);
    const GemmIndex first{panel / f.value(down_slot), panel % f.value(down_slot) * width,
                          k.group_id<int>(0) % f.value(steps_slot) * depth};
    const auto tile =
        loader.stage(k.local<BankRow>(static_cast<std::size_t>(loader.bank_rows(1)), "tile"), 0);
    const typename TileLoader<T>::Transfer transfer(f, loader);
    transfer.start(tile, first, first.column + depth);
    transfer.finish(tile);
    commit_copies(k);
    await_copies(k);
    const TileShare share(k, depth, width, copy_width<T>, width);
    const auto to = sink.address(f, first) + sink.distance(f, share.place(), share.line());
    share.each([&](const Val<int>& /*turn*/, const Val<int>& l, const Val<int>& i) {
      *(to + sink.distance(f, i, l)).template reinterpret<matrix::Chunk>() =
          *tile.at(share.place(), share.line(), i, l).template reinterpret<matrix::Chunk>();
    });
  });
}

/// How many of a step's first slices start asynchronous copies, where the target has them. A burst would hold
/// up the teams' loads, so each slice starts a few. With two stages they must start early, since the very
/// next step waits for them.
inline int slices_that_copy(const Target& target, int stages, int slices) {
  if (!matrix::has_ampere_ptx(target)) return 0;
  return stages > 2 ? slices : (slices + 3) / 4;
}

template <class T>
void multiply_in_groups(const Product<T>& product, const Matrices& left, const Matrices& right,
                        const Matrices* partial) {
  using Transfer = TileLoader<T>::Transfer;
  const GemmPolicy& p = product.policy;
  Call call = product.call("gemm");
  const TileLoader<T> a(call, product, left, p.rows, p.team_rows, "a");
  const TileLoader<T> b(call, product, right, p.columns, p.team_columns, "b");
  const TileScheduler scheduler(call, product.problem, p);
  const Padding padding(call, product);
  const SumDestination<T> output(call, product, partial);

  call.launch_by_key(grid(product.problem.parts(p) * group_size(p)), [&](Frame& f) {
    Builder& k = f.builder();
    algo::require_tile_group(k, group_size(p));
    const WorkTile work = scheduler.work(f);
    const int room = a.bank_rows(p.stages) + b.bank_rows(p.stages);
    const auto ring_a = k.local<BankRow>(static_cast<std::size_t>(room), "rings"),
               ring_b = ring_a + a.bank_rows(p.stages);
    const Transfer from_a(f, a), from_b(f, b);
    const auto start = [&](const Val<int>& step, const Val<int>& stage, Portion portion) {
      const GemmIndex& first = work.first;
      from_a.start(a.stage(ring_a, stage), {first.batch, first.row, step * p.depth}, work.end * p.depth,
                   portion);
      from_b.start(b.stage(ring_b, stage), {first.batch, first.column, step * p.depth}, work.end * p.depth,
                   portion);
      if (portion.index + 1 == portion.count) commit_copies(k);
    };
    const auto finish = [&](const Val<int>& stage) {
      from_a.finish(a.stage(ring_a, stage));
      from_b.finish(b.stage(ring_b, stage));
    };
    for (auto stage : k.range(0, p.stages - 1)) {
      start(work.begin + stage, stage, {});
      finish(stage);
    }

    const auto team = k.local_id<int>(0) >> 5;
    const int teams_across = p.columns / p.team_columns;
    const auto row = team / teams_across * p.team_rows, column = team % teams_across * p.team_columns;
    MatrixTile<T> sums(k, p.team_rows, p.team_columns, product.tensor_cores);
    for (int i = 0; i < sums.size(); ++i) sums[i] = product.zero();

    // The products lag one slice behind the loads, so there is work to do while those are under way.
    auto pending = sums.zero_factors();
    Val<int> pending_index = k.var(0);
    const auto multiply_pending = [&] {
      if (product.semiring == nullptr) return sums.multiply_add(pending);
      if constexpr (std::floating_point<T>) {
        padding.unless_skipped(f, pending_index, [&] {
          sums.multiply_add(pending, [&](const auto&... operands) { return product.step(operands...); });
        });
      }
    };

    const int slices = p.depth / sums.slice_depth();
    auto read_stage = k.var(0, "full"), write_stage = k.var(p.stages - 1, "spent");
    for (auto step : k.range(work.begin, work.end)) {
      await_copies(k, p.stages - 2);
      const auto x = a.stage(ring_a, read_stage).from(row, 0);
      const auto y = b.stage(ring_b, read_stage).from(column, 0).transposed();
      const auto take = [&](const Val<int>& slice, std::optional<Portion> portion) {
        const auto next = sums.factors(x, y, slice * sums.slice_depth());
        if (portion) start(step + (p.stages - 1), write_stage, *portion);
        multiply_pending();
        pending = next;
        pending_index = step * p.depth + slice * sums.slice_depth();
      };
      const int portions = slices_that_copy(k.target(), p.stages, slices);
      if (portions == 0) start(step + (p.stages - 1), write_stage, {});
      for (int i = 0; i < portions; ++i) take(i, Portion{i, portions});
      matrix::repeat(k, slices - portions, [&](const Val<int>& i) { take(portions + i, std::nullopt); });
      finish(write_stage);
      write_stage = read_stage;
      read_stage = select(read_stage == p.stages - 1, 0, read_stage + 1);
    }
    multiply_pending();
    await_copies(k);

    const TileStorer<T> storer{f, output, work, sums, row, column};
    const int slab = TileStorer<T>::slab_size(p.team_columns);
    if (output.splits_runs() && group_size(p) / 32 * slab * sizeof(SumOf<T>) <= room * sizeof(BankRow)) {
      storer.store_through(ring_a.template reinterpret<SumOf<T>>() + team * slab, p.team_columns);
    } else {
      storer.store();
    }
  });
}

}  // namespace kiln::detail::product
