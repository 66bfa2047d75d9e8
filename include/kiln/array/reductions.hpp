// Reductions along axes as expressions, such as `sum(x, axis(1))`.
#pragma once

#include <kiln/algo/reduce.hpp>
#include <kiln/array/operators.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>

namespace kiln {
namespace detail::lazy {

template <class Op, class T>
struct Combining {
  [[no_unique_address]] Op op;

  Val<T> operator()(Builder& k, const Val<T>& a, const Val<T>& b) const {
    return algo::Combine<T>(op)(k, a, b);
  }
};

/// Kiln's own operators, all of which commute.
template <class Op>
concept OwnOperator = std::derived_from<Op, Plus> || algo::is_choice<Op>;

template <OwnOperator Op, class T>
inline constexpr bool is_pure<Combining<Op, T>, T, T> = true;

template <class T>
Id with_words_moved(Builder& k, Id value, FunctionRef<Val<std::uint32_t>(const Val<std::uint32_t>&)> move) {
  auto moved = k.var(value_in<T>(k, value));
  collective::move_words(moved, move);
  return register_of<T>(k, moved);
}

template <class T, class Op>
Expression<T> reduced(const Expression<T>& x, const Op& op, const Axis& along) {
  const Expression<T> pair = MapOperation<Combining<Op, T>, T, T>::over({op}, x, x);
  return Expression<T>(
      x.term().reduced(along, pair.term(), {OwnOperator<Op>, algo::word_bound<T>, &with_words_moved<T>}));
}

template <Elementwise X>
auto shaped(const X& x, const Axis& along) {
  return Expression<ElementOf<X>>(term_of(x).shaped_for(along));
}

/// The same, for a reduction that has no result without elements.
template <Elementwise X>
auto with_elements(const char* name, const X& x, const Axis& along) {
  auto elements = lazy::shaped(x, along);
  algo::require_elements(name, elements.term().length_along(along));
  return elements;
}

template <class T, class U>
Expression<T> widened(const Expression<U>& x) {
  if constexpr (std::same_as<T, U>) {
    return x;
  } else {
    return MapOperation<ConvertTo<T>, U>::over({}, x);
  }
}

template <class T, class U>
Expression<T> summed(const Expression<U>& x, const Axis& along) {
  if (x.term().length_along(along) == 0) return Expression<T>(x.term().filled(along, operand_term<T>(T{})));
  return lazy::reduced(lazy::widened<T>(x), Plus(), along);
}

/// What the mean of `T`s is taken in.
template <class T>
using MeanOf = std::conditional_t<Integral<T>, WithLanes<double, lanes_of<T>>, algo::WideSum<T>>;

template <class T>
using RealPart = Lane<ComponentOf<T>>;

template <class Op, Elementwise X>
Expression<std::size_t> place_of_extremum(const char* name, const X& input, const Axis& along) {
  using Found = algo::Indexed<algo::Compared<ElementOf<X>>>;
  const auto x = lazy::with_elements(name, input, along);
  const Expression<Found> indexed = kiln::map(pure([](const auto& value, const Val<std::int64_t>& place) {
                                                return Val<Found>(value, kiln::cast<std::uint64_t>(place));
                                              }),
                                              x, Expression<std::int64_t>(x.term().positions_along(along)));
  return kiln::map(
      pure([](const Val<Found>& found) { return kiln::cast<std::size_t>(found[&Found::index]); }),
      lazy::reduced(indexed, algo::FirstChosen<Op>(), along));
}

}  // namespace detail::lazy

/// The sums along some axes, which are 0 for no elements. Integers are summed in 64 bits, and `half` in
/// `float`.
template <detail::Elementwise X>
auto sum(const X& x, const Axis& along) {
  using namespace detail::lazy;
  return summed<detail::algo::WideSum<ElementOf<X>>>(detail::lazy::shaped(x, along), along);
}

/// The means along some axes: in `double` for integers, and in `float` for `half`. Throws if there are no
/// elements.
template <detail::Elementwise X>
auto mean(const X& x, const Axis& along) {
  using namespace detail::lazy;
  using T = MeanOf<ElementOf<X>>;
  const auto elements = detail::lazy::with_elements("mean", x, along);
  return summed<T>(elements, along) / static_cast<RealPart<T>>(elements.term().length_along(along));
}

/// Waits for the mean of all elements, in the same type.
template <detail::Elementwise X>
  requires(!detail::Vector<typename X::value_type>)
[[nodiscard]] auto mean(const X& x) {
  using T = detail::lazy::MeanOf<typename X::value_type>;
  detail::algo::require_elements("mean", x.size());
  if constexpr (std::integral<typename X::value_type>) {
    // A total in 64 bits is exact, and needs no `double` on the device, but these could make it wrap.
    if (sizeof(typename X::value_type) == 8 || x.size() > std::numeric_limits<std::uint32_t>::max())
      return kiln::sum(kiln::cast<double>(x)) / static_cast<double>(x.size());
  }
  return static_cast<T>(kiln::sum(x)) / static_cast<detail::lazy::RealPart<T>>(x.size());
}

/// The least or greatest elements along some axes, or a NaN if there is one. Throws if there are no elements.
///@{
template <detail::Elementwise X>
auto min(const X& x, const Axis& along) {
  return detail::lazy::reduced(detail::lazy::with_elements("min", x, along), Minimum(), along);
}

template <detail::Elementwise X>
auto max(const X& x, const Axis& along) {
  return detail::lazy::reduced(detail::lazy::with_elements("max", x, along), Maximum(), along);
}
///@}

/// The first index of each of those. Along several axes, it counts through them in row-major order.
///@{
template <detail::Elementwise X>
Expression<std::size_t> argmin(const X& x, const Axis& along) {
  return detail::lazy::place_of_extremum<Minimum>("argmin", x, along);
}

template <detail::Elementwise X>
Expression<std::size_t> argmax(const X& x, const Axis& along) {
  return detail::lazy::place_of_extremum<Maximum>("argmax", x, along);
}
///@}

/// `initial` and the elements along some axes, combined in order and in the type of `initial`. `op` must be
/// associative, but need not commute.
template <detail::Elementwise X, Storable T, OperatorOn<T> Op>
Expression<T> reduce(const X& x, const T& initial, const Op& op, const Axis& along) {
  using namespace detail::lazy;
  using Total = detail::algo::Accumulator<T, Op>;
  const Expression<Total> elements(converted<Total>(detail::lazy::shaped(x, along)));
  if (elements.term().length_along(along) == 0)
    return Expression<T>(elements.term().filled(along, operand_term<T>(initial)));
  return widened<T>(MapOperation<Combining<Op, Total>, Total, Total>::over(
      {op}, detail::algo::accumulator_of<Total>(initial), detail::lazy::reduced(elements, op, along)));
}

}  // namespace kiln
