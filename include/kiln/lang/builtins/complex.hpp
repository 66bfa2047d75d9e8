#pragma once

#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include <kiln/lang/builtins/math.hpp>
#include <kiln/lang/builtins/relational.hpp>
#include <kiln/lang/logic.hpp>
#include <kiln/lang/operators.hpp>

namespace kiln {
namespace detail {

template <class X>
concept ComplexOperand = Complex<Plain<X>>;

template <class X>
concept RealOrComplex = ComplexOperand<X> || Number<Plain<X>>;

/// Operands of which one is complex and one is traced. That may be the same one.
template <class B, class A>
concept ComplexOperands = (ComplexOperand<A> || ComplexOperand<B>) && (Traced<A> || Traced<B>) &&
                          RealOrComplex<A> && RealOrComplex<B>;

template <class X>
struct ComponentType {
  using type = X;
};

template <Complex Z>
struct ComponentType<Z> {
  using type = typename Z::value_type;
};

template <Complex Z>
struct ComponentType<Val<Z>> {
  using type = Val<typename Z::value_type>;
};

/// The real operand that follows the same rules of conversion as `X`.
template <class X>
using ComponentOf = typename ComponentType<X>::type;

template <class Z, class Real>
struct WithComponent;

template <template <class> class Z, class Old, class Real>
struct WithComponent<Z<Old>, Real> {
  using type = Z<std::conditional_t<std::same_as<Real, half>, float, Real>>;
};

template <class A, class B>
using CommonComplex = typename WithComponent<Plain<std::conditional_t<ComplexOperand<A>, A, B>>,
                                             Common<ComponentOf<A>, ComponentOf<B>>>::type;

/// `std::complex<Real>`, found without its header: argument-dependent lookup reaches `std::polar`.
template <class Real>
using StandardComplex =
    typename WithComponent<decltype(polar(std::type_identity<Real>(), std::type_identity<Real>())),
                           Real>::type;

}  // namespace detail

/// A `std::complex` on the device. It prints as a vector of two lanes.
template <detail::Complex Z>
class Val<Z> : public detail::bases::ValBase<Z> {
  using Base = detail::bases::ValBase<Z>;
  using Real = typename Z::value_type;

 public:
  using Base::Base;

  constexpr Val() = default;
  constexpr Val(const Val&) = default;
  constexpr Val(Val&&) = default;

  /// From a real or a complex number, traced or host. Narrowing must be explicit, as for `Val<float>`.
  template <detail::RealOrComplex X>
    requires(!std::same_as<X, Val>)
  constexpr explicit(!detail::Converts<detail::ComponentOf<X>, Real>) Val(const X& x)
      : Base([&] { return convert(x); }) {}

  constexpr Val(const Val<Real>& re, const Val<Real>& im) : Base([&] { return join(re, im); }) {}

  template <class X>
  constexpr Val(detail::Cast /*tag*/, const X& x) : Base([&] { return convert(x); }) {}

  constexpr ~Val() = default;

  constexpr Val& operator=(const Val&) & = default;

  template <class X = void>
  constexpr void operator=(const Val& /*other*/) const& {
    detail::refuse_write<X>();
  }

  [[nodiscard]] constexpr Val<Real> real() const { return read(0); }
  [[nodiscard]] constexpr Val<Real> imag() const { return read(1); }
  constexpr void real(const Val<Real>& re) { place(0) = re; }
  constexpr void imag(const Val<Real>& im) { place(1) = im; }

 private:
  [[nodiscard]] constexpr Val<Real> read(unsigned lane) const {
    return {detail::Raw{}, detail::Node{detail::Op::lanes, detail::type_of<Real>, lane},
            detail::Values{&this->value_}};
  }

  constexpr Val<Real>& place(unsigned lane) {
    return detail::make_place<Real>({.op = detail::Op::lanes, .bits = lane}, {&this->value_});
  }

  static constexpr detail::Value join(const Val<Real>& re, const Val<Real>& im) {
    return {{detail::Op::construct, detail::type_of<Z>}, {detail::Access::of(re), detail::Access::of(im)}};
  }

