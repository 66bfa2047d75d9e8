// The FFT's kernel for GPUs.
#pragma once

#include "algo/fft/line.hpp"
#include "algo/registers.hpp"

namespace kiln::detail::fft {

/// Work-items hold butterflies in registers, and swap points through local memory.
template <class T>
class GroupKernel {
 public:
  static void record(Frame& frame, const BoundPass<T>& pass, const KernelLayout& layout) {
    algo::require_tile_group(frame.builder(), layout.items * layout.lines);
    const GroupKernel kernel(frame, pass, layout);
    if (layout.copies_in) {
      kernel.copy_in();
      const std::size_t first = layout.pairs != 0 ? 1 : 0;
      if (first == 1) kernel.run_wide_stage();
      if (first < layout.stages.size()) kernel.run_from_tile(first);
    } else {
      const Role first = kernel.role(layout.stages.front().is_across);
      kernel.run(0, first, kernel.load(first), false);
    }
    if (layout.copies_out) pass.shape.unpacks ? kernel.unpack() : kernel.copy_out();
  }

 private:
  using Complex = std::complex<T>;
  using Butterflies = std::vector<Points<T>>;  // One for each round.

  /// One of the group's lines.
  struct Row {
    Val<bool> is_live;
    Local<Complex> tile;
    Line<T> line;
  };

  /// Which line a work-item works on, and which of that line's work-items it is.
  struct Role : Row {
    Val<int> rank;
  };

  GroupKernel(Frame& frame, const BoundPass<T>& pass, const KernelLayout& layout)
      : frame_(frame),
        k_(frame.builder()),
        pass_(pass),
        layout_(layout),
        tiles_(k_.local<Complex>(
            static_cast<std::size_t>(layout_.lines) * static_cast<std::size_t>(layout_.pitch), "tiles")) {}

  /// Where lines are paired: the transform and the part of the pair that `row` belongs to.
  [[nodiscard]] std::pair<Val<std::size_t>, Val<int>> pair_of(const Val<unsigned>& row) const {
    const auto half = static_cast<unsigned>(layout_.lines / 2);
    const Val<std::size_t> pair = k_.group_id(0) * half + row % half;
    const auto pairs = static_cast<std::size_t>(pass_.shape.parts() / 2) + 1;
    return {pair / pairs, cast<int>(pair % pairs)};
  }

  [[nodiscard]] Row row_at(const Val<unsigned>& row) const {
    const auto lines = static_cast<unsigned>(layout_.lines);
    const Local<Complex> tile = tiles_ + cast<int>(row) * layout_.pitch;
    const Val<std::size_t> count = frame_.value(pass_.line_count), first = k_.group_id(0) * lines;
    if (!pass_.shape.pairs_lines()) {
      const auto last = cast<unsigned>(min(count - 1 - first, std::size_t{lines} - 1));
      return {row <= last, tile, {frame_, pass_, first + min(row, last)}};
    }
    const int parts = pass_.shape.parts();
    const auto [transform, part] = pair_of(row);
    const Val<std::size_t> id = transform * static_cast<std::size_t>(parts) +
                                cast<std::size_t>(select(row < lines / 2 || part == 0, part, parts - part));
    return {id < count, tile, {frame_, pass_, min(id, count - 1)}};
  }

  /// Neighbouring work-items take neighbouring addresses: those of a line, or if `is_across`, of several.
  [[nodiscard]] Role role(bool is_across) const {
    const auto item = k_.local_id<unsigned>(0);
    const auto lines = static_cast<unsigned>(layout_.lines), items = static_cast<unsigned>(layout_.items);
    return {row_at(is_across ? item % lines : item / items % lines),
            named("rank", cast<int>(is_across ? item / lines % items : item % items))};
  }

