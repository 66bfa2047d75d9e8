#pragma once

#include <algorithm>

#include "algo/gemm_parts.hpp"

// The form for GPUs: tiles of the factors stream through a ring of stages in local memory.
namespace kiln::detail::product {

/// Whether tiles of `width` rows can be copied 16 bytes at a time, in an order that the teams read well.
template <class T>
bool is_ready(const Job<T>& job, const Matrices& m, int width) {
  if (m.panel != 0) return true;
  return !m.conjugate && m.rows % width == 0 && m.columns % job.policy.depth == 0 &&
         (m.transposed().has_aligned_rows(copy_width<T>) ||
          (std::same_as<T, half> && m.has_aligned_rows(copy_width<T>)));
}

/// Calls `visit(row, column)` for this work-item's share of a tile, which is cut into runs of `run` elements
/// along its rows or down its columns. All sizes are powers of two.
inline void share_tile(Builder& k, int rows, int columns, bool along_rows, int run,
                       algo::FunctionRef<void(const Val<int>&, const Val<int>&)> visit) {
  const int items = static_cast<int>(k.required_local_size()[0]);
  const int runs = rows * columns / run, in_line = (along_rows ? columns : rows) / run;
  const auto id = k.local_id<int>(0);
  const auto line = id >> std::countr_zero(static_cast<unsigned>(in_line)),
             place = (id & (in_line - 1)) * run;
  const auto visit_from = [&](const Val<int>& first) {
    const auto outer = line + first / in_line, inner = place + first % in_line * run;
    along_rows ? visit(outer, inner) : visit(inner, outer);
  };
  if (runs < items) {
    k.if_(id < runs, [&] { visit_from(0); });
  } else {
    matrix::repeat(k, runs / items, [&](const Val<int>& turn) { visit_from(turn * items); });
  }
}

/// Brings tiles of one factor into local memory.
template <class T>
class Feed {
 public:
  Feed(Call& call, const Job<T>& job, const Matrices& m, int width, bool is_ready, const char* name)
      : source_(call, m, name),
        outside_(job.zero()),
        width_(width),
        depth_(job.policy.depth),
        is_ready_(is_ready),
        along_rows_(m.panel == 0 && m.column_stride == 1),
        keeps_rows_(is_ready && along_rows_ && std::same_as<T, half>),
        pitch_((keeps_rows_ ? depth_ : width) + job.arithmetic.padding()) {
    call.key(width, is_ready);
  }

  /// The elements of one stage.
  [[nodiscard]] int size() const { return pitch_ * (keeps_rows_ ? width_ : depth_); }

  [[nodiscard]] LocalMatrix<T> stage(const Local<T>& ring, const Val<int>& index) const {
    return {ring + index * size(), keeps_rows_ ? pitch_ : 1, keeps_rows_ ? 1 : pitch_};
  }

  void fetch(Frame& f, const LocalMatrix<T>& to, const GemmIndex& first) const {
    Builder& k = f.builder();
    if (is_ready_) {
      const auto from = source_.address(f, first);
      share_tile(k, width_, depth_, keeps_rows_, copy_width<T>, [&](const Val<int>& i, const Val<int>& l) {
        copy_async(k, to.from(i, l).data, from + source_.distance(f, i, l));
      });
    } else {
      share_tile(k, width_, depth_, along_rows_, 1, [&](const Val<int>& i, const Val<int>& l) {
        const auto x = source_.element(f, {first.batch, first.row + i, first.column + l}, outside_);
        *to.from(i, l).data = x;
      });
    }
  }

