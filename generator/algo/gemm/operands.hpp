// The arguments that all kernels of a matrix product share.
#pragma once

#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/builtins/complex.hpp>
#include <kiln/lang/memory/view.hpp>
#include <kiln/lang/struct.hpp>

#include <boost/hana/define_struct.hpp>

#include <bit>
#include <optional>

#include "algo/gemm/policy.hpp"

namespace kiln::detail::product {

/// One call of `gemm`.
template <class T>
struct Product {
  using Sum = SumOf<T>;

  Problem problem;
  const GemmOptions<Sum>& options;
  const ErasedSemiring<Sum>* semiring;
  const Epilogue<Sum>& epilogue;
  TensorCores tensor_cores;
  ElementTraits traits;
  GemmPolicy policy;

  [[nodiscard]] Sum zero() const { return semiring != nullptr ? semiring->zero : Sum{}; }

  /// Whether the result is `beta * c`. A sum of no terms is not scaled, since `alpha` may be 1 / K.
  [[nodiscard]] bool has_no_product() const {
    return options.alpha == Sum{} || (problem.depth() == 0 && zero() == Sum{});
  }

  [[nodiscard]] Val<Sum> add(const Val<Sum>& x, const Val<Sum>& y) const {
    return semiring != nullptr ? semiring->add(x, y) : x + y;
  }

  [[nodiscard]] Val<Sum> step(const Val<Sum>& sum, const Val<Sum>& a, const Val<Sum>& b) const {
    if (semiring == nullptr) return add_product(sum, a, b);
    return add(sum, problem.is_swapped ? semiring->multiply(b, a) : semiring->multiply(a, b));
  }

  /// A call whose key holds all that the product's kernels bake in.
  [[nodiscard]] Call call(const char* name) const {
    Call call(problem.queue(), name);
    const GemmPolicy& p = policy;
    call.key(p.rows, p.columns, p.depth, p.team_rows, p.team_columns, p.stages, p.band, p.vector_bytes,
             tensor_cores, semiring != nullptr);
    if (semiring != nullptr) {
      call.key(std::bit_cast<std::uint64_t>(static_cast<double>(std::real(zero()))), problem.is_swapped);
      for (const auto& op : {semiring->add, semiring->multiply})
        call.key_function<Val<Sum>, Val<Sum>>(
            [&](Builder& /*k*/, const auto& x, const auto& y) { return op(x, y); });
    }
    return call;
  }
};

// NVIDIA's driver takes as long to queue a struct as a number, and a product has dozens of numbers.
struct LayoutNumbers {
  BOOST_HANA_DEFINE_STRUCT(LayoutNumbers, (int, rows), (int, columns), (Long, origin), (Long, batch_stride),
                           (Long, row_stride), (Long, column_stride));
};

struct TileNumbers {
  BOOST_HANA_DEFINE_STRUCT(TileNumbers, (unsigned, down), (unsigned, across), (int, unsplit), (int, split),
                           (int, steps), (int, steps_of_part));
};

/// Where the elements of `Matrices` are in their region.
class MatrixLayout {
 public:
  MatrixLayout(Call& call, const Matrices& m)
      : m_(m),
        numbers_(call.value(
            LayoutNumbers{m.rows, m.columns, m.origin, m.batch_stride, m.row_stride, m.column_stride},
            "layout")) {
    call.key(m.row_stride == 1, m.column_stride == 1, m.conjugate, m.panel);
  }

  [[nodiscard]] const Matrices& matrices() const { return m_; }
  [[nodiscard]] Val<int> rows(const Frame& f) const { return f.value(numbers_)[&LayoutNumbers::rows]; }
  [[nodiscard]] Val<int> columns(const Frame& f) const { return f.value(numbers_)[&LayoutNumbers::columns]; }
  /// Whether the element exists that is `down` and `across` from `at`.
  [[nodiscard]] Val<bool> contains(const Frame& f, const GemmIndex& at, int down = 0, int across = 0) const {
    return down < rows(f) - at.row && across < columns(f) - at.column;
  }

