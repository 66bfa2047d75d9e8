// The FFT's kernel for CPUs.
#pragma once

#include "algo/fft/line.hpp"

namespace kiln::detail::fft {

/// One work-item takes a line in each lane, and goes back and forth between two buffers.
template <class T>
void record_simd_kernel(Frame& frame, const BoundPass<T>& pass) {
  constexpr std::size_t width = simd_bytes / sizeof(T);
  using V = Vec<T, width>;
  Builder& k = frame.builder();
  k.require_local_size(1);
  const int n = pass.shape.length;
  const auto buffers = k.local<V>(4 * static_cast<std::size_t>(n), "buffers");
  const auto point = [&](std::size_t stage, const Val<int>& j) {
    return buffers + 2 * (j + (stage % 2 == 0 ? 0 : n));
  };
  const auto get = [](const Local<V>& at) -> SplitComplex<V> { return {at[0], at[1]}; };
  const auto put = [](const Local<V>& at, const SplitComplex<V>& z) {
    at[0] = z.re;
    at[1] = z.im;
  };

  std::vector<Line<T>> lines;
  lines.reserve(width);
  for (std::size_t lane = 0; lane < width; ++lane)
    lines.emplace_back(frame, pass, min(k.group_id(0) * width + lane, frame.value(pass.line_count) - 1));

  const auto of_lanes = [&](FunctionRef<SplitComplex<T>(const Line<T>&)> of) {
    const auto x = tabulate(width, [&](std::size_t lane) { return of(lines[lane]); });
    return [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
      return SplitComplex<V>{Val<V>(x[Lane].re...), Val<V>(x[Lane].im...)};
    }(std::make_index_sequence<width>());
  };

  for (auto j : k.range(0, n)) {
    put(point(0, j), of_lanes([&](const Line<T>& line) {
          return pass.shape.span == 1 ? line.load(j) : line.load(j) * line.twiddle(j);
        }));
  }

  const std::size_t stages = pass.table.layout.stages.size();
  for (std::size_t s = 0; s < stages; ++s) {
    const Stage& stage = pass.table.layout.stages[s];
    const int count = n / stage.radix;
    for (auto b : k.range(0, count)) {
      const auto from = point(s, b), to = point(s + 1, first_result(stage, b));
      const auto x = tabulate(stage.radix, [&](int q) { return get(from + 2 * count * q); });
      const auto y = pass.butterfly(frame, s, b, x);
      for (int q = 0; q < stage.radix; ++q) put(to + 2 * q * stage.span, y[static_cast<std::size_t>(q)]);
    }
    if (!pass.filters_after(s)) continue;
    for (auto j : k.range(0, n)) {
      // A filter is a product with a factor.
      const auto factors = of_lanes([&](const Line<T>& line) { return line.filter(j, {T{1}, T{0}}); });
      put(point(s + 1, j), get(point(s + 1, j)).conjugate() * factors);
    }
  }

  // Lanes past the end repeat the last line, and store the same numbers again.
  for (auto j : k.range(0, pass.shape.results())) {
    const SplitComplex<V> z = get(point(stages, j));
    for (std::size_t lane = 0; lane < width; ++lane)
      lines[lane].store(j, {z.re[static_cast<int>(lane)], z.im[static_cast<int>(lane)]});
  }
}

}  // namespace kiln::detail::fft
