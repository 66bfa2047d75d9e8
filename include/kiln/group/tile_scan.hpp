// TileScan, the result of a work-group's scan.
#pragma once

#include <cstddef>
#include <type_traits>

#include <kiln/group/items.hpp>
#include <kiln/group/operators.hpp>

namespace kiln {

/// A scan of a group's tile, all of whose waiting is done. A kernel can publish its `total()`, look up what
/// precedes the tile, and then pass that as `initial` to get the results.
template <class T, std::size_t N, class Op>
class TileScan {
  using Sum = detail::collective::Accumulator<T, Op>;

 public:
  /// The whole tile combined, the same in every work-item.
  [[nodiscard]] constexpr Val<T> total() const { return k_.uniform(result(prefix_.total)); }

  /// For each item, the tile up to and including it.
  [[nodiscard]] constexpr Items<T, N> inclusive() const {
    return make_items<N>([&](std::size_t i) {
      return result(detail::collective::combine_if(k_, has_before_, op_, prefix_.before, own_[i]));
    });
  }

  /// For each item, `initial` and the tile up to and including it.
  [[nodiscard]] constexpr Items<T, N> inclusive(const Val<T>& initial) const {
    const Val<Sum> start = before(initial);
    return make_items<N>(
        [&](std::size_t i) { return result(detail::collective::combine(k_, op_, start, own_[i])); });
  }

  /// For each item, `initial` and the tile before it.
  [[nodiscard]] constexpr Items<T, N> exclusive(const Val<T>& initial) const {
    const Val<Sum> start = before(initial);
    return make_items<N>([&](std::size_t i) {
      return result(i == 0 ? start : detail::collective::combine(k_, op_, start, own_[i - 1]));
    });
  }

 private:
  friend class WorkGroup;

  constexpr TileScan(Builder& k, const Op& op, const Items<Sum, N>& own, const Val<bool>& has_before,
                     const detail::collective::Prefix<Sum>& prefix)
      : k_(k), op_(op), own_(own), has_before_(has_before), prefix_(prefix) {}

  static constexpr Val<T> result(const Val<Sum>& sum) { return detail::collective::converted<T>(sum); }

  [[nodiscard]] constexpr Val<Sum> before(const Val<T>& initial) const {
    auto start = k_.var(detail::collective::widened<Op>(initial));
    k_.if_(has_before_, [&] { start = detail::collective::combine(k_, op_, start, prefix_.before); });
    return start;
  }

  Builder& k_;
  std::decay_t<Op> op_;
  Items<Sum, N> own_;  // The inclusive scan of this work-item's items alone.
  Val<bool> has_before_;
  detail::collective::Prefix<Sum> prefix_;
};

}  // namespace kiln
