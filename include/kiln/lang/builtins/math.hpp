#pragma once

#include <kiln/lang/logic.hpp>
#include <kiln/lang/operators.hpp>

namespace kiln {
namespace detail {

template <class T>
using IntOf = WithLanes<int, lanes_of<T>>;

/// Floating arguments of one type, and a result of that type.
template <FixedString Name>
struct RealRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    return builtin<RealOf<X...>>(Name.text, operand<RealOf<X...>>(x)...);
  }
};

/// A floating argument and an `int`.
template <FixedString Name>
struct ScaleRule {
  template <class X, class N>
  static constexpr auto record(const X& x, const N& n) {
    using T = RealOf<X>;
    const Val<IntOf<T>>& exponent = n;
    if constexpr (std::same_as<Lane<T>, half>) {
      return unrounded<T>(record(as<WithLanes<float, lanes_of<T>>>(x), exponent));
    } else {
      return builtin<T>(Name.text, as<T>(x), exponent);
    }
  }
};

struct ExponentRule {
  template <class X>
  static constexpr auto record(const X& x) {
    return builtin<IntOf<RealOf<X>>>("ilogb", as<RealOf<X>>(x));
  }
};

struct NextAfterRule {
  template <class X, class Y>
  static constexpr auto record(const X& x, const Y& y) {
    static_assert(sizeof(Lane<RealOf<X, Y>>) > 2,
                  "kiln: nextafter takes float or double; step a half's bits with bit_cast");
    return RealRule<"nextafter">::record(x, y);
  }
};

/// Records a built-in that has a second result. A `half` goes through `float`.
template <class T, class Out, class... X>
constexpr Val<T> with_output(const char* name, Val<Out>& out, const X&... x) {
  using Wide = WithLanes<float, lanes_of<T>>;
  using Real = std::conditional_t<std::same_as<Lane<T>, half>, Wide, T>;
  using Second = std::conditional_t<std::same_as<Lane<Out>, half>, Wide, Out>;
  Recorder& recorder = Value::need_recorder({Access::of(x)..., Access::of(out)});
  const Val<Second> second(Raw{}, recorder, recorder.add({Op::constant, type_of<Second>}));
  const Val<Real> first(Raw{}, Node{.op = Op::call, .type = type_of<Real>, .text = name, .targets = 1},
                        Values{Access::of(second), Access::of(as<Real>(x))...});
  out = as<Out>(second);
  return as<T>(first);
}

}  // namespace detail

template <detail::Operands X>
constexpr auto acos(const X& x) {
  return detail::apply<detail::RealRule<"acos">>(x);
}

template <detail::Operands X>
constexpr auto acosh(const X& x) {
  return detail::apply<detail::RealRule<"acosh">>(x);
}

template <detail::Operands X>
constexpr auto acospi(const X& x) {
  return detail::apply<detail::RealRule<"acospi">>(x);
}

template <detail::Operands X>
constexpr auto asin(const X& x) {
  return detail::apply<detail::RealRule<"asin">>(x);
}

template <detail::Operands X>
constexpr auto asinh(const X& x) {
  return detail::apply<detail::RealRule<"asinh">>(x);
}

template <detail::Operands X>
constexpr auto asinpi(const X& x) {
  return detail::apply<detail::RealRule<"asinpi">>(x);
}

template <detail::Operands X>
constexpr auto atan(const X& x) {
  return detail::apply<detail::RealRule<"atan">>(x);
}

template <detail::Operands X>
constexpr auto atanh(const X& x) {
  return detail::apply<detail::RealRule<"atanh">>(x);
}

template <detail::Operands X>
constexpr auto atanpi(const X& x) {
  return detail::apply<detail::RealRule<"atanpi">>(x);
}

template <detail::Operands X>
constexpr auto cbrt(const X& x) {
  return detail::apply<detail::RealRule<"cbrt">>(x);
}

template <detail::Operands X>
constexpr auto ceil(const X& x) {
  return detail::apply<detail::RealRule<"ceil">>(x);
}

