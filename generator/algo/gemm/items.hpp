// The product kernel for CPUs, in which a work-item holds a tile in registers and reads two packed panels.
#pragma once

#include "algo/gemm/output.hpp"

namespace kiln::detail::product {

/// Copies `m` to `panels`, whose elements have the sums' type. An item copies a few columns of one panel.
template <class T>
void pack_for_items(const Product<T>& product, const Matrices& m, const Matrices& panels) {
  using Sum = SumOf<T>;
  static constexpr int chunk = 64;
  const int width = panels.panel;
  Call call = product.call("gemm_pack");
  const MatrixInput<T> source(call, m, "matrix");
  const MatrixOutput<Sum> sink(call, panels, "panels");
  const Grid items = grid(divide_up(m.rows, width), divide_up(panels.columns, chunk), panels.batches);
  call.launch_by_key(items, [&](Frame& f) {
    Builder& k = f.builder();
    k.require_local_size(1);
    const auto batch = k.global_id<int>(2), row = k.global_id<int>(0) * width;
    const auto begin = k.global_id<int>(1) * chunk, end = min(begin + chunk, sink.columns(f));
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
Private<Sum> sum_panels(Frame& f, const GemmPolicy& p, const WorkTile& work, const Padding& padding,
                        Global<const Sum> a, Global<const Sum> b, const Sum& zero, const auto& step) {
  Builder& k = f.builder();
  constexpr int lanes = sizeof(Lanes) / sizeof(Sum);  // NOLINT(bugprone-sizeof-expression)
  const int across = p.columns / lanes, count = p.rows * across;
  auto sums = algo::tabulate(count, [&](int /*i*/) { return k.var(Val<Lanes>(zero)); });

  const auto add_products = [&](int l) {
    const auto ys =
        algo::tabulate(across, [&](int j) { return k.var(b.template reinterpret<Lanes>()[l * across + j]); });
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
void multiply_in_items(const Product<T>& product, const Matrices& left, const Matrices& right,
                       const Matrices* partial) {
  using Sum = SumOf<T>;
  const GemmPolicy& p = product.policy;
  Call call = product.call("gemm");
  const MatrixInput<Sum> a(call, left, "a"), b(call, right, "b");
  const TileScheduler scheduler(call, product.problem, p);
  const Padding padding(call, product);
  const SumDestination<T> output(call, product, partial);

  call.launch_by_key(grid(product.problem.parts(p)), [&](Frame& f) {
    Builder& k = f.builder();
    k.require_local_size(1);
    const WorkTile work = scheduler.work(f);
    const auto x = a.address(f, {work.first.batch, work.first.row, work.begin * p.depth});
    const auto y = b.address(f, {work.first.batch, work.first.column, work.begin * p.depth});
    const auto tile = [&] {
      if constexpr (Number<Sum>) {
        const auto in_vectors = [&]<class Lanes>(std::type_identity<Lanes>) {
          return sum_panels<Lanes>(f, p, work, padding, x, y, product.zero(), add_product<Lanes>);
        };
        const auto suits = [&](int bytes) {
          return product.traits.in_vectors && bytes <= p.vector_bytes &&
                 p.columns * int{sizeof(Sum)} % bytes == 0;
        };
        if (suits(64)) return in_vectors(std::type_identity<Vec<Sum, 64 / sizeof(Sum)>>());
        if (suits(32)) return in_vectors(std::type_identity<Vec<Sum, 32 / sizeof(Sum)>>());
        if (suits(16)) return in_vectors(std::type_identity<Vec<Sum, 16 / sizeof(Sum)>>());
      }
      return sum_panels<Sum>(f, p, work, padding, x, y, product.zero(),
                             [&](const auto&... operands) { return product.step(operands...); });
    }();
    for (auto i : k.range(0, p.rows)) {
      for (auto j : k.range(0, p.columns)) output.store(f, work, {i, j, {{tile[i * p.columns + j]}}});
    }
  });
}

}  // namespace kiln::detail::product
