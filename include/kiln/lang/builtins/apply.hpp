// Sends an operator or a built-in to its rule, for values, tiles or whole arrays.
#pragma once

#include <kiln/lang/val.hpp>

namespace kiln::detail {

/// A string literal as a template argument.
template <std::size_t Size>
struct FixedString {
  char text[Size] = {};

  constexpr FixedString(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }
};

/// Defined in array/: `make` builds the expression that applies `Rule` to each element.
template <class Rule>
struct ForEachElement;

/// The same for tiles, in group/.
template <class Rule>
struct ForEachInTile;

/// Every operator and built-in goes through here, with its typing rule as `Rule::record`.
template <class Rule, class... X>
constexpr auto apply(const X&... operands) {
  if constexpr ((Elementwise<X> || ...)) {
    return ForEachElement<Rule>::make(operands...);
  } else if constexpr ((is_tile<X> || ...)) {
    return ForEachInTile<Rule>::make(operands...);
  } else {
    return Rule::record(operands...);
  }
}

/// `x` as the short floats of a `T`, which are rounded only when they are stored; see
/// ir/passes/widen_half.hpp.
template <class T, class X>
constexpr Val<T> unrounded(const X& x) {
  const auto& wide = as<WithLanes<float, lanes_of<T>>>(require_fit<float>(x));
  return {Raw{}, Node{Op::cast, type_of<T>, 1}, Values{Access::of(wide)}};
}

/// An operand of an operation on `T`. A host number that does not fit the lanes is refused.
template <class T, class X>
constexpr decltype(auto) operand(const X& x) {
  if constexpr (ShortFloat<Lane<T>> && !std::same_as<Lane<Plain<X>>, Lane<T>>) {
    return unrounded<T>(x);
  } else {
    if constexpr (sizeof(Plain<X>) > sizeof(Lane<T>)) require_fit<Lane<T>>(x);
    return as<T>(x);
  }
}

/// Records a call of the built-in `name`, which has no effect but its result.
template <class Result, class... X>
constexpr Val<Result> builtin(const char* name, const X&... arguments) {
  return {Raw{}, Node{.op = Op::builtin, .type = type_of<Result>, .text = name},
          Values{Access::of(arguments)...}};
}

/// A boolean for each lane of `T`.
template <class T>
using MaskOf = WithLanes<bool, lanes_of<T>>;

/// What a floating-point function computes in. As in <cmath>, integers are taken as `double`.
template <class... X>
using RealOf =
    std::conditional_t<Floating<Common<X...>>, Common<X...>, WithLanes<double, lanes_of<Common<X...>>>>;

}  // namespace kiln::detail
