// Copies factors to the layouts that the forms `groups` and `pipeline` read fastest.
#pragma once

#include <kiln/algo/run.hpp>

#include <cstdlib>

#include "algo/gemm/factor_feed.hpp"
#include "algo/gemm/output.hpp"

namespace kiln::detail::product {

/// Copies `m` to `panels`, a tile for each group. Going through local memory keeps both sides' accesses
/// dense.
template <class T>
void pack_for_groups(const Product<T>& product, const Matrices& m, const Matrices& panels) {
  const int width = panels.panel, depth = product.policy.depth, items = group_size(product.policy);
  const int down = divide_up(m.rows, width), steps = panels.columns / depth;
  Call call = product.call("gemm_pack");
  const FactorFeed<T> source(call, product, m, width, 0, "matrix");
  const MatrixOutput<T> sink(call, panels, "panels");
  const auto down_slot = call.value(static_cast<unsigned>(down), "tiles_down"),
             steps_slot = call.value(static_cast<unsigned>(steps), "steps");
  require_local_memory(product.policy, source.bytes(), call.queue().target());
  call.launch_by_key(grid(Long{items} * steps * down * panels.batches), [&](Frame& f) {
    Builder& k = f.builder();
    Pipeline pipeline(k, items / 32);
    const auto group = k.group_id<unsigned>(0), panel = group / f.value(steps_slot);
    const TileRun run{cast<int>(panel / f.value(down_slot)), cast<int>(panel % f.value(down_slot)),
                      cast<int>(group % f.value(steps_slot))};
    const Feed<T> feed =
        source.add_to(pipeline, f, most_matrices, [&](const Val<int>& /*job*/) { return run; });
    pipeline.run([&](const Val<int>& /*job*/) {
      const Stage<T> tile = feed.next();
      const auto to = sink.address(f, {run.matrix, run.row * width, run.column * depth});
      const int size = width * depth, stride = items * copy_width<T>;
      matrix::repeat(k, divide_up(size, stride), [&](const Val<int>& turn) {
        const auto i = k.local_id<unsigned>(0) * copy_width<T> + cast<unsigned>(turn * stride);
        k.if_(size % stride == 0 || i < static_cast<unsigned>(size), [&] {
          const auto column = cast<int>(i / static_cast<unsigned>(width));
          *(to + i).template reinterpret<matrix::Chunk>() = *tile.matrix()
                                                                 .from(cast<int>(i) - column * width, column)
                                                                 .data.template reinterpret<matrix::Chunk>();
        });
      });
    });
  });
}

/// Copies `m` to `copy`, whose lines are aligned and padded to 32 bytes. A work-item writes 16 of them, or a
/// whole sector of 32 if it transposes.
template <class T>
void pack_for_pipeline(const Product<T>& product, const Matrices& m, const Matrices& copy) {
  const bool by_rows = copy.column_stride == 1;
  const Matrices from = by_rows ? m : m.transposed(), to = by_rows ? copy : copy.transposed();
  constexpr int width = copy_width<T>;
  // Neighbouring work-items read neighbouring elements.
  const bool transposes = std::abs(from.row_stride) < std::abs(from.column_stride);
  const int length = transposes ? 2 * width : width, runs = divide_up(from.columns, length);
  Call call(product.problem.queue(), "gemm_align");
  const MatrixInput<T> source(call, from, "matrix");
  const MatrixOutput<T> sink(call, to, "copy");
  const Vec<int, 2> counts{transposes ? from.rows : runs, transposes ? runs : from.rows};
  const auto counts_slot = call.value(counts, "counts");
  const bool in_chunks = !transposes && from.has_whole_runs(width);
  call.key(transposes, in_chunks);
  const auto move = [&](Frame& f, const Val<std::size_t>& index) {
    const auto fastest = f.value(counts_slot)[0], slower = f.value(counts_slot)[1];
    const auto line = f.builder().var(cast<Long>(index) / fastest, "line"), batch = line / slower;
    const auto i = cast<int>(cast<Long>(index) - line * fastest), j = cast<int>(line - batch * slower);
    const GemmIndex at{cast<int>(batch), transposes ? i : j, (transposes ? j : i) * length};
    const auto first = source.address(f, at);
    if (in_chunks) {
      *sink.address(f, at).template reinterpret<matrix::Chunk>() =
          *first.template reinterpret<matrix::Chunk>();
      return;
    }
    const auto elements = algo::tabulate(length, [&](int e) {
      return f.builder().var(
          select(e < source.columns(f) - at.column, *source.moved(f, first, 0, e), Val<T>(T{})));
    });
    for (auto run = elements.begin(); run != elements.end(); run += width)
      store_run(sink.address(f, at) + (run - elements.begin()), std::vector(run, run + width));
  };
  algo::for_each_index(call, static_cast<std::size_t>(Long{from.rows} * runs * copy.batches), move);
}

}  // namespace kiln::detail::product
