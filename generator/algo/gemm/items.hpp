#pragma once

#include <vector>

#include "algo/gemm/output.hpp"

// The form for CPUs: a work-item holds a tile in registers, and reads two dense panels from end to end.
namespace kiln::detail::product {

/// Copies `m` to `panels`, whose elements have the sums' type. An item copies a few columns of one panel.
template <class T>
void pack_for_items(const Job<T>& job, const Matrices& m, const Matrices& panels) {
  using Sum = SumOf<T>;
  static constexpr int stretch = 64;
  const int width = panels.panel;
  Call call = job.call("gemm_pack");
  const Source<T> source(call, m, "matrix");
  const Sink<Sum> sink(call, panels, "panels");
  const Grid items = grid(pieces(m.rows, width), pieces(panels.columns, stretch), panels.batches);
  call.launch_by_key(items, [&](Frame& f) {
    Builder& k = f.builder();
    k.require_local_size(1);
    const auto batch = k.global_id<int>(2), row = k.global_id<int>(0) * width;
    const auto begin = k.global_id<int>(1) * stretch, end = min(begin + stretch, sink.columns(f));
    for (auto l : k.range(begin, end)) {
      const auto to = sink.address(f, {batch, row, l});
      for (auto i : k.range(0, width)) {
        const auto x = source.element(f, {batch, row + i, l});
        to[i] = as<Sum>(x);
      }
    }
  });
}

/// The sums of one tile, row by row. They are computed as `Lanes`, which is `Sum` or a vector of it.
template <class Lanes, class Sum>
Private<Sum> sum_panels(Frame& f, const GemmPolicy& p, const Work& work, const Padding& padding,
                        Global<const Sum> a, Global<const Sum> b, const Sum& zero, const auto& step) {
  Builder& k = f.builder();
  constexpr int lanes = sizeof(Lanes) / sizeof(Sum);  // NOLINT(bugprone-sizeof-expression)
  const int across = p.columns / lanes, count = p.rows * across;
  std::vector<Val<Lanes>> sums;
  sums.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) sums.push_back(k.var(Val<Lanes>(zero)));

  const auto add_products = [&](int l) {
    std::vector<Val<Lanes>> ys;
    ys.reserve(static_cast<std::size_t>(across));
    for (int j = 0; j < across; ++j) ys.push_back(k.var(b.template reinterpret<Lanes>()[l * across + j]));
    auto sum = sums.begin();
    for (int i = 0; i < p.rows; ++i) {
      const auto x = k.var(Val<Lanes>(a[l * p.rows + i]));
      for (const auto& y : ys) {
        *sum = k.var(step(*sum, x, y));
        ++sum;
      }
    }
  };
  for (auto pass : k.range(work.begin, work.end)) {
    add_products(0);
    for (int l = 1; l < p.depth; ++l) padding.unless_skipped(f, pass * p.depth + l, [&] { add_products(l); });
    a += p.depth * p.rows;
    b += p.depth * p.columns;
  }

  const auto tile = k.array<Lanes>(sums.size(), "tile");
  for (std::size_t i = 0; i < sums.size(); ++i) tile[i] = sums[i];
  return tile.template reinterpret<Sum>();
}

template <class T>
void multiply_in_items(const Job<T>& job, const Matrices& left, const Matrices& right,
                       const Matrices* partial) {
  using Sum = SumOf<T>;
  const GemmPolicy& p = job.policy;
  Call call = job.call("gemm");
  const Source<Sum> a(call, left, "a"), b(call, right, "b");
  const Tiling tiling(call, job.problem, p);
  const Padding padding(call, job);
  const SumDestination<T> output(call, job, partial);

  call.launch_by_key(grid(job.problem.tiles(p) * p.splits), [&](Frame& f) {
    Builder& k = f.builder();
    k.require_local_size(1);
    const Work work = tiling.work(f);
    const auto x = a.address(f, {work.first.batch, work.first.row, work.begin * p.depth});
    const auto y = b.address(f, {work.first.batch, work.first.column, work.begin * p.depth});
    const auto tile = [&] {
      if constexpr (std::floating_point<Sum>) {
        const auto in_vectors = [&]<class Lanes>(std::type_identity<Lanes>) {
          return sum_panels<Lanes>(f, p, work, padding, x, y, job.zero(), matrix::add_product<Lanes>);
        };
        const auto suits = [&](int bytes) {
          return job.arithmetic.in_vectors && bytes <= p.vector_bytes &&
                 p.columns * int{sizeof(Sum)} % bytes == 0;
        };
        if (suits(64)) return in_vectors(std::type_identity<Vec<Sum, 64 / sizeof(Sum)>>());
        if (suits(32)) return in_vectors(std::type_identity<Vec<Sum, 32 / sizeof(Sum)>>());
        if (suits(16)) return in_vectors(std::type_identity<Vec<Sum, 16 / sizeof(Sum)>>());
      }
      return sum_panels<Sum>(f, p, work, padding, x, y, job.zero(),
                             [&](const auto&... operands) { return job.step(operands...); });
    }();
    for (auto i : k.range(0, p.rows)) {
      for (auto j : k.range(0, p.columns))
        output.store(f, {{output.place(work, i, j), tile[i * p.columns + j]}});
    }
  });
}

}  // namespace kiln::detail::product