 private:
  Source<T> source_;
  T outside_;
  int width_;
  int depth_;
  bool is_ready_;
  bool along_rows_;
  bool keeps_rows_;
  int pitch_;
};

/// Copies `m` to `panels`, a tile for each group. Going through local memory keeps both sides' accesses
/// dense.
template <class T>
void pack_for_groups(const Job<T>& job, const Matrices& m, const Matrices& panels) {
  const int width = panels.panel, depth = job.policy.depth, items = group_size(job.policy);
  const int down = static_cast<int>(pieces(m.rows, width)), steps = panels.columns / depth;
  Call call = job.call("gemm_pack");
  const Feed<T> feed(call, job, m, width, false, "matrix");
  const Sink<T> sink(call, panels, "panels");
  const auto down_slot = call.value(down, "tiles_down"), steps_slot = call.value(steps, "steps");
  call.launch(grid(Long{items} * steps * down * panels.batches), [&](Frame& f) {
    Builder& k = f.builder();
    k.require_local_size(items);
    const auto panel = k.group_id<int>(0) / f.value(steps_slot);
    const GemmIndex first{panel / f.value(down_slot), panel % f.value(down_slot) * width,
                          k.group_id<int>(0) % f.value(steps_slot) * depth};
    const auto tile = feed.stage(aligned_local<T>(k, feed.size()), 0);
    feed.fetch(f, tile, first);
    k.barrier();
    const auto to = sink.address(f, first);
    share_tile(k, width, depth, false, copy_width<T>, [&](const Val<int>& i, const Val<int>& l) {
      *(to + sink.distance(f, i, l)).template reinterpret<matrix::Chunk>() =
          *tile.from(i, l).data.template reinterpret<matrix::Chunk>();
    });
  });
}

template <class T>
void multiply_in_groups(const Job<T>& job, const Matrices& left, const Matrices& right,
                        const Matrices* partial) {
  const GemmPolicy& p = job.policy;
  Call call = job.call("gemm");
  const Feed<T> a(call, job, left, p.rows, is_ready(job, left, p.rows), "a");
  const Feed<T> b(call, job, right, p.columns, is_ready(job, right, p.columns), "b");
  const Tiling tiling(call, job.problem, p);
  const Output<T> output(call, job, partial);

  call.launch(grid(job.problem.tiles(p) * p.splits * group_size(p)), [&](Frame& f) {
    Builder& k = f.builder();
    k.require_local_size(group_size(p));
    const Work work = tiling.work(f);
    const auto ring_a = aligned_local<T>(k, a.size() * p.stages);
    const auto ring_b = aligned_local<T>(k, b.size() * p.stages);
    const auto fetch = [&](const Val<int>& step, const Val<int>& stage) {
      k.if_(step < work.end, [&] {
        a.fetch(f, a.stage(ring_a, stage), {work.first.batch, work.first.row, step * p.depth});
        b.fetch(f, b.stage(ring_b, stage), {work.first.batch, work.first.column, step * p.depth});
      });
      commit_copies(k);
    };
    for (auto stage : k.range(0, p.stages - 1)) fetch(work.begin + stage, stage);

    const auto team = k.local_id<int>(0) >> 5;
    const int teams_across = p.columns / p.team_columns;
    const auto row = team / teams_across * p.team_rows, column = team % teams_across * p.team_columns;
    MatrixTile<T> sums(k, p.team_rows, p.team_columns, job.tensor_cores);
    for (int i = 0; i < sums.size(); ++i) sums[i] = job.zero();

    auto full = k.var(0, "full"), spent = k.var(p.stages - 1, "spent");
    for (auto step : k.range(work.begin, work.end)) {
      await_copies(k, p.stages - 2);
      fetch(step + (p.stages - 1), spent);
      const auto x = a.stage(ring_a, full).from(row, 0);
      const auto y = b.stage(ring_b, full).from(column, 0).transposed();
      if (job.semiring == nullptr) {
        sums.multiply_add(x, y, p.depth);
      } else if constexpr (std::floating_point<T>) {
        sums.multiply_add(x, y, p.depth, [&](const auto&... operands) { return job.step(operands...); });
      }
      spent = full;
      full = select(full == p.stages - 1, 0, full + 1);
    }

    for (int i = 0; i < sums.size(); i += 2) {
      output.store(f, work, row + sums.row(i), column + sums.column(i), sums[i], sums[i + 1]);
    }
  });
}

}  // namespace kiln::detail::product