  /// Shares out the first `length` points of the first `lines`, as they lie in memory, and calls
  /// `body(row, j, exists)` for each. One past the end repeats the last.
  void for_points(int lines, int length, bool is_across,
                  FunctionRef<void(const Val<unsigned>&, const Val<int>&, const Val<bool>&)> body) const {
    const auto group = static_cast<unsigned>(layout_.lines * layout_.items);
    const auto count = static_cast<unsigned>(lines * length);
    const auto inner = static_cast<unsigned>(is_across ? lines : length);
    for (unsigned first = 0; first < count; first += group) {
      const Val<unsigned> item = k_.local_id<unsigned>(0), place = item + first;
      const bool is_whole = first + group <= count;
      const Val<unsigned> clamped = is_whole ? place : min(place, count - 1);
      const Val<unsigned> slow = clamped / inner, fast = group % inner == 0 ? item % inner : clamped % inner;
      body(is_across ? fast : slow, cast<int>(is_across ? slow : fast),
           is_whole ? Val<bool>(true) : place < count);
    }
  }

  void copy_in() const {
    const PassShape& shape = pass_.shape;
    Points<T> loaded;
    for_points(layout_.lines, shape.length, shape.loads_across(),
               [&](const auto& row, const auto& j, const auto&) {
                 const Line<T> line = row_at(row).line;
                 const SplitComplex<T> z = shape.span == 1 ? line.load(j) : line.load(j) * line.twiddle(j);
                 loaded.push_back({k_.var(z.re, "re"), k_.var(z.im, "im")});
               });
    auto z = loaded.begin();
    for_points(layout_.lines, shape.length, shape.loads_across(),
               [&](const auto& row, const auto& j, const auto& exists) {
                 k_.if_(exists, [&] {
                   tiles_[cast<int>(row) * layout_.pitch + layout_.padded(j)] = Val<Complex>(z->re, z->im);
                 });
                 ++z;
               });
    k_.barrier();
  }

  void copy_out() const {
    const PassShape& shape = pass_.shape;
    for_points(layout_.lines, shape.results(), shape.stores_across(),
               [&](const auto& number, const auto& j, const auto& exists) {
                 const Row row = row_at(number);
                 k_.if_(exists && row.is_live,
                        [&] { row.line.store(j, parts_of<T>(k_.var(row.tile[layout_.padded(j)]))); });
               });
  }

  /// Stores a real line's spectrum. Its results k and h - k both come from those two points of the tiles.
  void unpack() const {
    const PassShape& shape = pass_.shape;
    const bool is_paired = shape.pairs_lines();
    const int lines = is_paired ? layout_.lines / 2 : layout_.lines, n = shape.length, h = shape.axis;
    for_points(lines, is_paired ? n : n / 2 + 1, is_paired,
               [&](const auto& number, const auto& j, const auto& exists) {
                 const Row row = row_at(number);
                 const Val<int> part = is_paired ? pair_of(number).second : Val<int>(0),
                                index = part + j * shape.parts();
                 // A line that is its own mirror image holds each pair twice.
                 const auto is_repeated = 2 * index > h && (part == 0 || 2 * part == shape.parts());
                 k_.if_(exists && row.is_live && !is_repeated, [&] {
                   const Local<Complex> other = row.tile + (is_paired ? lines * layout_.pitch : 0);
                   const Val<int> mirror = select(part != 0, n - 1 - j, select(j == 0, 0, n - j));
                   const auto [low, high] =
                       unpacked(parts_of<T>(k_.var(row.tile[layout_.padded(j)])),
                                parts_of<T>(k_.var(other[layout_.padded(mirror)])),
                                root_of(pass_.factors(frame_, pass_.table.real_roots), index, h));
                   row.line.store_on_axis(index, {low.re * T{0.5}, low.im * T{0.5}});
                   k_.if_(2 * index != h,
                          [&] { row.line.store_on_axis(h - index, {high.re * T{0.5}, high.im * T{0.5}}); });
                 });
               });
  }

