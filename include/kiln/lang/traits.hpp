// The concepts that sort operands: traced or host, scalar or vector, value or array.
#pragma once

#include <concepts>
#include <type_traits>

#include <kiln/ir/type.hpp>
#include <kiln/lang/vec.hpp>

namespace kiln {

template <class T>
class Val;

namespace detail {

template <class... T>
struct TypeList {};

template <class...>
inline constexpr bool never = false;

template <class T>
struct LaneType : std::type_identity<T> {};
template <class T, int N>
struct LaneType<Vec<T, N>> : std::type_identity<T> {};

template <class T>
using Lane = typename LaneType<T>::type;

template <class T>
inline constexpr int lanes_of = 1;
template <class T, int N>
inline constexpr int lanes_of<Vec<T, N>> = N;

template <class T, int N>
struct Widened : std::type_identity<Vec<T, N>> {};
template <class T>
struct Widened<T, 1> : std::type_identity<T> {};

/// `N` lanes of `T`, where one lane is a scalar.
template <class T, int N>
using WithLanes = typename Widened<T, N>::type;

template <class T>
concept Vector = lanes_of<T> > 1;

/// A number, or a vector of numbers.
template <class T>
concept Numeric = Number<Lane<T>>;

template <class T>
concept Boolean = std::same_as<Lane<T>, bool>;

template <class T>
concept Integral = std::integral<Lane<T>>;

template <class T>
concept Floating = Numeric<T> && !Integral<T>;

template <Number T>
constexpr Scalar scalar_of() {
  if constexpr (Boolean<T>) {
    return Scalar::boolean;
  } else if constexpr (Integral<T>) {
    return integer_scalar(sizeof(T), std::is_signed_v<T>);
  } else if constexpr (ShortFloat<T>) {
    return std::same_as<T, half> ? Scalar::f16 : Scalar::bf16;
  } else {
    return sizeof(T) == 4 ? Scalar::f32 : Scalar::f64;
  }
}

/// C++'s rule for what is not a narrowing conversion.
template <class From, class To>
concept Lossless = Number<From> && Number<To> &&
                   (std::same_as<From, To> || (Floating<From> && Floating<To> && sizeof(From) < sizeof(To)) ||
                    (Integral<From> && Integral<To> && requires(From from) { To{from}; }));

template <class T>
inline constexpr bool is_traced = false;

template <class T>
inline constexpr bool is_traced<Val<T>> = true;

/// A value that is known only on the device.
template <class T>
concept Traced = is_traced<T>;

/// `std::integral_constant`, Hana's constants and the like.
template <class T>
concept IntegralConstant = std::is_empty_v<T> && std::integral<std::remove_cv_t<decltype(T::value)>>;

template <class T>
concept PlainEnum = std::is_enum_v<T> && std::is_convertible_v<T, int>;

/// The type in the kernel of an operand of type `T`.
template <class T>
struct PlainType : std::type_identity<T> {};
template <class T>
struct PlainType<Val<T>> : std::type_identity<T> {};
template <IntegralConstant T>
struct PlainType<T> : std::type_identity<std::remove_cv_t<decltype(T::value)>> {};
template <PlainEnum T>
struct PlainType<T> : std::type_identity<decltype(+T{})> {};
template <>
struct PlainType<long double> : std::type_identity<double> {};

template <class T>
using Plain = typename PlainType<T>::type;

/// What an argument of type `X` is in a kernel: a host number becomes a `Val`.
template <class X>
using AsTraced = std::conditional_t<Numeric<Plain<X>> && !IntegralConstant<X>, Val<Plain<X>>, X>;

/// A number or vector that is known while recording.
template <class T>
concept Host = !Traced<T> && Numeric<Plain<T>>;

template <class T>
concept Operand = Numeric<Plain<T>>;

/// Operands of which at least one is traced, so that an operation on them is Kiln's to record.
template <class... T>
concept TracedOperands = (Traced<T> || ...) && (Operand<T> && ...);

/// Set in array/, for arrays and expressions.
template <class T>
inline constexpr bool is_elementwise = false;

/// An operation on it stands for that operation on each of its elements.
template <class T>
concept Elementwise = is_elementwise<T>;

/// Set in array/, for the host values that may stand beside an array.
template <class T>
inline constexpr bool is_scalar_operand = false;

template <class... T>
concept ElementwiseOperands = (Elementwise<T> || ...) && ((Elementwise<T> || is_scalar_operand<T>) && ...);

/// Set in group/, for the tiles that a team holds. An operation on one is recorded for each of its elements.
template <class T>
inline constexpr bool is_tile = false;

template <class... T>
concept TileOperands = (is_tile<T> || ...) && ((is_tile<T> || Operand<T>) && ...);

/// What operators and built-ins take.
template <class... T>
concept Operands = TracedOperands<T...> || TileOperands<T...> || ElementwiseOperands<T...>;

}  // namespace detail
}  // namespace kiln
