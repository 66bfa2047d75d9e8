#pragma once

#include <kiln/lang/builtins/math.hpp>

namespace kiln {
namespace detail {

/// The faster, less exact functions, which exist for `float` alone.
template <FixedString Name>
struct ApproximateRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    static_assert(std::same_as<Lane<Common<X...>>, float>,
                  "kiln: native_ and half_ functions take float; use cast<float>(x), or the exact function");
    return RealRule<Name>::record(x...);
  }
};

}  // namespace detail

template <detail::Operands X>
constexpr auto native_cos(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_cos">>(x);
}

template <detail::Operands X>
constexpr auto native_exp(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_exp">>(x);
}

template <detail::Operands X>
constexpr auto native_exp2(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_exp2">>(x);
}

template <detail::Operands X>
constexpr auto native_exp10(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_exp10">>(x);
}

template <detail::Operands X>
constexpr auto native_log(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_log">>(x);
}

template <detail::Operands X>
constexpr auto native_log2(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_log2">>(x);
}

template <detail::Operands X>
constexpr auto native_log10(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_log10">>(x);
}

template <detail::Operands X>
constexpr auto native_recip(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_recip">>(x);
}

template <detail::Operands X>
constexpr auto native_rsqrt(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_rsqrt">>(x);
}

template <detail::Operands X>
constexpr auto native_sin(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_sin">>(x);
}

template <detail::Operands X>
constexpr auto native_sqrt(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_sqrt">>(x);
}

template <detail::Operands X>
constexpr auto native_tan(const X& x) {
  return detail::apply<detail::ApproximateRule<"native_tan">>(x);
}

template <class X, detail::Operands<X> Y>
constexpr auto native_divide(const X& x, const Y& y) {
  return detail::apply<detail::ApproximateRule<"native_divide">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto native_powr(const X& x, const Y& y) {
  return detail::apply<detail::ApproximateRule<"native_powr">>(x, y);
}

template <detail::Operands X>
constexpr auto half_cos(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_cos">>(x);
}

template <detail::Operands X>
constexpr auto half_exp(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_exp">>(x);
}

template <detail::Operands X>
constexpr auto half_exp2(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_exp2">>(x);
}

template <detail::Operands X>
constexpr auto half_exp10(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_exp10">>(x);
}

template <detail::Operands X>
constexpr auto half_log(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_log">>(x);
}

template <detail::Operands X>
constexpr auto half_log2(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_log2">>(x);
}

template <detail::Operands X>
constexpr auto half_log10(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_log10">>(x);
}

template <detail::Operands X>
constexpr auto half_recip(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_recip">>(x);
}

template <detail::Operands X>
constexpr auto half_rsqrt(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_rsqrt">>(x);
}

template <detail::Operands X>
constexpr auto half_sin(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_sin">>(x);
}

template <detail::Operands X>
constexpr auto half_sqrt(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_sqrt">>(x);
}

template <detail::Operands X>
constexpr auto half_tan(const X& x) {
  return detail::apply<detail::ApproximateRule<"half_tan">>(x);
}

template <class X, detail::Operands<X> Y>
constexpr auto half_divide(const X& x, const Y& y) {
  return detail::apply<detail::ApproximateRule<"half_divide">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto half_powr(const X& x, const Y& y) {
  return detail::apply<detail::ApproximateRule<"half_powr">>(x, y);
}

}  // namespace kiln
