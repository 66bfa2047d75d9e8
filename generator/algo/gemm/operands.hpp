// The arguments that all kernels of a matrix product share.
#pragma once

#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/builtins/complex.hpp>

#include <bit>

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
    if (semiring == nullptr) return matrix::add_product(sum, a, b);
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

/// Where the elements of `Matrices` are in their region.
class MatrixLayout {
 public:
  MatrixLayout(Call& call, const Matrices& m)
      : m_(m),
        rows_(call.value(m.rows, "rows")),
        columns_(call.value(m.columns, "columns")),
        origin_(call.value(m.origin, "origin")),
        batch_stride_(call.value(m.batch_stride, "batch_stride")),
        row_stride_(call.value(m.row_stride, "row_stride")),
        column_stride_(call.value(m.column_stride, "column_stride")) {
    call.key(m.row_stride == 1, m.column_stride == 1, m.conjugate, m.panel);
  }

  [[nodiscard]] const Matrices& matrices() const { return m_; }
  [[nodiscard]] Val<int> rows(const Frame& f) const { return f.value(rows_); }
  [[nodiscard]] Val<int> columns(const Frame& f) const { return f.value(columns_); }
  [[nodiscard]] Val<bool> contains(const Frame& f, const GemmIndex& at) const {
    return at.row < rows(f) && at.column < columns(f);
  }

  /// In panels, the row must be the first of one.
  [[nodiscard]] Val<Long> offset(const Frame& f, const GemmIndex& at) const {
    return f.value(origin_) + at.batch * f.value(batch_stride_) + at.row * row_stride(f) +
           at.column * column_stride(f);
  }
  /// The distance from a tile's first element to another.
  [[nodiscard]] Val<Long> distance(const Frame& f, const Val<int>& rows, const Val<int>& columns) const {
    if (m_.panel != 0) return rows + columns * m_.panel;
    return rows * row_stride(f) + columns * column_stride(f);
  }

 private:
  [[nodiscard]] Val<Long> row_stride(const Frame& f) const {
    if (m_.row_stride == 1) return Long{1};
    return f.value(row_stride_);
  }
  [[nodiscard]] Val<Long> column_stride(const Frame& f) const {
    if (m_.column_stride == 1 || m_.panel != 0) return m_.column_stride;
    return f.value(column_stride_);
  }

  Matrices m_;
  ValueSlot<int> rows_, columns_;
  ValueSlot<Long> origin_, batch_stride_, row_stride_, column_stride_;
};

template <class T>
struct MatrixInput : MatrixLayout {
  ArraySlot<T> slot;

  MatrixInput(Call& call, const Matrices& m, const char* name)
      : MatrixLayout(call, m), slot(call.read<T>(*m.region, algo::Reach::anywhere, name)) {}

  [[nodiscard]] Global<const T> address(const Frame& f, const GemmIndex& at) const {
    return f.read(slot).data() + offset(f, at);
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
  Val<int> layer;  ///< Counts the splits of all batches.
  Val<int> begin;
  Val<int> end;
};

/// Assigns the tiles to a one-dimensional grid of groups.
class TileScheduler {
 public:
  TileScheduler(Call& call, const Problem& problem, const GemmPolicy& p)
      : policy_(p),
        down_(call.value(count(problem.c.rows, p.rows), "tiles_down")),
        across_(call.value(count(problem.c.columns, p.columns), "tiles_across")),
        splits_(call.value(p.splits, "splits")),
        steps_(call.value(count(problem.depth(), p.depth), "steps")),
        share_(call.value(count(count(problem.depth(), p.depth), p.splits), "steps_of_split")) {}

  [[nodiscard]] WorkTile work(Frame& f) const {
    Builder& k = f.builder();
    const auto down = f.value(down_), across = f.value(across_), splits = f.value(splits_);
    const auto layer = k.group_id<int>(0) / (down * across), tile = k.group_id<int>(0) % (down * across);
    const auto top = tile / across / policy_.band * policy_.band;
    const auto height = min(down - top, policy_.band), within = tile - top * across;
    const auto begin = layer % splits * f.value(share_);
    return {{k.var(layer / splits, "batch"), k.var((top + within % height) * policy_.rows, "row"),
             k.var(within / height * policy_.columns, "column")},
            layer,
            begin,
            k.var(min(begin + f.value(share_), f.value(steps_)), "end")};
  }

 private:
  static int count(int length, int divisor) { return static_cast<int>(divide_up(length, divisor)); }

  GemmPolicy policy_;
  ValueSlot<int> down_, across_, splits_, steps_, share_;
};

}  // namespace kiln::detail::product