  /// The first stage, if its prime is too large for registers. As in `odd_dft`, results k and p - k share
  /// their sums over cosines and sines. The work-items of a subgroup mostly read the same roots.
  void run_wide_stage() const {
    const int prime = layout_.stages.front().radix, count = pass_.shape.length / prime, pairs = layout_.pairs;
    const Role role = this->role(true);
    const auto number = [&](const Val<int>& share) {
      return cast<int>(cast<unsigned>(share) / static_cast<unsigned>(count));
    };
    Butterflies cosines, sines;
    for_rounds(count * layout_.shares, role, [&](std::size_t, const Val<int>& share, const Val<bool>&) {
      const auto points = role.tile + (share - number(share) * count);
      const auto variables = [&](const SplitComplex<T>& z) {
        return tabulate(pairs,
                        [&](int) -> SplitComplex<T> { return {k_.var(z.re, "re"), k_.var(z.im, "im")}; });
      };
      Points<T>& even = cosines.emplace_back(variables(parts_of<T>(k_.var(*points))));
      Points<T>& odd = sines.emplace_back(variables({T{0}, T{0}}));
      constexpr int at_once = 16 / sizeof(Complex);
      const auto roots =
          (pass_.factors(frame_, 0) + number(share) * pairs).template reinterpret<Vec<T, 2 * at_once>>();
      for (auto j : k_.range(1, prime / 2 + 1).unroll(8)) {
        const auto low = parts_of<T>(k_.var(points[j * count])),
                   high = parts_of<T>(k_.var(points[(prime - j) * count]));
        const SplitComplex<T> sum = low + high, difference = low - high;
        for (int first = 0; first < pairs; first += at_once) {
          const auto w = k_.var(roots[(j - 1) * (layout_.shares * pairs / at_once) + first / at_once], "w");
          for (int i = 0; i < at_once; ++i) {
            const auto add = [&](Points<T>& sums, const SplitComplex<T>& z, const Val<T>& weight) {
              SplitComplex<T>& total = sums[static_cast<std::size_t>(first) + static_cast<std::size_t>(i)];
              total.re += z.re * weight;
              if (!pass_.shape.loads_real()) total.im += z.im * weight;
            };
            add(even, sum, w[2 * i]);
            add(odd, difference, w[2 * i + 1]);
          }
        }
      }
    });
    k_.barrier();
    for_rounds(
        count * layout_.shares, role, [&](std::size_t round, const Val<int>& share, const Val<bool>& exists) {
          const auto results = role.tile + (share - number(share) * count) * prime;
          for (std::size_t i = 0; i < cosines[round].size(); ++i) {
            const Val<int> index = number(share) * pairs + static_cast<int>(i);
            const SplitComplex<T>&even = cosines[round][i], &odd = sines[round][i];
            k_.if_(exists && index <= prime / 2, [&] {
              results[index] = Val<Complex>(even.re - odd.im, even.im + odd.re);
              k_.if_(index != 0,
                     [&] { results[prime - index] = Val<Complex>(even.re + odd.im, even.im - odd.re); });
            });
          }
        });
    k_.barrier();
  }

  [[nodiscard]] int count(const Stage& stage) const { return pass_.shape.length / stage.radix; }

  /// Calls `body(round, b, exists)` for this work-item's butterflies. One past the end repeats the last.
  void for_rounds(int count, const Role& role,
                  FunctionRef<void(std::size_t, const Val<int>&, const Val<bool>&)> body) const {
    std::size_t round = 0;
    for (int first = 0; first < count; first += layout_.items) {
      const Val<int> b = role.rank + first;
      if (first + layout_.items <= count)
        body(round++, b, true);
      else
        body(round++, min(b, count - 1), b < count);
    }
  }