  template <class X>
  static constexpr detail::Value convert(const X& x) {
    if constexpr (detail::Complex<X>) {
      return join(x.real(), x.imag());
    } else if constexpr (detail::ComplexOperand<X>) {
      return {{detail::Op::cast, detail::type_of<Z>}, {detail::Access::of(x)}};
    } else {
      return join(detail::as<Real>(x), Val<Real>());
    }
  }
};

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

/// `recorder`, if there is one, takes in a constant that was made without it, and so any formula over that.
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

template <detail::Complex Z>
constexpr Val<Z> operator+(const Val<Z>& z) {
  return z;
}

template <detail::Complex Z>
constexpr Val<Z> operator-(const Val<Z>& z) {
  return detail::compute<Z>(detail::Op::negate, z);
}

template <class A, detail::ComplexOperands<A> B>
constexpr auto operator+(const A& a, const B& b) {
  return detail::apply<detail::ComplexRule<detail::Op::add>>(a, b);
}

template <class A, detail::ComplexOperands<A> B>
constexpr auto operator-(const A& a, const B& b) {
  return detail::apply<detail::ComplexRule<detail::Op::subtract>>(a, b);
}

template <class A, detail::ComplexOperands<A> B>
constexpr auto operator*(const A& a, const B& b) {
  return detail::apply<detail::ComplexRule<detail::Op::multiply>>(a, b);
}

template <class A, detail::ComplexOperands<A> B>
constexpr auto operator/(const A& a, const B& b) {
  return detail::apply<detail::ComplexRule<detail::Op::divide>>(a, b);
}

template <class A, detail::ComplexOperands<A> B>
constexpr auto operator==(const A& a, const B& b) {
  return detail::apply<detail::ComplexEqualRule>(a, b);
}

template <class A, detail::ComplexOperands<A> B>
constexpr auto operator!=(const A& a, const B& b) {
  return !detail::apply<detail::ComplexEqualRule>(a, b);
}

template <detail::Complex Z, detail::RealOrComplex B>
constexpr Val<Z>& operator+=(Val<Z>& a, const B& b) {
  return detail::update_complex<detail::Op::add>(a, b);
}

template <detail::Complex Z, detail::RealOrComplex B>
constexpr Val<Z>& operator-=(Val<Z>& a, const B& b) {
  return detail::update_complex<detail::Op::subtract>(a, b);
}

template <detail::Complex Z, detail::RealOrComplex B>
constexpr Val<Z>& operator*=(Val<Z>& a, const B& b) {
  return detail::update_complex<detail::Op::multiply>(a, b);
}

template <detail::Complex Z, detail::RealOrComplex B>
constexpr Val<Z>& operator/=(Val<Z>& a, const B& b) {
  return detail::update_complex<detail::Op::divide>(a, b);
}

/// To a complex number from a real one, or from one of another precision.
template <detail::Complex Z, detail::RealOrComplex X>
constexpr auto cast(const X& x) {
  if constexpr (detail::Traced<X>) {
    return Val<Z>(detail::as<Z>(x));
  } else if constexpr (detail::Complex<X>) {
    return Z(x);
  } else {
    return Z(detail::host_cast<detail::ComponentOf<Z>>(x));
  }
}

/// A complex number as the vector of its two parts.
template <detail::Vector V, detail::Complex Z>
  requires std::same_as<V, Vec<detail::ComponentOf<Z>, 2>>
constexpr Val<V> bit_cast(const Val<Z>& z) {
  return detail::compute<V>(detail::Op::bit_cast, z);
}

/// The reverse.
template <detail::Complex Z>
constexpr Val<Z> bit_cast(const Val<Vec<typename Z::value_type, 2>>& parts) {
  return detail::compute<Z>(detail::Op::bit_cast, parts);
}

template <detail::Complex Z>
constexpr auto real(const Val<Z>& z) {
  return z.real();
}

template <detail::Complex Z>
constexpr auto imag(const Val<Z>& z) {
  return z.imag();
}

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

template <detail::Complex Z>
constexpr auto abs(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  return hypot(x, y);
}

template <detail::Complex Z>
constexpr auto arg(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  return atan2(y, x);
}

/// The `std::complex` of this magnitude and angle. The caller includes <complex>.
template <class A, detail::Operands<A> B>
  requires(!detail::Vector<detail::Plain<A>> && !detail::Vector<detail::Plain<B>>)
constexpr auto polar(const A& magnitude, const B& angle) {
  return detail::apply<detail::PolarRule>(magnitude, angle);
}

// Where both are visible, this is more specialized than `std::polar`.
template <detail::Number T>
constexpr auto polar(const Val<T>& magnitude, const Val<T>& angle) {
  return detail::apply<detail::PolarRule>(magnitude, angle);
}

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

/// The principal value. Near the unit circle `log1p` keeps the digits that `log(abs(z))` would lose.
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

/// The root with no negative real part. It is scaled, so as neither to overflow nor to underflow.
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

template <detail::Complex Z>
constexpr Val<Z> sin(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  const auto [re, im] = detail::hyperbolic_products<Z>(sin(x), cos(x), y);
  return {re, select(isinf(y) && !isfinite(x), fabs(y), im)};
}

template <detail::Complex Z>
constexpr Val<Z> cos(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  const auto [re, im] = detail::hyperbolic_products<Z>(cos(x), -sin(x), y);
  return {select(isinf(y) && !isfinite(x), fabs(y), re), im};
}

}  // namespace kiln
