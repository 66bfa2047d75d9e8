#pragma once

#include <limits>
#include <type_traits>

#include <kiln/lang/logic.hpp>
#include <kiln/lang/math.hpp>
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
struct PartType {
  using type = X;
};

template <Complex Z>
struct PartType<Z> {
  using type = typename Z::value_type;
};

template <Complex Z>
struct PartType<Val<Z>> {
  using type = Val<typename Z::value_type>;
};

/// The real operand that follows the same rules of conversion as `X`.
template <class X>
using PartOf = typename PartType<X>::type;

template <class Z, class Real>
struct WithParts;

template <template <class> class Z, class Old, class Real>
struct WithParts<Z<Old>, Real> {
  using type = Z<std::conditional_t<std::same_as<Real, half>, float, Real>>;
};

template <class A, class B>
using CommonComplex = typename WithParts<Plain<std::conditional_t<ComplexOperand<A>, A, B>>,
                                         Common<PartOf<A>, PartOf<B>>>::type;

/// `std::complex<Real>`, found without its header: argument-dependent lookup reaches `std::polar`.
template <class Real>
using StandardComplex =
    typename WithParts<decltype(polar(std::type_identity<Real>(), std::type_identity<Real>())), Real>::type;

}  // namespace detail

/// A `std::complex` on the device. It prints as a vector of two lanes.
template <detail::Complex Z>
class Val<Z> : public detail::bases::Held<Z> {
  using Held = detail::bases::Held<Z>;
  using Real = typename Z::value_type;

 public:
  using Held::Held;

  constexpr Val() = default;
  constexpr Val(const Val&) = default;
  constexpr Val(Val&&) = default;

  /// From a real or a complex number, traced or host. Narrowing must be explicit, as for `Val<float>`.
  template <detail::RealOrComplex X>
    requires(!std::same_as<X, Val>)
  constexpr explicit(!detail::Converts<detail::PartOf<X>, Real>) Val(const X& x)
      : Held([&] { return convert(x); }) {}

  constexpr Val(const Val<Real>& re, const Val<Real>& im) : Held([&] { return join(re, im); }) {}

  template <class X>
  constexpr Val(detail::Cast /*tag*/, const X& x) : Held([&] { return convert(x); }) {}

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
  Val<PartOf<Z>> re;
  Val<PartOf<Z>> im;
};

/// `recorder`, if there is one, takes in a constant that was made without it, and so any formula over that.
template <Complex Z>
constexpr Cartesian<Z> cartesian(const Val<Z>& z, Recorder* recorder = nullptr) {
  if (recorder == nullptr) recorder = Value::find_recorder({Access::of(z)});
  if (recorder == nullptr) return {z.real(), z.imag()};
  const Val<Z> whole(Raw{}, *recorder, Value::record(*recorder, {Op::copy, type_of<Z>}, {Access::of(z)}));
  return {whole.real(), whole.imag()};
}

template <Complex Z>
constexpr Val<Z> complex_product(const Val<Z>& z, const Val<Z>& w) {
  Recorder* const recorder = Value::find_recorder({Access::of(z), Access::of(w)});
  const auto [a, b] = cartesian(z, recorder);
  const auto [c, d] = cartesian(w, recorder);
  return {a * c - b * d, a * d + b * c};
}

/// Smith's method, which squares nothing. Halving the largest operands keeps its sums finite too.
template <Complex Z>
constexpr Val<Z> complex_quotient(const Val<Z>& z, const Val<Z>& w) {
  using Real = PartOf<Z>;
  Recorder* const recorder = Value::find_recorder({Access::of(z), Access::of(w)});
  const auto [a, b] = cartesian(z, recorder);
  const auto [c, d] = cartesian(w, recorder);
  const auto largest = fmax(fmax(fabs(a), fabs(b)), fmax(fabs(c), fabs(d)));
  const auto scale = named("scale", select(largest > std::numeric_limits<Real>::max() / 2, Real(0.5), 1));
  const auto is_flat = named("is_flat", fabs(c) >= fabs(d));
  const auto major = named("major", select(is_flat, c, d) * scale);
  const auto minor = named("minor", select(is_flat, d, c) * scale);
  const auto ratio = named("ratio", select(minor == 0, 0, minor / major));
  const auto first = select(is_flat, a, b) * scale;
  const auto second = select(is_flat, b, a) * scale;
  const auto denominator = named("denominator", major + minor * ratio);
  return {(first + second * ratio) / denominator,
          select(is_flat, second - first * ratio, first * ratio - second) / denominator};
}

