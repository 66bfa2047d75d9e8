#pragma once

// What generic code needs beyond the standard library to run with `float` as it does with `Val<float>`.

#include <limits>
#include <type_traits>

#include <kiln/lang/builtins/complex.hpp>
#include <kiln/lang/cast.hpp>
#include <kiln/lang/enum.hpp>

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

using HostWhole = bases::HostNumber<true>;
using HostFloat = bases::HostNumber<false, float>;
using HostNarrow = bases::HostNumber<true, float>;
using HostWide = bases::HostNumber<true, float, double>;
using HostReal = bases::HostNumber<false, float, double>;

}  // namespace detail

// These compute in `double`. They are templates only so that the `float` overloads below win where both fit.

template <class = void>
double rsqrt(detail::HostWide x) {
  return 1 / __builtin_sqrt(x.value);
}

template <class = void>
double pown(detail::HostWide x, detail::HostWhole n) {
  return __builtin_pow(x.value, n.value);
}

template <class = void>
constexpr double degrees(detail::HostWide x) {
  return x.value * 57.29577951308232;
}

template <class = void>
constexpr double radians(detail::HostWide x) {
  return x.value * 0.017453292519943295;
}

template <class = void>
constexpr double sign(detail::HostWide x) {
  if (__builtin_isnan(x.value) != 0) return 0;
  return x.value == 0 ? x.value : __builtin_copysign(1.0, x.value);
}

template <class = void>
constexpr double step(detail::HostWide edge, detail::HostWide x) {
  return x.value < edge.value ? 0 : 1;
}

template <class = void>
constexpr double mad(detail::HostWide x, detail::HostWide y, detail::HostWide z) {
  return x.value * y.value + z.value;
}

template <class = void>
constexpr double mix(detail::HostWide x, detail::HostWide y, detail::HostWide weight) {
  return x.value + (y.value - x.value) * weight.value;
}

template <class = void>
constexpr double min(detail::HostWide x, detail::HostWide y) {
  return y.value < x.value || __builtin_isnan(x.value) != 0 ? y.value : x.value;
}

template <class = void>
constexpr double max(detail::HostWide x, detail::HostWide y) {
  return y.value > x.value || __builtin_isnan(x.value) != 0 ? y.value : x.value;
}

template <class = void>
constexpr double clamp(detail::HostReal x, detail::HostWide low, detail::HostWide high) {
  return min(max(x.value, low), high);
}

template <class = void>
constexpr double smoothstep(detail::HostWide low, detail::HostWide high, detail::HostWide x) {
  const double t = clamp((x.value - low.value) / (high.value - low.value), 0, 1);
  return t * t * (3 - 2 * t);
}

// With no `double` among the arguments, the result is rounded to `float`.

inline float rsqrt(detail::HostFloat x) { return static_cast<float>(rsqrt(x.value)); }

inline float pown(detail::HostFloat x, detail::HostWhole n) { return static_cast<float>(pown(x.value, n)); }

constexpr float degrees(detail::HostFloat x) { return static_cast<float>(degrees(x.value)); }

constexpr float radians(detail::HostFloat x) { return static_cast<float>(radians(x.value)); }

constexpr float sign(detail::HostFloat x) { return static_cast<float>(sign(x.value)); }

constexpr float step(detail::HostNarrow edge, detail::HostNarrow x) {
  return static_cast<float>(step(edge.value, x.value));
}

constexpr float mad(detail::HostNarrow x, detail::HostNarrow y, detail::HostNarrow z) {
  return static_cast<float>(mad(x.value, y.value, z.value));
}

constexpr float mix(detail::HostNarrow x, detail::HostNarrow y, detail::HostNarrow weight) {
  return static_cast<float>(mix(x.value, y.value, weight.value));
}

constexpr float min(detail::HostNarrow x, detail::HostNarrow y) {
  return static_cast<float>(min(x.value, y.value));
}

constexpr float max(detail::HostNarrow x, detail::HostNarrow y) {
  return static_cast<float>(max(x.value, y.value));
}

constexpr float clamp(detail::HostFloat x, detail::HostNarrow low, detail::HostNarrow high) {
  return static_cast<float>(clamp(x.value, low.value, high.value));
}

constexpr float smoothstep(detail::HostNarrow low, detail::HostNarrow high, detail::HostNarrow x) {
  return static_cast<float>(smoothstep(low.value, high.value, x.value));
}

// Two host integers must not be rounded to `float`: they are for `std::min` and `std::max`.
void min(detail::HostWhole, detail::HostWhole) = delete;
void max(detail::HostWhole, detail::HostWhole) = delete;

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
