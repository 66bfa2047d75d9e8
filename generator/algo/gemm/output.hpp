// Writes a product's sums to C, or to scratch memory if K is split.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "algo/gemm/operands.hpp"

namespace kiln::detail::product {

/// A sum, and its distance from the place of a `TileSums`. Constants cost no arithmetic on addresses.
template <class Sum>
struct TileSum {
  Val<Sum> sum;
  int down = 0;
  int across = 0;
};

/// Sums from a place in a group's tile on, in runs of `run` neighbours.
template <class Sum>
struct TileSums {
  Val<int> row;
  Val<int> column;
  std::vector<TileSum<Sum>> sums;
  int run = 1;
};

/// Stores 1, 2 or 4 elements, or 8 of 16 bits, at a multiple of their size, in as few accesses as possible.
template <class T, Space In>
void store_run(const Pointer<T, In>& to, const std::vector<Val<T>>& run) {
  if constexpr (Number<T>) {
    using Bits = std::conditional_t<ShortFloat<T>, std::uint16_t, T>;
    const auto bits = [&](std::size_t i) { return bit_cast<Bits>(run[i]); };
    if (run.size() == 2) *to.template reinterpret<Vec<Bits, 2>>() = Val<Vec<Bits, 2>>(bits(0), bits(1));
    if (run.size() == 4)
      *to.template reinterpret<Vec<Bits, 4>>() = Val<Vec<Bits, 4>>(bits(0), bits(1), bits(2), bits(3));
    if constexpr (ShortFloat<T>) {
      const auto pair = [&](std::size_t i) {
        return bit_cast<std::uint32_t>(Val<Vec<T, 2>>(run[i], run[i + 1]));
      };
      if (run.size() == 8)
        *to.template reinterpret<matrix::Chunk>() = Val<matrix::Chunk>(pair(0), pair(2), pair(4), pair(6));
    }
    if (run.size() != 1) return;
  } else if constexpr (sizeof(T) == 8) {
    if (run.size() == 2) {
      *to.template reinterpret<Vec<float, 4>>() =
          Val<Vec<float, 4>>(run[0].real(), run[0].imag(), run[1].real(), run[1].imag());
      return;
    }
  }
  for (std::size_t i = 0; i < run.size(); ++i) to[i] = run[i];
}

/// Scales finished sums, applies the epilogue, and writes C.
template <class T>
class ResultWriter {
 public:
  using Sum = SumOf<T>;

  /// If `is_covered`, all that is stored lies inside C.
  ResultWriter(Call& call, const Product<T>& product, bool is_covered)
      : product_(product),
        c_(call, product.problem.c),
        holds_sums_(product.problem.c.region->element_bytes() == sizeof(Sum)),
        alpha_(call.value(product.options.alpha, "alpha")),
        beta_(call.value(product.options.beta, "beta")),
        is_covered_(is_covered),
        run_(product.policy.form == GemmForm::groups ? product.traits.sum_run(product.policy) : 1) {
    if (product.policy.form == GemmForm::pipeline) run_ = holds_sums_ ? 2 : 8;
    while (run_ > 1 && !product.problem.c.has_whole_runs(run_)) run_ /= 2;
    if (holds_sums_) {
      sums_ = call.write<Sum>(*product.problem.c.region, algo::Reach::anywhere, "c");
    } else {
      elements_ = call.write<T>(*product.problem.c.region, algo::Reach::anywhere, "c");
    }
    call.key(product.has_no_product(), keeps_old(), product.options.alpha == Sum{1},
             product.options.beta == Sum{}, run_, is_covered, product.epilogue && product.problem.is_swapped,
             batches_epilogue());
    epilogue_ = product.epilogue.bind(call, *product.problem.c.region);
  }

  [[nodiscard]] Val<bool> contains(const Frame& f, const GemmIndex& at) const { return c_.contains(f, at); }

  /// Whether a work-item must store the sums that it holds side by side one by one.
  [[nodiscard]] bool splits_runs() const { return run_ < product_.traits.sum_run(product_.policy); }

  [[nodiscard]] int longest_run() const { return run_; }

  /// Stores sums of the tile at `corner`.
  void store(Frame& f, const GemmIndex& corner, const TileSums<Sum>& sums) const {
    const GemmIndex first{corner.batch, corner.row + sums.row, corner.column + sums.column};
    const auto run = static_cast<std::size_t>(std::min(sums.run, run_));
    const auto store_all = [&](bool are_inside) {
      holds_sums_ ? store(f, first, sums.sums, run, f.write(sums_).data(), are_inside)
                  : store(f, first, sums.sums, run, f.write(elements_).data(), are_inside);
    };
    if (is_covered_ || !batches_epilogue()) return store_all(is_covered_);
    const int down = std::ranges::max(sums.sums, {}, &TileSum<Sum>::down).down;
    const int across = std::ranges::max(sums.sums, {}, &TileSum<Sum>::across).across;
    f.builder().if_(c_.contains(f, first, down, across), [&] { store_all(true); }).else_([&] {
      store_all(false);
    });
  }

 private:
  /// No other group hides the wait for an epilogue's loads in a pipeline. So they are not kept apart by tests
  /// or stores, where all the sums are inside C.
  [[nodiscard]] bool batches_epilogue() const {
    return product_.policy.form == GemmForm::pipeline && product_.epilogue;
  }

