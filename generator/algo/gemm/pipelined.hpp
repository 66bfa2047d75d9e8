// The product kernel for Hopper, in which a pipeline feeds groups that compute one tile of C after another.
#pragma once

#include <kiln/algo/run.hpp>
#include <kiln/group/pipeline.hpp>

#include <cstdlib>

#include "algo/gemm/pipeline_policy.hpp"
#include "algo/gemm/tile_storer.hpp"

namespace kiln::detail::product {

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

/// A factor's feed, whose tiles have `width` rows of the factor. It is read along its dense side.
template <class T>
class FactorFeed {
 public:
  FactorFeed(Call& call, const Product<T>& product, const Matrices& m, int width, const char* name)
      : by_rows_(is_read_by_rows(m)),
        source_(call, by_rows_ ? m : m.transposed(), name),
        options_{by_rows_ ? width : product.policy.depth, by_rows_ ? product.policy.depth : width,
                 product.policy.stages, by_rows_ ? Direction::across : Direction::down,
                 std::same_as<T, float> && product.traits.on_tensor_cores} {
    call.key(by_rows_);
  }

  /// `run_of(job)` gives a run across the factor's own rows and columns.
  [[nodiscard]] Feed<T> add_to(Pipeline& pipeline, const Frame& f, const Val<int>& batches,
                               const auto& run_of) const {
    const Feed<T> feed =
        pipeline.feed(source_.view(f, batches), options_, [this, run_of](const Val<int>& job) {
          const TileRun run = run_of(job);
          return by_rows_ ? run : TileRun{run.matrix, run.column, run.row, run.count};
        });
    return by_rows_ ? feed : feed.transposed();
  }

 private:
  bool by_rows_;
  MatrixInput<T> source_;
  FeedOptions options_;
};

template <class T>
void multiply_in_pipeline(const Product<T>& product, const Matrices& left, const Matrices& right,
                          const Matrices* partial) {
  const GemmPolicy& p = product.policy;
  Call call = product.call("gemm");
  const FactorFeed<T> a(call, product, left, p.rows, "a"), b(call, product, right, p.columns, "b");
  const TileScheduler scheduler(call, product.problem, p);
  const SumDestination<T> output(call, product, partial);
  const auto parts = static_cast<int>(product.problem.parts(p));
  const int teams = p.rows / p.team_rows;
  const auto counts = call.value(Vec<int, 2>{parts, product.problem.c.batches}, "counts");
  Target target = call.queue().target();
  target.compute_units *= resident_groups(p, product.traits, target, is_read_by_rows(right));
  const std::size_t items = Pipeline::grid_size(target, teams, static_cast<std::size_t>(parts));

  call.launch_by_key(grid(items), [&](Frame& f) {
    Builder& k = f.builder();
    Pipeline pipeline(k, teams, f.value(counts)[0]);
    const Feed<T> from_a = a.add_to(pipeline, f, f.value(counts)[1], [&](const Val<int>& job) {
      const WorkTile work = scheduler.work(f, job);
      return TileRun{work.first.batch, work.first.row / p.rows, work.begin, work.end - work.begin};
    });
    const Feed<T> from_b = b.add_to(pipeline, f, f.value(counts)[1], [&](const Val<int>& job) {
      const WorkTile work = scheduler.work(f, job);
      return TileRun{work.first.batch, work.first.column / p.columns, work.begin, work.end - work.begin};
    });
    pipeline.run([&](const Val<int>& job) {
      const WorkTile work = scheduler.work(f, job);
      MatrixTile<T> sums(k, p.team_rows, p.columns, product.tensor_cores);
      sums.multiply_add(from_a, from_b.transposed());
      const TileStorer<T> storer{f, output, work, sums, (k.local_id<int>(0) >> 5) * p.team_rows, 0};
      product.traits.on_tensor_cores ? storer.store_in_runs(output.longest_run()) : storer.store();
    });
  });
}

}  // namespace kiln::detail::product
