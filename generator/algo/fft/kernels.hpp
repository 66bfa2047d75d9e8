// The FFT's kernels for GPUs and for CPUs, which both run Stockham's algorithm.
#pragma once

#include "algo/fft/callbacks.hpp"
#include "algo/fft/tables.hpp"
#include "algo/registers.hpp"

namespace kiln::detail::fft {

/// One kernel's share of an axis. An axis of several passes is Stockham's algorithm again, in global memory
/// and with a whole line for a butterfly.
struct PassShape {
  int axis = 1;    ///< The length of the whole axis.
  int stride = 1;  ///< Between the axis's elements.
  int length = 1;  ///< Of this pass's lines.
  int span = 1;    ///< The product of the earlier passes' lengths.

  [[nodiscard]] bool loads_across() const { return stride > 1 || length < axis; }
  [[nodiscard]] bool stores_across() const { return stride > 1 || span > 1; }
};

/// A pass whose arguments are bound to a call.
template <class T>
struct BoundPass {
  using Table = ArraySlot<std::complex<T>>;

  PassShape shape;
  KernelLayout layout;
  ValueSlot<std::size_t> line_count;
  typename LoadCallback<T>::Function load;
  typename StoreCallback<T>::Function store;
  typename MapCallback<T>::Function filter;  ///< Only in a convolution, whose result is left conjugated.
  std::vector<Table> twiddles;               ///< For each stage whose span is not 1.
  Table roots;                               ///< If the pass's span is not 1.

  [[nodiscard]] bool filters_after(std::size_t stage) const {
    return filter && 2 * (stage + 1) == layout.stages.size();
  }

  /// Butterfly `b` of a stage. It takes the points b + q n / radix.
  template <class V>
  Points<V> butterfly(Frame& frame, std::size_t stage, const Val<int>& b, const Points<V>& x) const {
    const int span = layout.stages[stage].span;
    if (span == 1) return dft(x);
    const auto w = frame.read(twiddles[stage]).data() + cast<unsigned>(b) % static_cast<unsigned>(span);
    return dft(twiddled<V, T>(x, [&](int bit) { return parts_of<T>(w[bit * span]); }));
  }
};

/// Where butterfly `b` puts its first result. The others follow at steps of the span.
inline Val<int> first_result(const Stage& stage, const Val<int>& b) {
  const Val<unsigned> u = cast<unsigned>(b);
  const auto span = static_cast<unsigned>(stage.span);
  return cast<int>(u / span * (span * static_cast<unsigned>(stage.radix)) + u % span);
}

/// One line of a pass. An `id` past the end is clamped to the last line, so that only stores need a test.
template <class T>
class Line {
 public:
  Line(Frame& frame, const BoundPass<T>& pass, const Val<std::size_t>& id)
      : frame_(frame),
        pass_(pass),
        id_(named("line", min(id, frame.value(pass.line_count) - 1))),
        outer_(id_ / wide(pass.shape.stride) / wide(parts())),
        part_(cast<int>(id_ / wide(pass.shape.stride) % wide(parts()))),
        inner_(cast<int>(id_ % wide(pass.shape.stride))),
        first_result_(first_result({pass.shape.length, pass.shape.span}, part_)) {}

  [[nodiscard]] SplitComplex<T> load(const Val<int>& j) const {
    return pass_.load(frame_, at(part_ + j * parts()));
  }
  void store(const Val<int>& j, const SplitComplex<T>& z) const {
    pass_.store(frame_, at(first_result_ + j * pass_.shape.span), z);
  }
  [[nodiscard]] SplitComplex<T> filter(const Val<int>& j, const SplitComplex<T>& z) const {
    return pass_.filter(frame_, at(j), z).conjugate();
  }
  /// What point `j` must be multiplied by in any pass but the first.
  [[nodiscard]] SplitComplex<T> twiddle(const Val<int>& j) const {
    const auto roots = frame_.read(pass_.roots);
    const Val<int> exponent = part_ % pass_.shape.span * j;
    return parts_of<T>(roots[exponent & (fine_roots - 1)]) *
           parts_of<T>(roots[fine_roots + exponent / fine_roots]);
  }

