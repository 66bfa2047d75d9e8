#pragma once

#include <kiln/lang/builtins/apply.hpp>

namespace kiln {
namespace detail {

/// The common type of the traced arguments. Host integers adopt it, so that `rotate(byte, 3)` turns a byte.
template <class First, class... Rest>
constexpr auto traced_type() {
  if constexpr (Traced<First>) {
    return Common<First, std::conditional_t<Traced<Rest>, Rest, First>...>{};
  } else {
    return traced_type<Rest...>();
  }
}

template <class... X>
using IntegerOf = decltype(traced_type<X...>());

template <class T>
using UnsignedOf = WithLanes<std::make_unsigned_t<Lane<T>>, lanes_of<T>>;

/// Integer arguments of one type, and a result of that type or of its unsigned twin.
template <FixedString Name, bool IsUnsigned = false>
struct IntegerRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    using T = IntegerOf<X...>;
    static_assert((Integral<Plain<X>> && ...) && !Boolean<T>,
                  "kiln: this function takes integers; convert with cast<T>(x)");
    return builtin<std::conditional_t<IsUnsigned, UnsignedOf<T>, T>>(Name.text, operand<T>(x)...);
  }
};

template <FixedString Name>
struct Integer24Rule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    static_assert(sizeof(Lane<IntegerOf<X...>>) == 4,
                  "kiln: mul24 and mad24 take 32-bit integers; convert with cast<int>(x)");
    return IntegerRule<Name>::record(x...);
  }
};

struct UpsampleRule {
  template <class High, class Low>
  static constexpr auto record(const High& high, const Low& low) {
    using T = Plain<High>;
    constexpr std::size_t bytes = sizeof(Lane<T>);
    static_assert(Integral<T> && bytes < 8,
                  "kiln: upsample joins integers of 8, 16 or 32 bits; convert with cast<T>(x)");
    using Signed = std::conditional_t<bytes == 1, std::int16_t,
                                      std::conditional_t<bytes == 2, std::int32_t, std::int64_t>>;
    using Wide = std::conditional_t<std::is_signed_v<Lane<T>>, Signed, std::make_unsigned_t<Signed>>;
    const Val<UnsignedOf<T>>& bottom = low;
    return builtin<WithLanes<Wide, lanes_of<T>>>("upsample", as<T>(high), bottom);
  }
};

}  // namespace detail

template <detail::Operands X>
constexpr auto clz(const X& x) {
  return detail::apply<detail::IntegerRule<"clz">>(x);
}

template <detail::Operands X>
constexpr auto popcount(const X& x) {
  return detail::apply<detail::IntegerRule<"popcount">>(x);
}

template <class X, detail::Operands<X> Y>
constexpr auto add_sat(const X& x, const Y& y) {
  return detail::apply<detail::IntegerRule<"add_sat">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto sub_sat(const X& x, const Y& y) {
  return detail::apply<detail::IntegerRule<"sub_sat">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto hadd(const X& x, const Y& y) {
  return detail::apply<detail::IntegerRule<"hadd">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto rhadd(const X& x, const Y& y) {
  return detail::apply<detail::IntegerRule<"rhadd">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto mul_hi(const X& x, const Y& y) {
  return detail::apply<detail::IntegerRule<"mul_hi">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto rotate(const X& x, const Y& y) {
  return detail::apply<detail::IntegerRule<"rotate">>(x, y);
}

template <class X, class Y, detail::Operands<X, Y> Z>
constexpr auto mad_hi(const X& x, const Y& y, const Z& z) {
  return detail::apply<detail::IntegerRule<"mad_hi">>(x, y, z);
}

template <class X, class Y, detail::Operands<X, Y> Z>
constexpr auto mad_sat(const X& x, const Y& y, const Z& z) {
  return detail::apply<detail::IntegerRule<"mad_sat">>(x, y, z);
}

/// The distance between two integers, which is unsigned.
template <class X, detail::Operands<X> Y>
constexpr auto abs_diff(const X& x, const Y& y) {
  return detail::apply<detail::IntegerRule<"abs_diff", true>>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto mul24(const X& x, const Y& y) {
  return detail::apply<detail::Integer24Rule<"mul24">>(x, y);
}

template <class X, class Y, detail::Operands<X, Y> Z>
constexpr auto mad24(const X& x, const Y& y, const Z& z) {
  return detail::apply<detail::Integer24Rule<"mad24">>(x, y, z);
}

template <class X, detail::Operands<X> Y>
constexpr auto upsample(const X& high, const Y& low) {
  return detail::apply<detail::UpsampleRule>(high, low);
}

}  // namespace kiln