  /// In panels, the row must be the first of one.
  [[nodiscard]] Val<Long> offset(const Frame& f, const GemmIndex& at) const {
    return f.value(numbers_)[&LayoutNumbers::origin] + at.batch * batch_stride(f) + at.row * row_stride(f) +
           at.column * column_stride(f);
  }
  /// The distance from a tile's first element to another.
  [[nodiscard]] Val<Long> distance(const Frame& f, const Val<int>& rows, const Val<int>& columns) const {
    if (m_.panel != 0) return rows + columns * m_.panel;
    return rows * row_stride(f) + columns * column_stride(f);
  }

  /// How many panels come before those of a batch.
  [[nodiscard]] Val<int> first_panel(const Frame& f, const Val<int>& batch) const {
    return select(batch_stride(f) == 0, 0, batch) * (rows(f) / m_.panel);
  }

  /// An address, moved by rows and columns. Elements of one row then differ only by constants.
  template <class T>
  [[nodiscard]] Global<T> moved(const Frame& f, const Global<T>& address, int rows, int columns) const {
    return address + distance(f, rows, 0) + distance(f, 0, columns);
  }

 protected:
  [[nodiscard]] Val<Long> batch_stride(const Frame& f) const {
    return f.value(numbers_)[&LayoutNumbers::batch_stride];
  }
  [[nodiscard]] Val<Long> row_stride(const Frame& f) const {
    if (m_.row_stride == 1) return Long{1};
    return f.value(numbers_)[&LayoutNumbers::row_stride];
  }
  [[nodiscard]] Val<Long> column_stride(const Frame& f) const {
    if (m_.column_stride == 1 || m_.panel != 0) return m_.column_stride;
    return f.value(numbers_)[&LayoutNumbers::column_stride];
  }

 private:
  Matrices m_;
  ValueSlot<LayoutNumbers> numbers_;
};

template <class T>
struct MatrixInput : MatrixLayout {
  ArraySlot<T> slot;

  MatrixInput(Call& call, const Matrices& m, const char* name)
      : MatrixLayout(call, m), slot(call.read<T>(*m.region, algo::Reach::anywhere, name)) {}

  [[nodiscard]] Global<const T> address(const Frame& f, const GemmIndex& at) const {
    return f.read(slot).data() + offset(f, at);
  }
  /// Each panel counts as a matrix of its own, and is transposed.
  [[nodiscard]] auto view(const Frame& f, const Val<int>& batches) const {
    if (const int panel = matrices().panel; panel != 0) {
      return kiln::view(address(f, {0, 0, 0}), {batches, columns(f), panel},
                        {row_stride(f) * panel, panel, 1});
    }
    return kiln::view(address(f, {0, 0, 0}), {batches, rows(f), columns(f)},
                      {batch_stride(f), row_stride(f), column_stride(f)});
  }
  /// The element, or 0 beyond the edges.
  [[nodiscard]] Val<T> element(Frame& f, const GemmIndex& at) const {
    auto x = f.builder().var(T{});
    f.builder().if_(contains(f, at), [&] { x = *address(f, at); });
    if constexpr (Complex<T>) {
      if (matrices().conjugate) x.imag(-x.imag());
    }
    return x;
  }
};

template <class T>
struct MatrixOutput : MatrixLayout {
  ArraySlot<T> slot;

  MatrixOutput(Call& call, const Matrices& m, const char* name)
      : MatrixLayout(call, m), slot(call.write<T>(*m.region, algo::Reach::anywhere, name)) {}

  [[nodiscard]] Global<T> address(const Frame& f, const GemmIndex& at) const {
    return f.write(slot).data() + offset(f, at);
  }
};

/// The last step of the sums is padded with zeros. A semiring may have no factors whose product adds nothing,
/// so it leaves those products out.
class Padding {
 public:
  template <class T>
  Padding(Call& call, const Product<T>& product)
      : is_skipped_(product.semiring != nullptr && product.problem.depth() % product.policy.depth != 0) {
    call.key(is_skipped_);
    if (is_skipped_) depth_ = call.value(product.problem.depth(), "depth");
  }