 private:
  static std::size_t wide(int n) { return static_cast<std::size_t>(n); }
  [[nodiscard]] int parts() const { return pass_.shape.axis / pass_.shape.length; }
  [[nodiscard]] AxisIndex at(const Val<int>& j) const { return {outer_, j, inner_, pass_.shape.stride}; }

  Frame& frame_;
  const BoundPass<T>& pass_;
  Val<std::size_t> id_;
  Val<std::size_t> outer_;
  Val<int> part_;
  Val<int> inner_;
  Val<int> first_result_;
};

/// The form for GPUs. Work-items hold butterflies in registers, and swap points through local memory.
template <class T>
class GroupKernel {
 public:
  static void record(Frame& frame, const BoundPass<T>& pass) {
    algo::require_tile_group(frame.builder(), pass.layout.items * pass.layout.lines);
    const GroupKernel kernel(frame, pass);
    // Neighbouring work-items take neighbouring addresses, so their roles may change at the first exchange.
    const Role first = kernel.role(pass.shape.loads_across());
    kernel.run(0, first, kernel.load(first), false);
  }

 private:
  using Complex = std::complex<T>;
  using Butterflies = std::vector<Points<T>>;  // One for each round.

  /// Which line a work-item works on, and which of that line's work-items it is.
  struct Role {
    Val<int> rank;
    Val<bool> is_live;
    Local<Complex> tile;
    Line<T> line;
  };

  GroupKernel(Frame& frame, const BoundPass<T>& pass)
      : frame_(frame),
        k_(frame.builder()),
        pass_(pass),
        layout_(pass.layout),
        tiles_(k_.local<Complex>(
            static_cast<std::size_t>(layout_.lines) * static_cast<std::size_t>(layout_.pitch), "tiles")) {}

  [[nodiscard]] Role role(bool is_across) const {
    const auto item = k_.local_id<unsigned>(0);
    const auto lines = static_cast<unsigned>(layout_.lines), items = static_cast<unsigned>(layout_.items);
    const Val<unsigned> row = is_across ? item % lines : item / items % lines;
    const Val<std::size_t> id = k_.group_id(0) * lines + row;
    return {named("rank", cast<int>(is_across ? item / lines % items : item % items)),
            id < frame_.value(pass_.line_count),
            tiles_ + cast<int>(row) * layout_.pitch,
            {frame_, pass_, id}};
  }

  [[nodiscard]] int count(const Stage& stage) const { return pass_.shape.length / stage.radix; }

  /// Calls `body(round, b, exists)` for this work-item's butterflies. One past the end repeats the last.
  void for_rounds(const Stage& stage, const Role& role,
                  FunctionRef<void(std::size_t, const Val<int>&, const Val<bool>&)> body) const {
    std::size_t round = 0;
    for (int first = 0; first < count(stage); first += layout_.items) {
      const Val<int> b = role.rank + first;
      if (first + layout_.items <= count(stage))
        body(round++, b, true);
      else
        body(round++, min(b, count(stage) - 1), b < count(stage));
    }
  }

  /// Only powers of two are padded. There a base and an offset share no bits, and can be padded apart.
  template <class Index>
  [[nodiscard]] Index padded(const Index& i) const {
    if (layout_.period == 0) return i;
    return i + (i >> std::countr_zero(static_cast<unsigned>(layout_.period)));
  }

  [[nodiscard]] Butterflies load(const Role& role) const {
    const Stage& stage = layout_.stages.front();
    Butterflies loaded;
    for_rounds(stage, role, [&](std::size_t, const Val<int>& b, const Val<bool>&) {
      loaded.push_back(tabulate(stage.radix, [&](int q) -> SplitComplex<T> {
        const SplitComplex<T> z = role.line.load(b + q * count(stage));
        return {k_.var(z.re, "re"), k_.var(z.im, "im")};
      }));
    });
    if (pass_.shape.span == 1) return loaded;
    Butterflies turned;
    for_rounds(stage, role, [&](std::size_t round, const Val<int>& b, const Val<bool>&) {
      const SplitComplex<T> common = role.line.twiddle(b);
      turned.push_back(twiddled<T, T>(
          tabulate(stage.radix, [&](int q) { return loaded[round][static_cast<std::size_t>(q)] * common; }),
          [&](int bit) { return role.line.twiddle(count(stage) << bit); }));
    });
    return turned;
  }