template <detail::Operands X>
constexpr auto cos(const X& x) {
  return detail::apply<detail::RealRule<"cos">>(x);
}

template <detail::Operands X>
constexpr auto cosh(const X& x) {
  return detail::apply<detail::RealRule<"cosh">>(x);
}

template <detail::Operands X>
constexpr auto cospi(const X& x) {
  return detail::apply<detail::RealRule<"cospi">>(x);
}

template <detail::Operands X>
constexpr auto erf(const X& x) {
  return detail::apply<detail::RealRule<"erf">>(x);
}

template <detail::Operands X>
constexpr auto erfc(const X& x) {
  return detail::apply<detail::RealRule<"erfc">>(x);
}

template <detail::Operands X>
constexpr auto exp(const X& x) {
  return detail::apply<detail::RealRule<"exp">>(x);
}

template <detail::Operands X>
constexpr auto exp2(const X& x) {
  return detail::apply<detail::RealRule<"exp2">>(x);
}

template <detail::Operands X>
constexpr auto exp10(const X& x) {
  return detail::apply<detail::RealRule<"exp10">>(x);
}

template <detail::Operands X>
constexpr auto expm1(const X& x) {
  return detail::apply<detail::RealRule<"expm1">>(x);
}

template <detail::Operands X>
constexpr auto fabs(const X& x) {
  return detail::apply<detail::RealRule<"fabs">>(x);
}

template <detail::Operands X>
constexpr auto floor(const X& x) {
  return detail::apply<detail::RealRule<"floor">>(x);
}

template <detail::Operands X>
constexpr auto lgamma(const X& x) {
  return detail::apply<detail::RealRule<"lgamma">>(x);
}

template <detail::Operands X>
constexpr auto log(const X& x) {
  return detail::apply<detail::RealRule<"log">>(x);
}

template <detail::Operands X>
constexpr auto log2(const X& x) {
  return detail::apply<detail::RealRule<"log2">>(x);
}

template <detail::Operands X>
constexpr auto log10(const X& x) {
  return detail::apply<detail::RealRule<"log10">>(x);
}

template <detail::Operands X>
constexpr auto log1p(const X& x) {
  return detail::apply<detail::RealRule<"log1p">>(x);
}

template <detail::Operands X>
constexpr auto logb(const X& x) {
  return detail::apply<detail::RealRule<"logb">>(x);
}

template <detail::Operands X>
constexpr auto rint(const X& x) {
  return detail::apply<detail::RealRule<"rint">>(x);
}

template <detail::Operands X>
constexpr auto round(const X& x) {
  return detail::apply<detail::RealRule<"round">>(x);
}

template <detail::Operands X>
constexpr auto rsqrt(const X& x) {
  return detail::apply<detail::RealRule<"rsqrt">>(x);
}

template <detail::Operands X>
constexpr auto sin(const X& x) {
  return detail::apply<detail::RealRule<"sin">>(x);
}

template <detail::Operands X>
constexpr auto sinh(const X& x) {
  return detail::apply<detail::RealRule<"sinh">>(x);
}

template <detail::Operands X>
constexpr auto sinpi(const X& x) {
  return detail::apply<detail::RealRule<"sinpi">>(x);
}

template <detail::Operands X>
constexpr auto sqrt(const X& x) {
  return detail::apply<detail::RealRule<"sqrt">>(x);
}

template <detail::Operands X>
constexpr auto tan(const X& x) {
  return detail::apply<detail::RealRule<"tan">>(x);
}

template <detail::Operands X>
constexpr auto tanh(const X& x) {
  return detail::apply<detail::RealRule<"tanh">>(x);
}

template <detail::Operands X>
constexpr auto tanpi(const X& x) {
  return detail::apply<detail::RealRule<"tanpi">>(x);
}

template <detail::Operands X>
constexpr auto tgamma(const X& x) {
  return detail::apply<detail::RealRule<"tgamma">>(x);
}

template <detail::Operands X>
constexpr auto trunc(const X& x) {
  return detail::apply<detail::RealRule<"trunc">>(x);
}

