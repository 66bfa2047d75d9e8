// `cast`, `saturate_cast` and `bit_cast` for numbers and vectors.
#pragma once

#include <kiln/lang/builtins/apply.hpp>

namespace kiln {
namespace detail {

/// `T`, or for a scalar `T` as many lanes of it as `X` has.
template <class T, class X>
using CastResult = std::conditional_t<Vector<T>, T, WithLanes<Lane<T>, lanes_of<Plain<X>>>>;

template <class T>
struct CastRule {
  template <class X>
  static constexpr auto record(const X& x) {
    static_assert(Casts<X, CastResult<T, X>>,
                  "kiln: cast keeps the number of lanes; swizzle the vector first");
    return Val<CastResult<T, X>>(Cast{}, x);
  }
};

template <class T>
struct SaturateRule {
  template <class X>
  static constexpr auto record(const X& x) {
    static_assert(
        Integral<T> && !Boolean<T> && !Boolean<Plain<X>> && lanes_of<CastResult<T, X>> == lanes_of<Plain<X>>,
        "kiln: saturate_cast converts numbers to integers, lane by lane; use cast for anything else");
    if constexpr (Floating<Plain<X>>) {  // Not every driver gives 0 for a NaN, as OpenCL promises.
      const X value = x;
      const auto is_nan = builtin<MaskOf<Plain<X>>>("isnan", value);
      return compute<CastResult<T, X>>(Op::saturate, compute<Plain<X>>(Op::select, is_nan, X(), value));
    } else {
      return compute<CastResult<T, X>>(Op::saturate, x);
    }
  }
};

template <class T>
struct BitCastRule {
  template <class X>
  static constexpr auto record(const X& x) {
    static_assert(sizeof(T) == sizeof(Plain<X>) && !Boolean<T> && !Boolean<Plain<X>>,
                  "kiln: bit_cast needs two types of one size, and no booleans; use cast to convert a value");
    return compute<T>(Op::bit_cast, x);
  }
};

}  // namespace detail

/// Converts as `static_cast` does. A vector is converted lane by lane, and a mask's true lanes give 1.
template <detail::Numeric T, detail::Operands X>
constexpr auto cast(const X& x) {
  return detail::apply<detail::CastRule<T>>(x);
}

/// `cast` for a host number, so that generic code runs on the host too.
template <detail::Number T, detail::Host X>
constexpr T cast(const X& x) {
  return detail::host_cast<T>(x);
}

/// Converts to the nearest value that the integer `T` holds. A NaN gives 0.
template <detail::Numeric T, detail::Operands X>
constexpr auto saturate_cast(const X& x) {
  return detail::apply<detail::SaturateRule<T>>(x);
}

/// The same bits as a `T`.
template <detail::Numeric T, detail::Operands X>
constexpr auto bit_cast(const X& x) {
  return detail::apply<detail::BitCastRule<T>>(x);
}

}  // namespace kiln
