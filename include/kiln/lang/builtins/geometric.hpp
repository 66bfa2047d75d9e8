#pragma once

#include <kiln/lang/builtins/apply.hpp>

namespace kiln {
namespace detail {

/// Floating vectors of up to four lanes, and a result that is one number or such a vector.
template <FixedString Name, bool IsVector, bool IsApproximate = false>
struct GeometricRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    using T = Common<X...>;
    static_assert(
        Floating<T> && lanes_of<T> <= 4,
        "kiln: geometric functions take floating vectors of up to 4 lanes; cast or swizzle the argument");
    static_assert(!IsApproximate || std::same_as<Lane<T>, float>,
                  "kiln: fast_ functions take float; use cast<float>(x), or the exact function");
    return builtin<std::conditional_t<IsVector, T, Lane<T>>>(Name.text, operand<T>(x)...);
  }
};

struct CrossRule {
  template <class X, class Y>
  static constexpr auto record(const X& x, const Y& y) {
    static_assert(lanes_of<Common<X, Y>> >= 3, "kiln: cross takes vectors of 3 or 4 lanes");
    return GeometricRule<"cross", true>::record(x, y);
  }
};

}  // namespace detail

template <class X, detail::Operands<X> Y>
  requires(detail::Traced<X> || detail::Traced<Y>)
constexpr auto dot(const X& x, const Y& y) {
  return detail::GeometricRule<"dot", false>::record(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto distance(const X& x, const Y& y) {
  return detail::apply<detail::GeometricRule<"distance", false>>(x, y);
}

// Where both are visible, this is more specialized than `std::distance`.
template <detail::Floating T>
constexpr auto distance(const Val<T>& x, const Val<T>& y) {
  return detail::GeometricRule<"distance", false>::record(x, y);
}

template <detail::Operands X>
constexpr auto length(const X& x) {
  return detail::apply<detail::GeometricRule<"length", false>>(x);
}

template <detail::Operands X>
constexpr auto normalize(const X& x) {
  return detail::apply<detail::GeometricRule<"normalize", true>>(x);
}

template <class X, detail::Operands<X> Y>
constexpr auto cross(const X& x, const Y& y) {
  return detail::apply<detail::CrossRule>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto fast_distance(const X& x, const Y& y) {
  return detail::apply<detail::GeometricRule<"fast_distance", false, true>>(x, y);
}

template <detail::Operands X>
constexpr auto fast_length(const X& x) {
  return detail::apply<detail::GeometricRule<"fast_length", false, true>>(x);
}

template <detail::Operands X>
constexpr auto fast_normalize(const X& x) {
  return detail::apply<detail::GeometricRule<"fast_normalize", true, true>>(x);
}

}  // namespace kiln