  [[nodiscard]] Butterflies load(const Role& role) const {
    const Stage& stage = layout_.stages.front();
    Butterflies loaded;
    for_rounds(count(stage), role, [&](std::size_t, const Val<int>& b, const Val<bool>&) {
      loaded.push_back(tabulate(stage.radix, [&](int q) -> SplitComplex<T> {
        const SplitComplex<T> z = role.line.load(b + q * count(stage));
        return {k_.var(z.re, "re"), k_.var(z.im, "im")};
      }));
    });
    if (pass_.shape.span == 1) return loaded;
    Butterflies turned;
    for_rounds(count(stage), role, [&](std::size_t round, const Val<int>& b, const Val<bool>&) {
      const SplitComplex<T> common = role.line.twiddle(b);
      turned.push_back(twiddled<T, T>(
          tabulate(stage.radix, [&](int q) { return loaded[round][static_cast<std::size_t>(q)] * common; }),
          [&](int bit) { return role.line.twiddle(count(stage) << bit); }));
    });
    return turned;
  }

  /// The compiler leaves out the arithmetic on imaginary parts that it knows to be zero.
  static Points<T> real_parts(const Points<T>& x) {
    return tabulate(x.size(), [&](std::size_t q) -> SplitComplex<T> { return {x[q].re, T{0}}; });
  }

  /// Stage `s` and all that follows it.
  void run(std::size_t s, const Role& role, const Butterflies& x, bool has_swapped) const {
    const Stage& stage = layout_.stages[s];
    Butterflies y;
    for_rounds(count(stage), role, [&](std::size_t round, const Val<int>& b, const Val<bool>&) {
      const Points<T> z =
          pass_.butterfly(frame_, s, b, s == 0 && pass_.shape.loads_real() ? real_parts(x[round]) : x[round]);
      y.push_back(tabulate(stage.radix, [&](int q) {
        const SplitComplex<T>& point = z[static_cast<std::size_t>(q)];
        return pass_.filters_after(s) ? role.line.filter(b + q * count(stage), point) : point;
      }));
    });
    // The way back starts with the same radix, so its points are already in the right registers.
    if (pass_.filters_after(s)) return run(s + 1, role, y, has_swapped);

    const bool is_last = s + 1 == layout_.stages.size(), stores = is_last && !layout_.copies_out;
    // Everyone must have read what is about to be overwritten: the tile, or the input if there was no swap.
    if (stores != has_swapped) k_.barrier();
    for_rounds(count(stage), role, [&](std::size_t round, const Val<int>& b, const Val<bool>& exists) {
      k_.if_(stores ? exists && role.is_live : exists, [&] {
        const Val<int> first = stores ? b : layout_.padded(first_result(stage, b));
        for (int q = 0; q < stage.radix && (!is_last || q * stage.span < pass_.shape.results()); ++q) {
          const SplitComplex<T>& z = y[round][static_cast<std::size_t>(q)];
          if (stores)
            role.line.store(first + q * stage.span, z);
          else
            role.tile[first + layout_.padded(q * stage.span)] = Val<Complex>(z.re, z.im);
        }
      });
    });
    if (stores) return;
    k_.barrier();
    if (!is_last) run_from_tile(s + 1);
  }

  /// Roles can change at any exchange. A filter's factors lie as the loaded points do.
  void run_from_tile(std::size_t s) const {
    const Role next = role(layout_.stages[s].is_across);
    run(s, next, read_tile(layout_.stages[s], next), true);
  }

  [[nodiscard]] Butterflies read_tile(const Stage& stage, const Role& role) const {
    Butterflies x;
    for_rounds(count(stage), role, [&](std::size_t, const Val<int>& b, const Val<bool>&) {
      const auto first = role.tile + layout_.padded(b);
      x.push_back(tabulate(
          stage.radix, [&](int q) { return parts_of<T>(k_.var(first[layout_.padded(q * count(stage))])); }));
    });
    return x;
  }

  Frame& frame_;
  Builder& k_;
  const BoundPass<T>& pass_;
  const KernelLayout& layout_;
  Local<Complex> tiles_;
};

}  // namespace kiln::detail::fft