template <class X, detail::Operands<X> Y>
constexpr auto atan2(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"atan2">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto atan2pi(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"atan2pi">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto copysign(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"copysign">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto fdim(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"fdim">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto fmax(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"fmax">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto fmin(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"fmin">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto fmod(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"fmod">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto hypot(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"hypot">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto maxmag(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"maxmag">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto minmag(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"minmag">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto pow(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"pow">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto powr(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"powr">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto remainder(const X& x, const Y& y) {
  return detail::apply<detail::RealRule<"remainder">>(x, y);
}

template <class X, class Y, detail::Operands<X, Y> Z>
constexpr auto fma(const X& x, const Y& y, const Z& z) {
  return detail::apply<detail::RealRule<"fma">>(x, y, z);
}

template <class X, class Y, detail::Operands<X, Y> Z>
constexpr auto mad(const X& x, const Y& y, const Z& z) {
  return detail::apply<detail::RealRule<"mad">>(x, y, z);
}

template <class X, detail::Operands<X> Y>
constexpr auto ldexp(const X& x, const Y& n) {
  return detail::apply<detail::ScaleRule<"ldexp">>(x, n);
}

template <class X, detail::Operands<X> Y>
constexpr auto pown(const X& x, const Y& n) {
  return detail::apply<detail::ScaleRule<"pown">>(x, n);
}

template <class X, detail::Operands<X> Y>
constexpr auto rootn(const X& x, const Y& n) {
  return detail::apply<detail::ScaleRule<"rootn">>(x, n);
}

template <detail::Operands X>
constexpr auto ilogb(const X& x) {
  return detail::apply<detail::ExponentRule>(x);
}

template <class X, detail::Operands<X> Y>
constexpr auto nextafter(const X& x, const Y& y) {
  return detail::apply<detail::NextAfterRule>(x, y);
}

/// A quiet NaN, of the floating type that is as wide as `code`.
template <detail::Integral T>
  requires(std::is_unsigned_v<detail::Lane<T>> && sizeof(detail::Lane<T>) >= 4)
constexpr auto nan(const Val<T>& code) {
  using Real = std::conditional_t<sizeof(detail::Lane<T>) == 4, float, double>;
  return detail::builtin<detail::WithLanes<Real, detail::lanes_of<T>>>("nan", code);
}

/// Returns the part of `x` above its floor, and stores the floor.
template <detail::Floating T>
constexpr Val<T> fract(const Val<T>& x, Val<T>* out) {
  return detail::with_output<T>("fract", *out, x);
}

/// Returns the fractional part of `x`, and stores the integral part.
template <detail::Floating T>
constexpr Val<T> modf(const Val<T>& x, Val<T>* out) {
  return detail::with_output<T>("modf", *out, x);
}

/// Returns the sine, and stores the cosine.
template <detail::Floating T>
constexpr Val<T> sincos(const Val<T>& x, Val<T>* out) {
  return detail::with_output<T>("sincos", *out, x);
}

/// Returns the mantissa, and stores the exponent.
template <detail::Floating T>
constexpr Val<T> frexp(const Val<T>& x, Val<detail::IntOf<T>>* out) {
  return detail::with_output<T>("frexp", *out, x);
}

/// Returns `lgamma(x)`, and stores the sign of the gamma function.
template <detail::Floating T>
constexpr Val<T> lgamma_r(const Val<T>& x, Val<detail::IntOf<T>>* out) {
  // NVIDIA's own gives the wrong sign. Left of zero, gamma is negative wherever the floor is odd.
  const Val<T> value = x;
  *out = select(value < 0 && fmod(floor(value), 2) != 0, -1, 1);
  return lgamma(value);
}

/// Returns `remainder(x, y)`, and stores the low bits of the quotient.
template <detail::Floating T>
constexpr Val<T> remquo(const Val<T>& x, const std::type_identity_t<Val<T>>& y, Val<detail::IntOf<T>>* out) {
  return detail::with_output<T>("remquo", *out, x, y);
}

}  // namespace kiln
