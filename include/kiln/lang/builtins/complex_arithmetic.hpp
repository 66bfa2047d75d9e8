// The operators of complex numbers.
#pragma once

#include <limits>

#include <kiln/lang/builtins/table.hpp>
#include <kiln/lang/complex.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): `symbol` is an operator
#define KILN_DETAIL_COMPLEX_OPERATOR(symbol, ...)          \
  template <class Z, detail::ComplexOperands<Z> W>         \
  constexpr auto operator symbol(const Z& z, const W& w) { \
    return __VA_ARGS__(z, w);                              \
  }
#define KILN_DETAIL_COMPLEX_UPDATE(symbol, op)                \
  template <detail::Complex Z, detail::RealOrComplex B>       \
  constexpr Val<Z>& operator symbol(Val<Z>& a, const B & b) { \
    return detail::update_complex<detail::Op::op>(a, b);      \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace kiln {
namespace detail {

/// The parts of a complex number, which is loaded once for both.
template <Complex Z>
struct Cartesian {
  Val<ComponentOf<Z>> re;
  Val<ComponentOf<Z>> im;
};

/// `x` in a register of `recorder`, which can be assigned even if `x` is a constant.
template <class T>
constexpr Val<T> in_register(Recorder& recorder, const Val<T>& x) {
  return {Raw{}, recorder, Value::record(recorder, {Op::copy, type_of<T>}, {Access::of(x)})};
}

/// Splits `z`. A constant is first copied into `recorder`, so that formulas over it may be of any length.
template <Complex Z>
constexpr Cartesian<Z> cartesian(const Val<Z>& z, Recorder* recorder = nullptr) {
  if (recorder == nullptr) recorder = Value::find_recorder({Access::of(z)});
  if (recorder == nullptr) return {z.real(), z.imag()};
  const Val<Z> whole = in_register(*recorder, z);
  return {whole.real(), whole.imag()};
}

template <Complex Z>
constexpr Val<Z> complex_product(const Val<Z>& z, const Val<Z>& w) {
  Recorder* const recorder = Value::find_recorder({Access::of(z), Access::of(w)});
  const auto [a, b] = cartesian(z, recorder);
  const auto [c, d] = cartesian(w, recorder);
  return {a * c - b * d, a * d + b * c};
}

/// 1 for an infinity and else 0, with the sign of `x`: the direction in which an infinite number points.
template <class Real>
constexpr Val<Real> direction(const Val<Real>& x) {
  return copysign(select(isinf(x), Real(1), Real(0)), x);
}

/// A power of two that takes a number whose larger part is `largest` away from both ends of the range.
template <class Real>
constexpr Val<Real> safe_scale(const Val<Real>& largest) {
  using Limits = std::numeric_limits<Real>;
  constexpr Real up = 1 / (Limits::epsilon() * Limits::epsilon());
  return select(largest > Limits::max() / 2, Real(0.5),
                select(largest < Limits::min() / Limits::epsilon(), up, Real(1)));
}

/// Smith's method, which squares nothing, on scaled operands. Zeros and infinities follow Annex G of C.
template <Complex Z>
constexpr Val<Z> complex_quotient(const Val<Z>& z, const Val<Z>& w) {
  using Real = ComponentOf<Z>;
  using Limits = std::numeric_limits<Real>;
  Recorder* const recorder = Value::find_recorder({Access::of(z), Access::of(w)});
  const auto [a, b] = cartesian(z, recorder);
  const auto [c, d] = cartesian(w, recorder);
  const auto z_size = named("z_size", fmax(fabs(a), fabs(b)));
  const auto w_size = named("w_size", fmax(fabs(c), fabs(d)));
  const auto z_scale = named("z_scale", safe_scale(z_size));
  const auto w_scale = named("w_scale", safe_scale(w_size));
  const auto is_flat = named("is_flat", fabs(c) >= fabs(d));
  const auto major = named("major", select(is_flat, c, d) * w_scale);
  const auto minor = named("minor", select(is_flat, d, c) * w_scale);
  const auto first = named("first", select(is_flat, a, b) * z_scale);
  const auto second = named("second", select(is_flat, b, a) * z_scale);
  const auto ratio = named("ratio", minor / major);
  const auto denominator = named("denominator", major + minor * ratio);
  const auto scale = named("scale", w_scale / z_scale);
  // A ratio that has underflowed has lost digits, which its product with a large part needs.
  const auto has_underflowed = named("has_underflowed", fabs(ratio) < Limits::min() && fabs(major) >= 1);
  const auto times_ratio = [&](const Val<Real>& x) {
    return select(has_underflowed, minor * (x / major), x * ratio);
  };
  const auto re = named("re", (first + times_ratio(second)) / denominator * scale);
  const auto cross = named("cross", times_ratio(first));
  const auto im = named("im", select(is_flat, second - cross, cross - second) / denominator * scale);

  // Where both parts came out as NaN, the quotient may yet be an infinity or a zero.
  const auto is_lost = named("is_lost", isnan(re) && isnan(im));
  const auto by_zero = named("by_zero", c == 0 && d == 0);
  const auto z_is_infinite = named("z_is_infinite", isinf(z_size));
  const auto w_is_infinite = named("w_is_infinite", isinf(w_size));
  const auto p = select(z_is_infinite, direction(a), a * z_scale);
  const auto q = select(z_is_infinite, direction(b), b * z_scale);
  const auto r = select(w_is_infinite, direction(c), c * w_scale);
  const auto s = select(w_is_infinite, direction(d), d * w_scale);
  const auto size = named("size", select(z_is_infinite == w_is_infinite, Limits::quiet_NaN(),
                                         select(z_is_infinite, Limits::infinity(), Real(0))));
  const auto pole = copysign(Limits::infinity(), c);
  return {select(is_lost, select(by_zero, pole * a, size * (p * r + q * s)), re),
          select(is_lost, select(by_zero, pole * b, size * (q * r - p * s)), im)};
}

/// A real operand stays real, so that `2 * z` costs two products, and makes no NaN of an infinite part.
template <Op Operation>
struct ComplexRule {
  template <class A, class B, class Z = CommonComplex<A, B>>
  static constexpr Val<Z> record(const A& a, const B& b) {
    using Real = ComponentOf<Z>;
    constexpr bool is_sum = Operation == Op::add || Operation == Op::subtract;
    if constexpr (is_sum && !ComplexOperand<A>) {
      const auto [re, im] = cartesian(as<Z>(b));
      return {compute<Real>(Operation, as<Real>(a), re), Operation == Op::add ? im : -im};
    } else if constexpr (is_sum && !ComplexOperand<B>) {
      const auto [re, im] = cartesian(as<Z>(a));
      return {compute<Real>(Operation, re, as<Real>(b)), im};
    } else if constexpr (is_sum) {
      return compute<Z>(Operation, as<Z>(a), as<Z>(b));
    } else if constexpr (!ComplexOperand<B>) {
      return compute<Z>(Operation, as<Z>(a), compute<Z>(Op::construct, as<Real>(b)));
    } else if constexpr (Operation == Op::divide) {
      return complex_quotient(as<Z>(a), as<Z>(b));
    } else if constexpr (!ComplexOperand<A>) {
      return compute<Z>(Operation, compute<Z>(Op::construct, as<Real>(a)), as<Z>(b));
    } else {
      return complex_product(as<Z>(a), as<Z>(b));
    }
  }
};

struct ComplexEqualRule {
  template <class A, class B, class Z = CommonComplex<A, B>>
  static constexpr Val<bool> record(const A& z, const B& w) {
    const auto& left = as<Z>(z);
    const auto& right = as<Z>(w);
    Recorder* const recorder = Value::find_recorder({Access::of(left), Access::of(right)});
    const auto [a, b] = cartesian(left, recorder);
    const auto [c, d] = cartesian(right, recorder);
    return a == c && b == d;
  }
};

template <Op Operation, Complex Z, class B>
constexpr Val<Z>& update_complex(Val<Z>& target, const B& b) {
  static_assert(std::same_as<CommonComplex<Val<Z>, B>, Z>,
                "kiln: this compound assignment narrows its right side; say so with cast<T>(x)");
  constexpr bool is_sum = Operation == Op::add || Operation == Op::subtract;
  if constexpr (is_sum && ComplexOperand<B>) {
    Access::of(target)->assign(*Access::of(as<Z>(b)), Operation);
  } else if constexpr (!is_sum && !ComplexOperand<B>) {
    Access::of(target)->assign(*Access::of(compute<Z>(Op::construct, as<ComponentOf<Z>>(b))), Operation);
  } else {
    target = as<Z>(ComplexRule<Operation>::record(target, b));
  }
  return target;
}

}  // namespace detail

/// As for `std::complex`. One side may be real, or a host number. Division avoids overflow on the way.
///@{
template <detail::Complex Z>
constexpr Val<Z> operator+(const Val<Z>& z) {
  return z;
}
template <detail::Complex Z>
constexpr Val<Z> operator-(const Val<Z>& z) {
  return detail::compute<Z>(detail::Op::negate, z);
}
KILN_DETAIL_COMPLEX_OPERATOR(+, detail::apply<detail::ComplexRule<detail::Op::add>>)
KILN_DETAIL_COMPLEX_OPERATOR(-, detail::apply<detail::ComplexRule<detail::Op::subtract>>)
KILN_DETAIL_COMPLEX_OPERATOR(*, detail::apply<detail::ComplexRule<detail::Op::multiply>>)
KILN_DETAIL_COMPLEX_OPERATOR(/, detail::apply<detail::ComplexRule<detail::Op::divide>>)
KILN_DETAIL_COMPLEX_OPERATOR(==, detail::apply<detail::ComplexEqualRule>)
KILN_DETAIL_COMPLEX_OPERATOR(!=, !detail::apply<detail::ComplexEqualRule>)
KILN_DETAIL_COMPLEX_UPDATE(+=, add)
KILN_DETAIL_COMPLEX_UPDATE(-=, subtract)
KILN_DETAIL_COMPLEX_UPDATE(*=, multiply)
KILN_DETAIL_COMPLEX_UPDATE(/=, divide)
///@}

}  // namespace kiln
