// Arithmetic that is written once for real and complex numbers, and the count of a size's parts.
#pragma once

#include <kiln/lang/lang.hpp>

#include <complex>
#include <concepts>
#include <type_traits>

namespace kiln::detail::linalg {

template <class T>
using RealPart = decltype(std::real(T{}));

/// `X` is a traced value or an expression.
template <class X>
inline constexpr bool has_real_elements = std::floating_point<typename X::value_type>;

template <class X>
auto conjugate(const X& x) {
  if constexpr (has_real_elements<X>) {
    return x;
  } else {
    return conj(x);
  }
}

template <class X>
auto real_part(const X& x) {
  if constexpr (has_real_elements<X>) {
    return x;
  } else {
    return real(x);
  }
}

/// What LAPACK chooses a pivot by: within a factor of 2 of the absolute value, with no square that could
/// vanish.
template <class T>
Val<RealPart<T>> magnitude(const Val<T>& x) {
  if constexpr (std::floating_point<T>) {
    return fabs(x);
  } else {
    return fabs(x.real()) + fabs(x.imag());
  }
}

template <std::integral N>
constexpr N parts_of(N size, std::type_identity_t<N> part) {
  return (size + part - 1) / part;
}

}  // namespace kiln::detail::linalg
