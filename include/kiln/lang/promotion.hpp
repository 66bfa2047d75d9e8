// The types that operands are converted to, and which conversions need a `cast`.
#pragma once

#include <bit>
#include <type_traits>

#include <kiln/lang/recorder.hpp>
#include <kiln/lang/types.hpp>

namespace kiln::detail {

/// C++'s integer promotion. Vectors, as in OpenCL, and short floats keep their type.
template <class T>
using Promoted = std::conditional_t<std::integral<T> && sizeof(T) < sizeof(int), int, T>;

/// The type of `condition ? a : b`, except that a host floating number takes a traced one's type.
template <class A, class B>
constexpr auto unify() {
  using X = Plain<A>;
  using Y = Plain<B>;
  if constexpr (std::same_as<X, Y>) {
    return X{};
  } else if constexpr (Vector<X> && Vector<Y>) {
    static_assert(lanes_of<X> == lanes_of<Y>,
                  "kiln: these vectors differ in length; swizzle one to match the other");
    static_assert(Lossless<Lane<X>, Lane<Y>> || Lossless<Lane<Y>, Lane<X>>,
                  "kiln: these vectors differ in lane type; convert one with cast<T>(v)");
    return std::conditional_t<Lossless<Lane<X>, Lane<Y>>, Y, X>{};
  } else if constexpr (Vector<Y>) {
    return unify<B, A>();
  } else if constexpr (Vector<X>) {
    using Wider = decltype(unify<Val<Lane<X>>, B>());
    static_assert(std::same_as<Wider, Lane<X>> || Lossless<Y, Lane<X>> || (Host<B> && Integral<Y>),
                  "kiln: this scalar is wider than the vector's lanes; convert one of them with cast<T>(x)");
    return X{};
  } else if constexpr (Floating<X> && (Integral<Y> || (Traced<A> && !Traced<B>))) {
    return X{};
  } else if constexpr (Floating<Y> && (Integral<X> || (Traced<B> && !Traced<A>))) {
    return Y{};
  } else {
    return X{} + Y{};
  }
}

template <class A, class... Rest>
struct CommonType : PlainType<A> {};

template <class A, class B, class... Rest>
struct CommonType<A, B, Rest...> {
  using Both = decltype(unify<A, B>());
  using type =
      typename CommonType<std::conditional_t<Traced<A> || Traced<B>, Val<Both>, Both>, Rest...>::type;
};

template <class... A>
using Common = typename CommonType<A...>::type;

/// The common type of the traced arguments. Host integers adopt it, so that `rotate(byte, 3)` turns a byte.
template <class First, class... Rest>
constexpr auto traced_type() {
  if constexpr (Traced<First>) {
    return Common<First, std::conditional_t<Traced<Rest>, Rest, First>...>{};
  } else {
    return traced_type<Rest...>();
  }
}

template <class... X>
using IntegerOf = decltype(traced_type<X...>());

template <class X, class T>
concept Casts = Operand<X> && Numeric<T> && (!Vector<Plain<X>> || lanes_of<Plain<X>> == lanes_of<T>);

/// Whether an `X` becomes a `Val<T>` without a `cast`. A host integer's value is checked while recording.
template <class X, class T>
concept Converts = Casts<X, T> && (Lossless<Lane<Plain<X>>, Lane<T>> ||
                                   (Host<X> && !Vector<X> && (Floating<T> || Integral<Plain<X>>)));

/// A constant as a node holds it.
template <Number T>
constexpr std::uint64_t bits_of(T value) {
  if constexpr (ShortFloat<T>) {
    return std::bit_cast<std::uint16_t>(value);
  } else if constexpr (std::same_as<T, float>) {
    return std::bit_cast<std::uint32_t>(value);
  } else if constexpr (std::same_as<T, double>) {
    return std::bit_cast<std::uint64_t>(value);
  } else {
    return static_cast<std::uint64_t>(+value);
  }
}

/// Converts a host number as `static_cast` does.
template <Number T, Host X>
constexpr T host_cast(const X& x) {
  if constexpr (ShortFloat<T> && !std::same_as<X, T>) {
    return T(static_cast<double>(static_cast<Plain<X>>(x)));
  } else {
    return static_cast<T>(static_cast<Plain<X>>(x));
  }
}

/// Whether converting a host number to the floating type `T` leaves it finite and other than 0, if it was so.
template <Floating T>
constexpr bool keeps_magnitude(double value) {
  if constexpr (sizeof(T) == sizeof(double)) {
    return true;
  } else {
    // These round to 0 and to infinity.
    constexpr double tiny = std::same_as<T, half> ? 0x1p-25 : ShortFloat<T> ? 0x1p-134 : 0x1p-150;
    constexpr double huge = std::same_as<T, half> ? 65520.0 : ShortFloat<T> ? 0x1.ffp127 : 0x1.ffffffp127;
    const double magnitude = value < 0 ? -value : value;
    const bool is_finite = magnitude <= 0x1.fffffffffffffp1023;
    return !is_finite || value == 0 || (magnitude > tiny && magnitude < huge);
  }
}

/// Refuses a host number that `T` cannot hold.
template <Number T, Operand X>
constexpr const X& require_fit(const X& x) {
  if constexpr (Host<X> && Number<Plain<X>> && Floating<T> && !Lossless<Plain<X>, T>) {
    if (!keeps_magnitude<T>(host_cast<double>(x))) {
      refuse(
          "a host number would become 0 or infinite in the floating type that it is converted to: cast the "
          "other operand to a wider type, or the number with cast<T>(x)");
    }
  }
  if constexpr (Host<X> && std::integral<Plain<X>> && std::integral<T> && !Lossless<Plain<X>, T>) {
    const auto wanted = static_cast<Plain<X>>(x);
    const auto held = static_cast<T>(wanted);
    if (bits_of(held) != bits_of(wanted) || (held > T{}) != (wanted > Plain<X>{})) {
      refuse(
          "a host integer does not fit the type that it is converted to: use a wider type, or cast<T>(x) to "
          "wrap it");
    }
  }
  return x;
}

}  // namespace kiln::detail
