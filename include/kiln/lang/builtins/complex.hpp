// The functions of complex numbers.
#pragma once

#include <numbers>
#include <utility>

#include <kiln/lang/builtins/complex_arithmetic.hpp>
#include <kiln/lang/builtins/irregular.hpp>

namespace kiln {
namespace detail {

/// `std::complex<Real>`, found without its header: argument-dependent lookup reaches `std::polar`.
template <class Real>
using StandardComplex =
    typename WithComponent<decltype(polar(std::type_identity<Real>(), std::type_identity<Real>())),
                           Real>::type;

struct PolarRule {
  template <class A, class B, class Z = StandardComplex<RealOf<A, B>>>
  static constexpr Val<Z> record(const A& magnitude, const B& angle) {
    const Val<ComponentOf<Z>> radius = as<ComponentOf<Z>>(magnitude);
    const Val<ComponentOf<Z>> turn = as<ComponentOf<Z>>(angle);
    return {radius * cos(turn), radius * sin(turn)};
  }
};

template <class Body>
constexpr void record_if(Recorder& recorder, const Val<bool>& condition, const Body& body) {
  record_block(recorder, {Op::if_}, {Access::of(condition)->read(recorder)}, body);
}

/// The product of Annex G of C, in which an infinite factor gives an infinity and not two NaNs.
template <Complex Z>
constexpr Val<Z> product_with_infinities(Recorder& recorder, const Val<Z>& z, const Val<Z>& w) {
  using Real = ComponentOf<Z>;
  const auto left = cartesian(z, &recorder);
  const auto right = cartesian(w, &recorder);
  const auto ac = left.re * right.re, bd = left.im * right.im;
  const auto ad = left.re * right.im, bc = left.im * right.re;
  const auto plain_re = ac - bd, plain_im = ad + bc;
  const auto is_unbounded = [](const Cartesian<Z>& factor) { return isinf(factor.re) || isinf(factor.im); };
  const auto bounded = [&](const Cartesian<Z>& factor) {
    const auto part = [&](const Val<Real>& x) {
      return select(is_unbounded(factor) || isnan(x), direction(x), x);
    };
    return Val<Z>(part(factor.re), part(factor.im));
  };
  const auto [re, im] = cartesian(complex_product(bounded(left), bounded(right)));
  const auto is_infinite =
      isinf(ac) || isinf(bd) || isinf(ad) || isinf(bc) || is_unbounded(left) || is_unbounded(right);
  const auto size =
      select(is_infinite, std::numeric_limits<Real>::infinity(), std::numeric_limits<Real>::quiet_NaN());
  return select(isnan(plain_re) && isnan(plain_im), Val<Z>(size * re, size * im), Val<Z>(plain_re, plain_im));
}

/// By repeated squaring. It records no statement, so a guard covers it as it covers any other value.
template <Complex Z, std::integral Integer>
constexpr Val<Z> integer_power(const Val<Z>& z, Integer exponent) {
  using Bits = std::make_unsigned_t<Integer>;
  Recorder& recorder = Value::need_recorder({Access::of(z)});
  Bits bits = exponent > 0 ? static_cast<Bits>(exponent) : Bits{0} - static_cast<Bits>(exponent);
  const auto raise = [&](const auto& self, const Val<Z>& square, const Val<Z>& power) -> Val<Z> {
    bits >>= 1U;
    if (bits == 0) return power;
    const Val<Z> next = product_with_infinities(recorder, square, square);
    if ((bits & 1U) == 0) return self(self, next, power);
    return self(self, next, product_with_infinities(recorder, power, next));
  };
  const Val<Z> one(1);
  const Val<Z> power = raise(raise, z, (bits & 1U) != 0 ? z : one);
  if (std::cmp_less(exponent, 0)) return complex_quotient(one, power);
  return power;
}

/// The same in a device loop.
template <Complex Z, std::integral Integer>
constexpr Val<Z> integer_power(const Val<Z>& z, const Val<Integer>& exponent) {
  using Bits = std::make_unsigned_t<Integer>;
  Recorder& recorder = Value::need_recorder({Access::of(z), Access::of(exponent)});
  const auto signed_count = in_register(recorder, exponent);
  const auto count = as<Bits>(signed_count);
  auto bits = in_register(recorder, select(signed_count > 0, count, Bits{0} - count));
  auto square = in_register(recorder, z);
  auto power = in_register(recorder, select((bits & 1U) != 0U, square, Val<Z>(1)));
  record_block(recorder, {Op::loop}, {}, [&] {
    recorder.add({Op::loop_test}, {Access::of(bits > 1U)->read(recorder)});
    bits = bits >> 1;
    square = product_with_infinities(recorder, square, square);
    record_if(recorder, (bits & 1U) != 0U, [&] { power = product_with_infinities(recorder, power, square); });
  });
  if constexpr (std::is_signed_v<Integer>)
    record_if(recorder, signed_count < 0, [&] { power = complex_quotient(Val<Z>(1), power); });
  return power;
}

/// The largest whole number whose exponential is finite.
template <class Real>
inline constexpr Real exp_limit = std::same_as<Real, float> ? 88 : 709;

/// `p * cosh(y)` and `q * sinh(y)`, where `p` and `q` are the sine and the cosine of one angle. A zero factor
/// gives a zero, whatever the other is.
template <Complex Z, class Real = ComponentOf<Z>>
constexpr Cartesian<Z> hyperbolic_products(const Val<Real>& p, const Val<Real>& q, const Val<Real>& y) {
  const auto is_large = named("is_large", fabs(y) > exp_limit<Real>);
  const auto root = named("root", exp(fabs(y) / 4));
  const auto grown = [&](const Val<Real>& factor) { return factor * root * (root / 2) * root * root; };
  const auto signed_q = q * copysign(Real(1), y);
  return {select(p == 0, p, select(is_large, grown(p), p * cosh(y))),
          select(q == 0, signed_q,
                 select(y == 0 && isnan(q), y, select(is_large, grown(signed_q), q * sinh(y))))};
}

}  // namespace detail

/// The real part.
template <detail::Complex Z>
constexpr auto real(const Val<Z>& z) {
  return z.real();
}

/// The imaginary part.
template <detail::Complex Z>
constexpr auto imag(const Val<Z>& z) {
  return z.imag();
}

/// The complex conjugate.
template <detail::Complex Z>
constexpr Val<Z> conj(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  return {x, -y};
}

/// The square of the magnitude.
template <detail::Complex Z>
constexpr auto norm(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  return x * x + y * y;
}

/// The magnitude.
template <detail::Complex Z>
constexpr auto abs(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  return hypot(x, y);
}

/// The angle, from -pi to pi.
template <detail::Complex Z>
constexpr auto arg(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  return atan2(y, x);
}

/// The `std::complex` of this magnitude and angle. The caller includes `<complex>`.
template <class A, detail::Operands<A> B>
  requires(!detail::Vector<detail::Plain<A>> && !detail::Vector<detail::Plain<B>>)
constexpr auto polar(const A& magnitude, const B& angle) {
  return detail::apply<detail::PolarRule>(magnitude, angle);
}

/// The same, chosen over `std::polar` where both are visible.
template <detail::Number T>
constexpr auto polar(const Val<T>& magnitude, const Val<T>& angle) {
  return detail::apply<detail::PolarRule>(magnitude, angle);
}

/// e to the power `z`.
template <detail::Complex Z>
constexpr Val<Z> exp(const Val<Z>& z) {
  using Real = detail::ComponentOf<Z>;
  const auto [x, y] = detail::cartesian(z);
  // A part can be finite where the magnitude is not, so a large one is applied as four equal factors.
  const auto is_large = named("is_large", x > detail::exp_limit<Real>);
  const auto factor = named("factor", exp(select(is_large, x / 4, x)));
  const auto scaled = [&](const Val<Real>& part) {
    const auto once = part * factor;
    return select(is_large, once * factor * factor * factor, once);
  };
  // A magnitude of exactly 0 or infinity stays so at any angle.
  const auto needs_no_angle = named("needs_no_angle", isinf(x) && !isfinite(y));
  return {select(needs_no_angle, factor, scaled(cos(y))),
          select(y == 0 || (needs_no_angle && x < 0), copysign(Real(0), y), scaled(sin(y)))};
}

/// The principal logarithm. Near the unit circle `log1p` keeps the digits that `log(abs(z))` would lose.
template <detail::Complex Z>
constexpr Val<Z> log(const Val<Z>& z) {
  using Real = detail::ComponentOf<Z>;
  const auto [x, y] = detail::cartesian(z);
  const auto major = named("major", fmax(fabs(x), fabs(y)));
  const auto minor = named("minor", fmin(fabs(x), fabs(y)));
  const auto scale = named("scale", detail::safe_scale(major));
  const auto radius = named("radius", hypot(x * scale, y * scale));
  const auto near_one = log1p((major - 1) * (major + 1) + minor * minor) * 0.5;
  const auto elsewhere = log(radius) - detail::as<Real>(ilogb(scale)) * std::numbers::ln2_v<Real>;
  return {select(radius > 0.5 && radius < 2, near_one, elsewhere), atan2(y, x)};
}

/// The square root with no negative real part. It is scaled, so as neither to overflow nor to underflow.
template <detail::Complex Z>
constexpr Val<Z> sqrt(const Val<Z>& z) {
  using Real = detail::ComponentOf<Z>;
  const auto [x, y] = detail::cartesian(z);
  const auto is_large = named("is_large", fmax(fabs(x), fabs(y)) > 1);
  const auto scale = named("scale", select(is_large, Real(0x1p-3), Real(0x1p61)));
  const auto root = sqrt(fabs(x * scale) + hypot(x * scale, y * scale));
  const auto major = named("major", select(isinf(y), fabs(y), root * select(is_large, 2, Real(0x1p-31))));
  const auto minor = named("minor", select(major == 0 || isinf(y), major, fabs(y) / (2 * major)));
  const auto is_right = x >= 0;
  return {select(is_right, major, minor), copysign(select(is_right, minor, major), y)};
}

/// An integer exponent gives products, and any other `exp(exponent * log(base))`. 0 to the power 0 is 1.
template <class A, detail::ComplexOperands<A> B>
constexpr auto pow(const A& base, const B& exponent) {
  using Z = detail::CommonComplex<A, B>;
  const Val<Z> z = detail::as<Z>(base);
  if constexpr (std::integral<detail::Plain<B>> && detail::Host<B>) {
    return detail::integer_power(z, +static_cast<detail::Plain<B>>(exponent));
  } else if constexpr (std::integral<detail::Plain<B>>) {
    return detail::integer_power(z, detail::as<detail::Promoted<detail::Plain<B>>>(exponent));
  } else {
    const Val<Z> w = detail::as<Z>(exponent);
    auto& recorder = detail::Value::need_recorder({detail::Access::of(z), detail::Access::of(w)});
    const auto [x, y] = detail::cartesian(z, &recorder);
    const auto [u, v] = detail::cartesian(w, &recorder);
    const Val<Z> logarithm = log(Val<Z>(x, y));
    const Val<Z> power = [&]() -> Val<Z> {
      if constexpr (detail::ComplexOperand<B>) {
        return exp(detail::product_with_infinities(recorder, w, logarithm));
      } else {
        const auto [growth, angle] = detail::cartesian(logarithm * w.real());
        const auto either = growth + angle;
        return select(isnan(growth) || isnan(angle), Val<Z>(either, either), exp(Val<Z>(growth, angle)));
      }
    }();
    const Val<Z> general = select(x == 0 && y == 0 && u == 0 && v == 0, Val<Z>(1), power);
    if constexpr (detail::ComplexOperand<A> && detail::ComplexOperand<B>) {
      return general;
    } else {
      // The real function is exact where the logarithm is not.
      return select(x > 0 && y == 0 && v == 0, Val<Z>(pow(x, u)), general);
    }
  }
}

/// The sine.
template <detail::Complex Z>
constexpr Val<Z> sin(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  const auto [re, im] = detail::hyperbolic_products<Z>(sin(x), cos(x), y);
  return {re, select(isinf(y) && !isfinite(x), fabs(y), im)};
}

/// The cosine.
template <detail::Complex Z>
constexpr Val<Z> cos(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  const auto [re, im] = detail::hyperbolic_products<Z>(cos(x), -sin(x), y);
  return {select(isinf(y) && !isfinite(x), fabs(y), re), im};
}

}  // namespace kiln
