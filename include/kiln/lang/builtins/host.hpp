// What generic code needs beyond the standard library to run with host numbers as with traced ones.
#pragma once

#include <limits>

#include <kiln/lang/builtins/complex.hpp>
#include <kiln/lang/cast.hpp>
#include <kiln/lang/enum.hpp>

// Each defines a built-in for `double` by a formula, and for `float` by rounding that.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define KILN_DETAIL_HOST_1(name, a, formula)  \
  template <class = void>                     \
  constexpr double name(detail::HostWide a) { \
    return formula;                           \
  }                                           \
  /** The same in `float`. */                 \
  constexpr float name(detail::HostFloat a) { return static_cast<float>(name(a.value)); }
#define KILN_DETAIL_HOST_2(name, a, b, formula)                      \
  template <class = void>                                            \
  constexpr double name(detail::HostWide a, detail::HostWide b) {    \
    return formula;                                                  \
  }                                                                  \
  /** The same in `float`. */                                        \
  constexpr float name(detail::HostNarrow a, detail::HostNarrow b) { \
    return static_cast<float>(name(a.value, b.value));               \
  }
#define KILN_DETAIL_HOST_3(name, a, b, c, formula)                                         \
  template <class = void>                                                                  \
  constexpr double name(detail::HostWide a, detail::HostWide b, detail::HostWide c) {      \
    return formula;                                                                        \
  }                                                                                        \
  /** The same in `float`. */                                                              \
  constexpr float name(detail::HostNarrow a, detail::HostNarrow b, detail::HostNarrow c) { \
    return static_cast<float>(name(a.value, b.value, c.value));                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace kiln {
namespace detail::bases {

/// A host number of one of the accepted kinds. Reaching a parameter of this type takes a user-defined
/// conversion, so any function of the user's or the standard library's that takes numbers is chosen first.
template <bool Integers, class... Reals>
struct HostNumber {
  double value;

  template <class X>
    requires((Integers && std::integral<X>) || std::disjunction_v<std::is_same<X, Reals>...>)
  constexpr HostNumber(X x) : value(static_cast<double>(x)) {}
};

}  // namespace detail::bases

namespace detail {

using HostIntegral = bases::HostNumber<true>;
using HostFloat = bases::HostNumber<false, float>;
using HostNarrow = bases::HostNumber<true, float>;
using HostWide = bases::HostNumber<true, float, double>;
using HostReal = bases::HostNumber<false, float, double>;

constexpr bool is_nan(HostWide x) { return x.value != x.value; }
constexpr double hermite(double t) { return t * t * (3 - 2 * t); }

}  // namespace detail

/// The built-in for host numbers. It computes in `double`, and rounds to `float` if no argument is a
/// `double`. The `double` overload is a template only so that the `float` one wins where both fit.
///@{
KILN_DETAIL_HOST_1(degrees, x, x.value * 57.29577951308232)
KILN_DETAIL_HOST_1(radians, x, x.value * 0.017453292519943295)
KILN_DETAIL_HOST_1(sign, x, detail::is_nan(x) ? 0 : x.value == 0 ? x.value : x.value < 0 ? -1 : 1)
KILN_DETAIL_HOST_2(step, edge, x, x.value < edge.value ? 0 : 1)
KILN_DETAIL_HOST_2(min, x, y, y.value < x.value || detail::is_nan(x) ? y.value : x.value)
KILN_DETAIL_HOST_2(max, x, y, y.value > x.value || detail::is_nan(x) ? y.value : x.value)
KILN_DETAIL_HOST_3(mad, x, y, z, (x.value * y.value) + z.value)
KILN_DETAIL_HOST_3(mix, x, y, weight, x.value + (y.value - x.value) * weight.value)
template <class = void>
constexpr double clamp(detail::HostReal x, detail::HostWide low, detail::HostWide high) {
  return min(max(x.value, low), high);
}
constexpr float clamp(detail::HostFloat x, detail::HostNarrow low, detail::HostNarrow high) {
  return static_cast<float>(clamp(x.value, low.value, high.value));
}
template <class = void>
double rsqrt(detail::HostWide x) {
  return 1 / KILN_DETAIL_STD(sqrt)(x.value);
}
inline float rsqrt(detail::HostFloat x) { return static_cast<float>(rsqrt(x.value)); }
template <class = void>
double pown(detail::HostWide x, detail::HostIntegral n) {
  return KILN_DETAIL_STD(pow)(x.value, n.value);
}
inline float pown(detail::HostFloat x, detail::HostIntegral n) {
  return static_cast<float>(pown(x.value, n));
}
KILN_DETAIL_HOST_3(smoothstep, low, high, x,
                   detail::hermite(clamp((x.value - low.value) / (high.value - low.value), 0, 1)))
///@}

/// Use `std::min` for two host integers, which must not be rounded to `float`.
void min(detail::HostIntegral, detail::HostIntegral) = delete;
/// Use `std::max` for two host integers.
void max(detail::HostIntegral, detail::HostIntegral) = delete;

/// `select` between two host enums, structs, arrays or complex numbers.
template <std::same_as<bool> C, Storable T>
  requires(!detail::Operand<T>)
constexpr T select(const C& condition, const T& if_true, const T& if_false) {
  return condition ? if_true : if_false;
}

/// `cast<T>(x)` where `T` is generic code's number type, and so a `Val` in a kernel.
template <detail::Traced T, class X>
constexpr T cast(const X& x) {
  return cast<typename T::value_type>(x);
}

}  // namespace kiln

/// Without this, generic code would get 0 for every limit of a traced number.
template <class T>
  requires std::is_arithmetic_v<T>
struct std::numeric_limits<kiln::Val<T>> : std::numeric_limits<T> {
  // NOLINTBEGIN(readability-identifier-naming): the standard's names
  static constexpr kiln::Val<T> min() { return numeric_limits<T>::min(); }
  static constexpr kiln::Val<T> max() { return numeric_limits<T>::max(); }
  static constexpr kiln::Val<T> lowest() { return numeric_limits<T>::lowest(); }
  static constexpr kiln::Val<T> epsilon() { return numeric_limits<T>::epsilon(); }
  static constexpr kiln::Val<T> round_error() { return numeric_limits<T>::round_error(); }
  static constexpr kiln::Val<T> infinity() { return numeric_limits<T>::infinity(); }
  static constexpr kiln::Val<T> quiet_NaN() { return numeric_limits<T>::quiet_NaN(); }
  static constexpr kiln::Val<T> signaling_NaN() { return numeric_limits<T>::signaling_NaN(); }
  static constexpr kiln::Val<T> denorm_min() { return numeric_limits<T>::denorm_min(); }
  // NOLINTEND(readability-identifier-naming)
};
