// The built-ins whose parameters fit no row of the table.
#pragma once

#include <kiln/lang/builtins/table.hpp>

namespace kiln {
namespace detail {

template <class T, int N, class I, int M, class... V>
constexpr Val<Vec<T, M>> shuffle(const char* name, const Val<Vec<I, M>>& lanes, const V&... vectors) {
  static_assert(N != 3 && M != 3 && !Boolean<T>,
                "kiln: shuffle takes numbers in 2, 4, 8 or 16 lanes; use swizzle for 3");
  using Bits = UnsignedOfSize<sizeof(T)>;
  using Moved = std::conditional_t<ShortFloat<T>, Bits, T>;
  const auto moved =
      builtin<Vec<Moved, M>>(name, compute<Vec<Moved, N>>(Op::bit_cast, vectors)..., as<Vec<Bits, M>>(lanes));
  return compute<Vec<T, M>>(Op::bit_cast, moved);
}

}  // namespace detail

/// A quiet NaN, of the floating type that is as wide as `code`.
template <detail::Integral T>
  requires(std::is_unsigned_v<detail::Lane<T>> && sizeof(detail::Lane<T>) >= 4)
constexpr auto nan(const Val<T>& code) {
  using Real = std::conditional_t<sizeof(detail::Lane<T>) == 4, float, double>;
  return detail::builtin<detail::WithLanes<Real, detail::lanes_of<T>>>("nan", code);
}

/// Returns `lgamma(x)`, and stores the sign of the gamma function.
template <detail::Floating T>
constexpr Val<T> lgamma_r(const Val<T>& x, Val<detail::IntOf<T>>* out) {
  // NVIDIA's own gives the wrong sign. Left of zero, gamma is negative wherever the floor is odd.
  const Val<T> value = x;
  *out = select(value < 0 && fmod(floor(value), 2) != 0, -1, 1);
  return lgamma(value);
}

/// Returns `remainder(x, y)`, and stores the low bits of the quotient.
template <detail::Floating T>
constexpr Val<T> remquo(const Val<T>& x, const std::type_identity_t<Val<T>>& y, Val<detail::IntOf<T>>* out) {
  return detail::with_output<T>("remquo", *out, x, y);
}

/// The sum of the lanes' products, for floating vectors of up to four lanes.
template <class X, detail::Operands<X> Y>
  requires(detail::Traced<X> || detail::Traced<Y>)
constexpr auto dot(const X& x, const Y& y) {
  return detail::LengthRule<"dot">::record(x, y);
}

/// The lanes of `x` at traced positions, which wrap.
template <class T, int N, std::integral I, int M>
constexpr Val<Vec<T, M>> shuffle(const Val<Vec<T, N>>& x, const Val<Vec<I, M>>& lanes) {
  return detail::shuffle<T, N>("shuffle", lanes, x);
}

/// The lanes of `x` followed by `y` at traced positions, which wrap.
template <class T, int N, std::integral I, int M>
constexpr Val<Vec<T, M>> shuffle2(const Val<Vec<T, N>>& x, const Val<Vec<T, N>>& y,
                                  const Val<Vec<I, M>>& lanes) {
  return detail::shuffle<T, N>("shuffle2", lanes, x, y);
}

}  // namespace kiln