/// A real operand stays real, so that `2 * z` costs two products, and makes no NaN of an infinite part.
template <Op Operation>
struct ComplexRule {
  template <class A, class B, class Z = CommonComplex<A, B>>
  static constexpr Val<Z> record(const A& a, const B& b) {
    using Real = PartOf<Z>;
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
    Access::of(target)->assign(*Access::of(compute<Z>(Op::construct, as<PartOf<Z>>(b))), Operation);
  } else {
    target = as<Z>(ComplexRule<Operation>::record(target, b));
  }
  return target;
}

struct PolarRule {
  template <class A, class B, class Z = StandardComplex<RealOf<A, B>>>
  static constexpr Val<Z> record(const A& magnitude, const B& angle) {
    const Val<PartOf<Z>> radius = as<PartOf<Z>>(magnitude);
    const Val<PartOf<Z>> turn = as<PartOf<Z>>(angle);
    return {radius * cos(turn), radius * sin(turn)};
  }
};

/// By repeated squaring.
template <Complex Z>
constexpr Val<Z> complex_power(const Val<Z>& z, unsigned long long exponent) {
  if (exponent == 0) return 1;
  if (exponent == 1) return z;
  const Val<Z> root = complex_power(z, exponent / 2);
  const Val<Z> square = complex_product(root, root);
  return exponent % 2 == 0 ? square : complex_product(square, z);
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
    return Z(detail::host_cast<detail::PartOf<Z>>(x));
  }
}

/// A complex number as the vector of its two parts.
template <detail::Vector V, detail::Complex Z>
  requires std::same_as<V, Vec<detail::PartOf<Z>, 2>>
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
  const auto [x, y] = detail::cartesian(z);
  const auto radius = named("radius", exp(x));
  return {radius * cos(y), select(y == 0, y, radius * sin(y))};
}

/// The principal value. Near the unit circle `log1p` keeps the digits that `log(abs(z))` would lose.
template <detail::Complex Z>
constexpr Val<Z> log(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  const auto major = named("major", fmax(fabs(x), fabs(y)));
  const auto minor = named("minor", fmin(fabs(x), fabs(y)));
  const auto radius = named("radius", hypot(x, y));
  const auto near_one = log1p((major - 1) * (major + 1) + minor * minor) * 0.5;
  return {select(radius > 0.5 && radius < 2, near_one, log(radius)), atan2(y, x)};
}

/// The root with no negative real part. It is scaled, so as neither to overflow nor to underflow.
template <detail::Complex Z>
constexpr Val<Z> sqrt(const Val<Z>& z) {
  using Real = detail::PartOf<Z>;
  const auto [x, y] = detail::cartesian(z);
  const auto is_large = named("is_large", fmax(fabs(x), fabs(y)) > 1);
  const auto scale = named("scale", select(is_large, Real(0.125), 2));
  const auto major =
      named("major", sqrt(fabs(x * scale) + hypot(x * scale, y * scale)) * select(is_large, 2, Real(0.5)));
  const auto minor = named("minor", select(major == 0, 0, fabs(y) / (2 * major)));
  const auto is_right = x >= 0;
  return {select(is_right, major, minor), copysign(select(is_right, minor, major), y)};
}

/// A host integer for an exponent gives products. Any other gives `exp(exponent * log(base))`, and for a base
/// of 0 gives 0, or 1 if the exponent is 0 too.
template <class A, detail::ComplexOperands<A> B>
constexpr auto pow(const A& base, const B& exponent) {
  using Z = detail::CommonComplex<A, B>;
  const Val<Z> z = detail::as<Z>(base);
  if constexpr (detail::Host<B> && std::integral<detail::Plain<B>>) {
    const auto count = static_cast<unsigned long long>(exponent);
    return exponent > 0 || count == 0 ? detail::complex_power(z, count)
                                      : 1 / detail::complex_power(z, -count);
  } else {
    const Val<Z> w = detail::as<Z>(exponent);
    return select(z == 0, Val<Z>(w == 0), exp(w * log(z)));
  }
}

template <detail::Complex Z>
constexpr Val<Z> sin(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  return {sin(x) * cosh(y), cos(x) * sinh(y)};
}

template <detail::Complex Z>
constexpr Val<Z> cos(const Val<Z>& z) {
  const auto [x, y] = detail::cartesian(z);
  return {cos(x) * cosh(y), -sin(x) * sinh(y)};
}

}  // namespace kiln
