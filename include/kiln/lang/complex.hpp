// `Val` of a complex number, and the conversions to and from it.
#pragma once

#include <kiln/lang/val.hpp>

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
struct ComponentType : std::type_identity<X> {};
template <Complex Z>
struct ComponentType<Z> : std::type_identity<typename Z::value_type> {};
template <Complex Z>
struct ComponentType<Val<Z>> : std::type_identity<Val<typename Z::value_type>> {};

/// The real operand that follows the same rules of conversion as `X`.
template <class X>
using ComponentOf = typename ComponentType<X>::type;

template <class Z, class Real>
struct WithComponent;

template <template <class> class Z, class Old, class Real>
struct WithComponent<Z<Old>, Real>
    : std::type_identity<Z<std::conditional_t<ShortFloat<Real>, float, Real>>> {};

template <class A, class B>
using CommonComplex = typename WithComponent<Plain<std::conditional_t<ComplexOperand<A>, A, B>>,
                                             Common<ComponentOf<A>, ComponentOf<B>>>::type;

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
  constexpr ~Val() = default;
  constexpr Val& operator=(const Val&) & = default;

  /// From a real or a complex number, traced or host. Narrowing must be explicit, as for `Val<float>`.
  template <detail::RealOrComplex X>
    requires(!std::same_as<X, Val>)
  constexpr explicit(!detail::Converts<detail::ComponentOf<X>, Real>) Val(const X& x)
      : Base([&] { return convert(x); }) {}

  /// From its real and imaginary parts.
  constexpr Val(const Val<Real>& re, const Val<Real>& im) : Base([&] { return join(re, im); }) {}

  /// For Kiln's own layers.
  template <class X>
  constexpr Val(detail::Cast /*tag*/, const X& x) : Base([&] { return convert(x); }) {}

  KILN_DETAIL_READ_ONLY()  ///< Does not compile: a const value is read-only.

  /// Reads or sets the real part.
  [[nodiscard]] constexpr Val<Real> real() const { return read(0); }
  constexpr void real(const Val<Real>& re) { place(0) = re; }
  /// Reads or sets the imaginary part.
  [[nodiscard]] constexpr Val<Real> imag() const { return read(1); }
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

/// A vector of two lanes as a complex number.
template <detail::Complex Z>
constexpr Val<Z> bit_cast(const Val<Vec<typename Z::value_type, 2>>& parts) {
  return detail::compute<Z>(detail::Op::bit_cast, parts);
}

}  // namespace kiln