  /// How many products count from this index along K on, if some are left out.
  [[nodiscard]] std::optional<Val<int>> terms_from(const Frame& f, const Val<int>& index) const {
    if (!is_skipped_) return std::nullopt;
    return f.value(depth_) - index;
  }

  /// Calls `multiply` for the products with this index along K, unless they are left out.
  void unless_skipped(Frame& f, const Val<int>& index, FunctionRef<void()> multiply) const {
    if (!is_skipped_) return multiply();
    f.builder().if_(index < f.value(depth_), multiply);
  }

 private:
  bool is_skipped_;
  ValueSlot<int> depth_;
};

/// A work-group's share: a tile of C, and the steps of its sums from `begin` to `end`.
struct WorkTile {
  GemmIndex first;
  Val<int> part;  ///< Counts the parts of all split tiles. It is negative for an unsplit one.
  Val<int> begin;
  Val<int> end;
};

/// Assigns the tiles to a one-dimensional grid of groups: first the unsplit ones, and then the others' parts.
class TileScheduler {
 public:
  TileScheduler(Call& call, const Problem& problem, const GemmPolicy& p)
      : policy_(p),
        numbers_(call.value(
            TileNumbers{static_cast<unsigned>(divide_up(problem.c.rows, p.rows)),
                        static_cast<unsigned>(divide_up(problem.c.columns, p.columns)), p.unsplit,
                        static_cast<int>(problem.tiles(p)) - p.unsplit, divide_up(problem.depth(), p.depth),
                        divide_up(divide_up(problem.depth(), p.depth), p.splits)},
            "tiles")) {}

  /// How many tiles are split. Their first parts come first, and so on.
  [[nodiscard]] Val<int> split_tiles(const Frame& f) const { return f.value(numbers_)[&TileNumbers::split]; }

  /// The corner of one of them, or with a negative number of an unsplit one.
  [[nodiscard]] GemmIndex corner(Frame& f, const Val<int>& number) const {
    Builder& k = f.builder();
    const auto down = k.var(f.value(numbers_)[&TileNumbers::down], "down");
    const auto across = k.var(f.value(numbers_)[&TileNumbers::across], "across");
    const auto band = static_cast<unsigned>(policy_.band);
    const auto of_all = cast<unsigned>(number + f.value(numbers_)[&TileNumbers::unsplit]);
    const auto batch = k.var(of_all / (down * across), "batch"), tile = of_all - batch * (down * across);
    const auto top = tile / (across * band) * band;
    const auto height = min(down - top, band), within = tile - top * across;
    return {cast<int>(batch), k.var(cast<int>(top + within % height) * policy_.rows, "row"),
            k.var(cast<int>(within / height) * policy_.columns, "column")};
  }

  [[nodiscard]] WorkTile work(Frame& f) const { return work(f, f.builder().group_id<int>(0)); }

  /// The share of the group with this number.
  [[nodiscard]] WorkTile work(Frame& f, const Val<int>& group) const {
    Builder& k = f.builder();
    const auto part = k.var(group - f.value(numbers_)[&TileNumbers::unsplit], "part");
    const auto split =
        k.var(cast<int>(cast<unsigned>(max(part, 0)) / cast<unsigned>(split_tiles(f))), "split");
    const Val<int> steps = f.value(numbers_)[&TileNumbers::steps],
                   share = f.value(numbers_)[&TileNumbers::steps_of_part];
    return {corner(f, part - split * split_tiles(f)), part, split * share,
            k.var(select(part < 0, steps, min((split + 1) * share, steps)), "end")};
  }

 private:
  GemmPolicy policy_;
  ValueSlot<TileNumbers> numbers_;
};

}  // namespace kiln::detail::product
