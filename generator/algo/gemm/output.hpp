// Writes a product's sums to C, or to scratch memory if K is split.
#pragma once

#include <memory>
#include <vector>

#include "algo/gemm/operands.hpp"

namespace kiln::detail::product {

template <class Sum>
struct IndexedSum {
  GemmIndex at;
  Val<Sum> sum;
};

/// One cell, or pairs of them: one of an even column, and then its right neighbour.
template <class Sum>
using IndexedSums = std::vector<IndexedSum<Sum>>;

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
        in_pairs_(Number<T> && product.problem.c.has_whole_runs(2)) {
    if (holds_sums_) {
      sums_ = call.write<Sum>(*product.problem.c.region, algo::Reach::anywhere, "c");
    } else {
      elements_ = call.write<T>(*product.problem.c.region, algo::Reach::anywhere, "c");
    }
    call.key(product.has_no_product(), keeps_old(), product.options.alpha == Sum{1},
             product.options.beta == Sum{}, in_pairs_, is_covered,
             product.epilogue && product.problem.is_swapped);
    epilogue_ = product.epilogue.bind(call, *product.problem.c.region);
  }

  void store(Frame& f, const IndexedSums<Sum>& elements) const {
    holds_sums_ ? store(f, elements, f.write(sums_).data()) : store(f, elements, f.write(elements_).data());
  }

 private:
  template <class C>
  void store(Frame& f, const IndexedSums<Sum>& elements, const Global<C>& c) const {
    // All loads come first. No compiler moves one past a store to C, so each would be waited for alone.
    std::vector<Val<C>> old;
    old.reserve(elements.size());
    for (const IndexedSum<Sum>& element : elements) {
      old.push_back(f.builder().var(C{}));
      if (product_.options.beta != Sum{})
        if_inside(f, element.at, [&] { old.back() = c[c_.offset(f, element.at)]; });
    }
    const auto result = [&](std::size_t i) { return as<C>(finished(f, elements[i], as<Sum>(old[i]))); };
    const std::size_t run = in_pairs_ && elements.size() > 1 ? 2 : 1;
    for (std::size_t i = 0; i < elements.size(); i += run) {
      if_inside(f, elements[i].at, [&] {
        const auto to = c + c_.offset(f, elements[i].at);
        const Val<C> left = result(i);
        if (run == 1) {
          *to = left;
        } else if constexpr (Number<C>) {
          using Bits = std::conditional_t<std::same_as<C, half>, std::uint16_t, C>;
          const Val<Vec<Bits, 2>> pair(bit_cast<Bits>(left), bit_cast<Bits>(result(i + 1)));
          *to.template reinterpret<Vec<Bits, 2>>() = pair;
        }
      });
    }
  }

  /// A complex product with 1 would turn an infinite part into a NaN in the other.
  [[nodiscard]] bool keeps_old() const { return Complex<T> && product_.options.beta == Sum{1}; }

  void if_inside(Frame& f, const GemmIndex& at, FunctionRef<void()> body) const {
    if (is_covered_) return body();
    f.builder().if_(c_.contains(f, at), body);
  }

  [[nodiscard]] Val<Sum> finished(Frame& f, const IndexedSum<Sum>& element, const Val<Sum>& old) const {
    Val<Sum> x = element.sum;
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
    const auto& [batch, row, column] = element.at;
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
  bool in_pairs_;
};

/// Where a product kernel puts its sums: in C or, if they are split, in `partial`, which has a matrix for
/// each layer.
template <class T>
class SumDestination {
 public:
  using Sum = SumOf<T>;

  SumDestination(Call& call, const Product<T>& product, const Matrices* partial) {
    call.key(partial != nullptr);
    if (partial != nullptr) {
      partial_ = std::make_unique<MatrixOutput<Sum>>(call, *partial, "partial");
      return;
    }
    // For items the tests cost little, and a kernel of its own for some sizes would cost a build.
    const GemmPolicy& p = product.policy;
    const Matrices& c = product.problem.c;
    const bool is_covered = p.form == GemmForm::groups && c.rows % p.rows == 0 && c.columns % p.columns == 0;
    result_ = std::make_unique<ResultWriter<T>>(call, product, is_covered);
  }

  /// Where the sum at this place in the tile goes.
  [[nodiscard]] GemmIndex place(const WorkTile& work, const Val<int>& row, const Val<int>& column) const {
    return {result_ ? work.first.batch : work.layer, work.first.row + row, work.first.column + column};
  }

  void store(Frame& f, const IndexedSums<Sum>& elements) const {
    if (result_) return result_->store(f, elements);
    for (const IndexedSum<Sum>& element : elements) {
      f.builder().if_(partial_->contains(f, element.at),
                      [&] { *partial_->address(f, element.at) = element.sum; });
    }
  }

 private:
  std::unique_ptr<MatrixOutput<Sum>> partial_;
  std::unique_ptr<ResultWriter<T>> result_;
};

}  // namespace kiln::detail::product