  /// Stage `s` and all that follows it.
  void run(std::size_t s, const Role& role, const Butterflies& x, bool has_swapped) const {
    const Stage& stage = layout_.stages[s];
    Butterflies y;
    for_rounds(stage, role, [&](std::size_t round, const Val<int>& b, const Val<bool>&) {
      const Points<T> z = pass_.butterfly(frame_, s, b, x[round]);
      y.push_back(tabulate(stage.radix, [&](int q) {
        const SplitComplex<T>& point = z[static_cast<std::size_t>(q)];
        return pass_.filters_after(s) ? role.line.filter(b + q * count(stage), point) : point;
      }));
    });
    // The way back starts with the same radix, so its points are already in the right registers.
    if (pass_.filters_after(s)) return run(s + 1, role, y, has_swapped);

    const bool is_last = s + 1 == layout_.stages.size();
    // Everyone must have read what is about to be overwritten: the tile, or the input if there was no swap.
    if (is_last != has_swapped) k_.barrier();
    for_rounds(stage, role, [&](std::size_t round, const Val<int>& b, const Val<bool>& exists) {
      k_.if_(is_last ? exists && role.is_live : exists, [&] {
        const Val<int> first = is_last ? b : padded(first_result(stage, b));
        for (int q = 0; q < stage.radix; ++q) {
          const SplitComplex<T>& z = y[round][static_cast<std::size_t>(q)];
          if (is_last)
            role.line.store(first + q * stage.span, z);
          else
            role.tile[first + padded(q * stage.span)] = Val<Complex>(z.re, z.im);
        }
      });
    });
    if (is_last) return;
    k_.barrier();
    const Role next = has_swapped ? role : this->role(pass_.shape.stores_across());
    run(s + 1, next, read_tile(layout_.stages[s + 1], next), true);
  }

  [[nodiscard]] Butterflies read_tile(const Stage& stage, const Role& role) const {
    Butterflies x;
    for_rounds(stage, role, [&](std::size_t, const Val<int>& b, const Val<bool>&) {
      const auto first = role.tile + padded(b);
      x.push_back(
          tabulate(stage.radix, [&](int q) { return parts_of<T>(k_.var(first[padded(q * count(stage))])); }));
    });
    return x;
  }

  Frame& frame_;
  Builder& k_;
  const BoundPass<T>& pass_;
  const KernelLayout& layout_;
  Local<Complex> tiles_;
};

/// The form for CPUs. One work-item takes a line in each lane, and goes back and forth between two buffers.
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
    lines.emplace_back(frame, pass, k.group_id(0) * width + lane);

  for (auto j : k.range(0, n)) {
    const auto x = tabulate(width, [&](std::size_t lane) {
      return pass.shape.span == 1 ? lines[lane].load(j) : lines[lane].load(j) * lines[lane].twiddle(j);
    });
    [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
      put(point(0, j), {Val<V>(x[Lane].re...), Val<V>(x[Lane].im...)});
    }(std::make_index_sequence<width>());
  }

  const std::size_t stages = pass.layout.stages.size();
  for (std::size_t s = 0; s < stages; ++s) {
    const Stage& stage = pass.layout.stages[s];
    const int count = n / stage.radix;
    for (auto b : k.range(0, count)) {
      const auto from = point(s, b), to = point(s + 1, first_result(stage, b));
      const auto x = tabulate(stage.radix, [&](int q) { return get(from + 2 * count * q); });
      const auto y = pass.butterfly(frame, s, b, x);
      for (int q = 0; q < stage.radix; ++q) put(to + 2 * q * stage.span, y[static_cast<std::size_t>(q)]);
    }
    if (!pass.filters_after(s)) continue;
    for (auto j : k.range(0, n)) {
      // A filter is a product with a factor that all lines share.
      put(point(s + 1, j), get(point(s + 1, j)).conjugate() * lines[0].filter(j, {T{1}, T{0}}));
    }
  }

  // Lanes past the end repeat the last line, and store the same numbers again.
  for (auto j : k.range(0, n)) {
    const SplitComplex<V> z = get(point(stages, j));
    for (std::size_t lane = 0; lane < width; ++lane)
      lines[lane].store(j, {z.re[static_cast<int>(lane)], z.im[static_cast<int>(lane)]});
  }
}

}  // namespace kiln::detail::fft
