// Pairwise summation inside a kernel, which keeps long sums accurate.
#pragma once

#include <kiln/algo/reduce/combine.hpp>

#include <span>

namespace kiln::detail::algo {

/// The most results that are combined one after another before their total goes to a `Pairwise`.
inline constexpr std::size_t longest_chain = 32;

/// Pairwise summation of a stream of fewer than 2^32 values, for any operator, and in their order. Rounding
/// errors then grow with the logarithm of their number. A stack holds a subtotal for each bit that is set in
/// that number.
template <class T>
class Pairwise {
 public:
  /// It serves `lanes` streams that advance together.
  Pairwise(Builder& k, const Combine<T>& op, std::size_t lanes = 1)
      : k_(k),
        op_(op),
        lanes_(lanes),
        stack_(k.array<T>(levels * lanes, "subtotals")),
        count_(k.var(0U, "pushed")) {}

  /// Appends a value to each stream, and overwrites `values`.
  void push(std::span<Val<T>> values) {
    auto top = k_.var(popcount(count_), "top");
    ++count_;
    k_.while_([&] { return top >= popcount(count_); }, [&] { prepend(--top, values); });
    for (std::size_t lane = 0; lane < values.size(); ++lane) at(top, lane) = values[lane];
  }

  /// Makes each of `later` the total of its stream and itself.
  void prepend_all(std::span<Val<T>> later) const {
    auto top = k_.var(popcount(count_), "top");
    k_.while_([&] { return top != 0U; }, [&] { prepend(--top, later); });
  }

  void clear() { count_ = 0U; }

 private:
  static constexpr unsigned levels = 32;

  // Intel's CPU runtime executes the loads of iterations that no work-item makes, so the index must wrap.
  [[nodiscard]] Val<T>& at(const Val<unsigned>& level, std::size_t lane) const {
    return stack_[level % levels * lanes_ + lane];
  }

  void prepend(const Val<unsigned>& level, std::span<Val<T>> later) const {
    for (std::size_t lane = 0; lane < later.size(); ++lane)
      later[lane] = op_(k_, k_.var(at(level, lane)), later[lane]);
  }

  Builder& k_;
  Combine<T> op_;
  std::size_t lanes_;
  Private<T> stack_;
  Val<unsigned> count_;
};

}  // namespace kiln::detail::algo