  template <class C>
  void store(Frame& f, const GemmIndex& first, const std::vector<TileSum<Sum>>& sums, std::size_t run,
             const Global<C>& c, bool are_inside) const {
    const auto start = c + c_.offset(f, first);
    const auto if_inside = [&](const TileSum<Sum>& x, FunctionRef<void(const Global<C>&)> body) {
      const auto address = c_.moved(f, start, x.down, x.across);
      if (are_inside) return body(address);
      f.builder().if_(c_.contains(f, first, x.down, x.across), [&] { body(address); });
    };
    // All loads come first. No compiler moves one past a store to C, so each would be waited for alone.
    auto old = algo::tabulate(sums.size(), [&](std::size_t /*i*/) { return f.builder().var(C{}); });
    for (std::size_t i = 0; i < sums.size() && product_.options.beta != Sum{}; ++i)
      if_inside(sums[i], [&](const Global<C>& from) { old[i] = *from; });
    const auto result = [&](std::size_t i) -> Val<C> {
      const GemmIndex at{first.batch, first.row + sums[i].down, first.column + sums[i].across};
      return as<C>(finished(f, at, sums[i].sum, as<Sum>(old[i])));
    };
    const bool is_batched = are_inside && batches_epilogue();
    for (std::size_t i = 0; i < sums.size() && is_batched; ++i) old[i] = f.builder().var(result(i));
    for (std::size_t i = 0; i < sums.size(); i += run) {
      if_inside(sums[i], [&](const Global<C>& to) {
        store_run(
            to, algo::tabulate(run, [&](std::size_t j) { return is_batched ? old[i + j] : result(i + j); }));
      });
    }
  }

  /// A complex product with 1 would turn an infinite part into a NaN in the other.
  [[nodiscard]] bool keeps_old() const { return Complex<T> && product_.options.beta == Sum{1}; }

  [[nodiscard]] Val<Sum> finished(Frame& f, const GemmIndex& at, const Val<Sum>& sum,
                                  const Val<Sum>& old) const {
    Val<Sum> x = sum;
    if (product_.has_no_product()) {
      x = Sum{};
    } else if (product_.options.alpha != Sum{1}) {
      x = f.value(alpha_) * x;
    }
    if (product_.options.beta != Sum{}) {
      const Val<Sum> scaled = keeps_old() ? old : Val<Sum>(f.value(beta_) * old);
      x = product_.has_no_product() ? scaled : Val<Sum>(x + scaled);
    }
    if (!epilogue_) return x;
    const auto& [batch, row, column] = at;
    return product_.problem.is_swapped ? epilogue_(f, x, batch, column, row)
                                       : epilogue_(f, x, batch, row, column);
  }

  const Product<T>& product_;
  MatrixLayout c_;
  bool holds_sums_;  ///< Whether C has the type of the sums, and not a narrower one of the factors.
  ArraySlot<Sum> sums_;
  ArraySlot<T> elements_;
  ValueSlot<Sum> alpha_, beta_;
  typename Epilogue<Sum>::Bound epilogue_;
  bool is_covered_;
  int run_;  ///< The most neighbouring sums of a work-item that are always aligned in C.
};

/// Where a product kernel puts its sums: in C or, if they are split, in `partial`, which has a matrix for
/// each part of a tile.
template <class T>
class SumDestination {
 public:
  using Sum = SumOf<T>;

  SumDestination(Call& call, const Product<T>& product, const Matrices* partial) {
    const GemmPolicy& p = product.policy;
    call.key(partial != nullptr, p.unsplit != 0);
    if (partial != nullptr) partial_ = std::make_unique<MatrixOutput<Sum>>(call, *partial, "partial");
    if (partial != nullptr && p.unsplit == 0) return;
    // For other forms the tests cost little, and a kernel of its own for some sizes would cost a build.
    const Matrices& c = product.problem.c;
    const bool is_covered = p.form == GemmForm::groups && c.rows % p.rows == 0 && c.columns % p.columns == 0;
    result_ = std::make_unique<ResultWriter<T>>(call, product, is_covered);
  }

  [[nodiscard]] bool splits_runs() const { return result_ && result_->splits_runs(); }

  /// The most neighbouring sums that one store should take.
  [[nodiscard]] int longest_run() const { return result_ ? result_->longest_run() : 2; }

  void store(Frame& f, const WorkTile& work, const TileSums<Sum>& sums) const {
    const auto store_result = [&] { result_->store(f, work.first, sums); };
    const auto store_part = [&] {
      const GemmIndex first{work.part, sums.row, sums.column};
      const auto start = partial_->address(f, first);
      const auto run = static_cast<std::size_t>(std::min(sums.run, 4));
      for (std::size_t i = 0; i < sums.sums.size(); i += run) {
        const TileSum<Sum>* const x = &sums.sums[i];
        const auto address = partial_->moved(f, start, x->down, x->across);
        f.builder().if_(partial_->contains(f, first, x->down, x->across), [&] {
          store_run(address, algo::tabulate(run, [&](std::size_t j) { return x[j].sum; }));
        });
      }
    };
    if (!partial_) return store_result();
    if (!result_) return store_part();
    f.builder().if_(work.part < 0, store_result).else_(store_part);
  }

 private:
  std::unique_ptr<MatrixOutput<Sum>> partial_;
  std::unique_ptr<ResultWriter<T>> result_;
};

}  // namespace kiln::detail::product
