#pragma once

#include <memory>
#include <vector>

#include "algo/gemm/operands.hpp"

// Where the sums of a matrix product go.
namespace kiln::detail::product {

template <class Sum>
struct Cell {
  GemmIndex at;
  Val<Sum> sum;
};

/// One cell, or pairs of them: one of an even column, and then its right neighbour.
template <class Sum>
using Cells = std::vector<Cell<Sum>>;

/// Scales finished sums, applies the epilogue, and writes C.
template <class T>
class Result {
 public:
  using Sum = SumOf<T>;

  /// If `is_covered`, all that is stored lies inside C.
  Result(Call& call, const Job<T>& job, bool is_covered)
      : job_(job),
        c_(call, job.problem.c),
        holds_sums_(job.problem.c.region->element_bytes() == sizeof(Sum)),
        alpha_(call.value(job.options.alpha, "alpha")),
        beta_(call.value(job.options.beta, "beta")),
        is_covered_(is_covered),
        in_pairs_(Number<T> && job.problem.c.has_whole_runs(2)) {
    if (holds_sums_) {
      sums_ = call.write<Sum>(*job.problem.c.region, algo::Reach::anywhere, "c");
    } else {
      elements_ = call.write<T>(*job.problem.c.region, algo::Reach::anywhere, "c");
    }
    call.key(job.has_no_product(), keeps_old(), job.options.alpha == Sum{1}, job.options.beta == Sum{},
             in_pairs_, is_covered, job.epilogue && job.problem.is_swapped);
    epilogue_ = job.epilogue.bind(call, *job.problem.c.region);
  }

  void store(Frame& f, const Cells<Sum>& cells) const {
    holds_sums_ ? store(f, cells, f.write(sums_).data()) : store(f, cells, f.write(elements_).data());
  }

 private:
  template <class C>
  void store(Frame& f, const Cells<Sum>& cells, const Global<C>& c) const {
    // All loads come first. No compiler moves one past a store to C, so each would be waited for alone.
    std::vector<Val<C>> old;
    old.reserve(cells.size());
    for (const Cell<Sum>& cell : cells) {
      old.push_back(f.builder().var(C{}));
      if (job_.options.beta != Sum{}) if_inside(f, cell.at, [&] { old.back() = c[c_.offset(f, cell.at)]; });
    }
    const auto result = [&](std::size_t i) { return as<C>(finished(f, cells[i], as<Sum>(old[i]))); };
    const std::size_t run = in_pairs_ && cells.size() > 1 ? 2 : 1;
    for (std::size_t i = 0; i < cells.size(); i += run) {
      if_inside(f, cells[i].at, [&] {
        const auto to = c + c_.offset(f, cells[i].at);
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
  [[nodiscard]] bool keeps_old() const { return Complex<T> && job_.options.beta == Sum{1}; }

  void if_inside(Frame& f, const GemmIndex& at, FunctionRef<void()> body) const {
    if (is_covered_) return body();
    f.builder().if_(c_.contains(f, at), body);
  }

  [[nodiscard]] Val<Sum> finished(Frame& f, const Cell<Sum>& cell, const Val<Sum>& old) const {
    Val<Sum> x = cell.sum;
    if (job_.has_no_product()) {
      x = Sum{};
    } else if (job_.options.alpha != Sum{1}) {
      x = f.value(alpha_) * x;
    }
    if (job_.options.beta != Sum{}) {
      const Val<Sum> scaled = keeps_old() ? old : Val<Sum>(f.value(beta_) * old);
      x = job_.has_no_product() ? scaled : Val<Sum>(x + scaled);
    }
    if (!epilogue_) return x;
    const auto& [batch, row, column] = cell.at;
    return job_.problem.is_swapped ? epilogue_(f, x, batch, column, row)
                                   : epilogue_(f, x, batch, row, column);
  }

  const Job<T>& job_;
  Layout c_;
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

  SumDestination(Call& call, const Job<T>& job, const Matrices* partial) {
    call.key(partial != nullptr);
    if (partial != nullptr) {
      partial_ = std::make_unique<Sink<Sum>>(call, *partial, "partial");
      return;
    }
    // For items the tests cost little, and a kernel of its own for some sizes would cost a build.
    const GemmPolicy& p = job.policy;
    const Matrices& c = job.problem.c;
    const bool is_covered = p.form == GemmForm::groups && c.rows % p.rows == 0 && c.columns % p.columns == 0;
    result_ = std::make_unique<Result<T>>(call, job, is_covered);
  }

  /// Where the sum at this place in the tile goes.
  [[nodiscard]] GemmIndex place(const Work& work, const Val<int>& row, const Val<int>& column) const {
    return {result_ ? work.first.batch : work.layer, work.first.row + row, work.first.column + column};
  }

  void store(Frame& f, const Cells<Sum>& cells) const {
    if (result_) return result_->store(f, cells);
    for (const Cell<Sum>& cell : cells) {
      f.builder().if_(partial_->contains(f, cell.at), [&] { *partial_->address(f, cell.at) = cell.sum; });
    }
  }

 private:
  std::unique_ptr<Sink<Sum>> partial_;
  std::unique_ptr<Result<T>> result_;
};

}  // namespace kiln::detail::product
