// The product kernel for GPUs, in which a pipeline feeds tiles of the factors to a group's teams.
#pragma once

#include <optional>

#include "algo/gemm/factor_feed.hpp"
#include "algo/gemm/tile_storer.hpp"
#include "algo/registers.hpp"

namespace kiln::detail::product {

/// A team's sums for one job, from the first product to their store.
template <class T>
void compute_tile(Frame& f, const Product<T>& product, Pipeline& pipeline, const Feed<T>& a, const Feed<T>& b,
                  const WorkTile& work, const Padding& padding, const SumDestination<T>& output) {
  Builder& k = f.builder();
  const GemmPolicy& p = product.policy;
  const int columns = team_columns(p), teams_across = p.columns / columns;
  MatrixTile<T> sums(k, p.team_rows, columns, product.tensor_cores);
  for (int i = 0; i < sums.size(); ++i) sums[i] = product.zero();
  if (product.semiring == nullptr) {
    sums.multiply_add(a, b.transposed());
  } else if constexpr (std::floating_point<T>) {
    const auto step = [&](const auto&... operands) { return product.step(operands...); };
    sums.multiply_add(a, b.transposed(), step, padding.terms_from(f, work.begin * p.depth));
  }

  const auto team = k.local_id<int>(0) >> 5;
  const TileStorer<T> storer{f,
                             output,
                             work,
                             sums,
                             team / teams_across * p.team_rows,
                             teams_across == 1 ? Val<int>(0) : team % teams_across * columns};
  if constexpr (matrix::WgmmaElement<T>) {
    if (p.form == GemmForm::pipeline && product.traits.on_tensor_cores)
      return storer.store_in_runs(output.longest_run());
  }
  if (!output.splits_runs()) return storer.store();
  const int slab = TileStorer<T>::slab_size(columns), all = group_size(p) / 32 * slab;
  const auto slabs = pipeline.reuse_stages<SumOf<T>>(static_cast<std::size_t>(all));
  slabs ? storer.store_through(*slabs + team * slab, columns) : storer.store();
}

/// In the form `groups`, each group computes one part of C. In the form `pipeline` they share the parts out.
template <class T>
void multiply_in_groups(const Product<T>& product, const Matrices& left, const Matrices& right,
                        const Matrices* partial) {
  const GemmPolicy& p = product.policy;
  const bool shares_jobs = p.form == GemmForm::pipeline;
  const int teams = group_size(p) / 32;
  const auto parts = static_cast<std::size_t>(product.problem.parts(p));
  Call call = product.call("gemm");
  call.key(p.form);
  const FactorFeed<T> a(call, product, left, p.rows, p.team_rows, "a");
  const FactorFeed<T> b(call, product, right, p.columns, team_columns(p), "b");
  const TileScheduler scheduler(call, product.problem, p);
  const Padding padding(call, product);
  const SumDestination<T> output(call, product, partial);
  Target target = call.queue().target();
  std::size_t items = parts * static_cast<std::size_t>(group_size(p));
  ValueSlot<Vec<int, 2>> counts;
  if (shares_jobs) {
    counts = call.value(Vec<int, 2>{static_cast<int>(parts), product.problem.c.batches}, "counts");
    target.compute_units *= resident_groups(p, product.traits, target, is_read_by_rows(right));
    items = Pipeline::grid_size(target, teams, parts);
  } else {
    require_local_memory(p, a.bytes() + b.bytes(), target);
  }

  call.launch_by_key(grid(items), [&](Frame& f) {
    Builder& k = f.builder();
    if (!shares_jobs) algo::require_tile_group(k, group_size(p));
    Pipeline pipeline = shares_jobs ? Pipeline(k, teams, f.value(counts)[0]) : Pipeline(k, teams);
    // Only the copy engine needs the true number, and each argument costs the host time.
    const Val<int> batches = shares_jobs ? Val<int>(f.value(counts)[1]) : Val<int>(most_matrices);
    std::optional<WorkTile> only;
    if (!shares_jobs) only.emplace(scheduler.work(f));
    const auto work_of = [&](const Val<int>& job) { return only ? *only : scheduler.work(f, job); };
    const Feed<T> from_a = a.add_to(pipeline, f, batches, [&](const Val<int>& job) {
      const WorkTile work = work_of(job);
      return TileRun{work.first.batch, work.first.row / p.rows, work.begin, work.end - work.begin};
    });
    const Feed<T> from_b = b.add_to(pipeline, f, batches, [&](const Val<int>& job) {
      const WorkTile work = work_of(job);
      return TileRun{work.first.batch, work.first.column / p.columns, work.begin, work.end - work.begin};
    });
    pipeline.run([&](const Val<int>& job) {
      compute_tile(f, product, pipeline, from_a, from_b, work_of(job), padding, output);
    });
  });
}

}  // namespace kiln::detail::product
