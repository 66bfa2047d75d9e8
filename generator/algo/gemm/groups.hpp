#pragma once

#include <algorithm>
#include <optional>

#include "algo/gemm/feed.hpp"
#include "algo/gemm/output.hpp"

// The form for GPUs: tiles of the factors stream through a ring of stages in local memory.
namespace kiln::detail::product {

/// Copies `m` to `panels`, a tile for each group. Going through local memory keeps both sides' accesses
/// dense.
template <class T>
void pack_for_groups(const Job<T>& job, const Matrices& m, const Matrices& panels) {
  const int width = panels.panel, depth = job.policy.depth, items = group_size(job.policy);
  const int down = static_cast<int>(pieces(m.rows, width)), steps = panels.columns / depth;
  Call call = job.call("gemm_pack");
  const Feed<T> feed(call, job, m, width, 1, false, "matrix");
  const Sink<T> sink(call, panels, "panels");
  const auto down_slot = call.value(down, "tiles_down"), steps_slot = call.value(steps, "steps");
  call.launch_by_key(grid(Long{items} * steps * down * panels.batches), [&](Frame& f) {
    Builder& k = f.builder();
    k.require_local_size(items);
    const auto panel = k.group_id<int>(0) / f.value(steps_slot);
    const GemmIndex first{panel / f.value(down_slot), panel % f.value(down_slot) * width,
                          k.group_id<int>(0) % f.value(steps_slot) * depth};
    const auto tile = feed.stage(feed.ring(k, 1), 0);
    feed.fetch(f, tile, first, true);
    k.barrier();
    const TileShare share(k, width, depth, false, copy_width<T>);
    const auto to = sink.address(f, first) + sink.distance(f, share.row(), share.column());
    share.each([&](const Val<int>& i, const Val<int>& l) {
      *(to + sink.distance(f, i, l)).template reinterpret<matrix::Chunk>() =
          *tile.at(share.row(), share.column(), i, l).template reinterpret<matrix::Chunk>();
    });
  });
}

/// Stores a team's sums, whose corner is at `row` and `column` of the group's tile.
template <class T>
void store_tile(Frame& f, const SumDestination<T>& output, const Work& work, MatrixTile<T>& sums,
                const Val<int>& row, const Val<int>& column) {
  const int at_once = std::min(sums.size(), 32);
  for (int first = 0; first < sums.size(); first += at_once) {
    Cells<SumOf<T>> cells;
    cells.reserve(static_cast<std::size_t>(at_once));
    for (int i = first; i < first + at_once; ++i) {
      cells.push_back({output.place(work, row + sums.row(i), column + sums.column(i)), sums[i]});
    }
    output.store(f, cells);
  }
}

template <class T>
void multiply_in_groups(const Job<T>& job, const Matrices& left, const Matrices& right,
                        const Matrices* partial) {
  const GemmPolicy& p = job.policy;
  Call call = job.call("gemm");
  const Feed<T> a(call, job, left, p.rows, p.team_rows, is_ready(job, left), "a");
  const Feed<T> b(call, job, right, p.columns, p.team_columns, is_ready(job, right), "b");
  const Tiling tiling(call, job.problem, p);
  const Padding padding(call, job);
  const SumDestination<T> output(call, job, partial);

  call.launch_by_key(grid(job.problem.tiles(p) * p.splits * group_size(p)), [&](Frame& f) {
    Builder& k = f.builder();
    k.require_local_size(group_size(p));
    const Work work = tiling.work(f);
    const auto ring_a = a.ring(k, p.stages);
    const auto ring_b = b.ring(k, p.stages);
    const auto fetch = [&](const Val<int>& step, const Val<int>& stage, Part part) {
      const GemmIndex& first = work.first;
      a.fetch(f, a.stage(ring_a, stage), {first.batch, first.row, step * p.depth}, step < work.end, part);
      b.fetch(f, b.stage(ring_b, stage), {first.batch, first.column, step * p.depth}, step < work.end, part);
      if (part.index + 1 == part.count) commit_copies(k);
    };
    for (auto stage : k.range(0, p.stages - 1)) fetch(work.begin + stage, stage, {});

    const auto team = k.local_id<int>(0) >> 5;
    const int teams_across = p.columns / p.team_columns;
    const auto row = team / teams_across * p.team_rows, column = team % teams_across * p.team_columns;
    MatrixTile<T> sums(k, p.team_rows, p.team_columns, job.tensor_cores);
    for (int i = 0; i < sums.size(); ++i) sums[i] = job.zero();

    // The products lag one slice behind the loads, so there is work to do while those are under way.
    auto held = sums.zero_factors();
    Val<int> held_index = k.var(0);
    const auto multiply_held = [&] {
      if (job.semiring == nullptr) return sums.multiply_add(held);
      if constexpr (std::floating_point<T>) {
        padding.unless_skipped(f, held_index, [&] {
          sums.multiply_add(held, [&](const auto&... operands) { return job.step(operands...); });
        });
      }
    };

    const int slices = p.depth / sums.slice_depth();
    auto full = k.var(0, "full"), spent = k.var(p.stages - 1, "spent");
    for (auto step : k.range(work.begin, work.end)) {
      await_copies(k, p.stages - 2);
      const auto x = a.stage(ring_a, full).from(row, 0);
      const auto y = b.stage(ring_b, full).from(column, 0).transposed();
      const auto take = [&](const Val<int>& slice, std::optional<Part> part) {
        const auto next = sums.factors(x, y, slice * sums.slice_depth());
        if (part) fetch(step + (p.stages - 1), spent, *part);
        multiply_held();
        held = next;
        held_index = step * p.depth + slice * sums.slice_depth();
      };
      // A burst of asynchronous copies would hold up the teams' loads, so each slice starts a few. With two
      // stages they must start early, since the very next step waits for them.
      int parts = p.stages > 2 ? slices : (slices + 3) / 4;
      if (!matrix::has_ampere_ptx(k.target())) {
        parts = 0;
        fetch(step + (p.stages - 1), spent, {});
      }
      for (int i = 0; i < parts; ++i) take(i, Part{i, parts});
      matrix::repeat(k, slices - parts, [&](const Val<int>& i) { take(parts + i, std::nullopt); });
      spent = full;
      full = select(full == p.stages - 1, 0, full + 1);
    }
    multiply_held();
    await_copies(k);

    store_tile(f, output, work, sums, row, column);
  });
}

}  // namespace kiln::detail::product
