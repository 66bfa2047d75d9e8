#pragma once

#include <kiln/lang/builtins/integer.hpp>

namespace kiln {
namespace detail {

/// Floating arguments of one type, and a boolean for each lane.
template <FixedString Name>
struct TestRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    return builtin<MaskOf<RealOf<X...>>>(Name.text, operand<RealOf<X...>>(x)...);
  }
};

struct NormalRule {
  template <class X>
  static constexpr auto record(const X& x) {
    static_assert(sizeof(Lane<RealOf<X>>) > 2,
                  "kiln: isnormal takes float or double; compare a half's magnitude with 0x1p-14");
    return TestRule<"isnormal">::record(x);
  }
};

struct BitSelectRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    using T = IntegerOf<X...>;
    static_assert(!Boolean<T>, "kiln: bitselect takes numbers; use select for booleans");
    if constexpr (std::same_as<Lane<T>, half>) {  // Computed through `float`, it would pick other bits.
      return compute<T>(Op::bit_cast,
                        record(compute<WithLanes<std::uint16_t, lanes_of<T>>>(Op::bit_cast, as<T>(x))...));
    } else {
      return builtin<T>("bitselect", operand<T>(x)...);
    }
  }
};

template <class T>
constexpr Val<bool> reduce_mask(const char* name, const Val<T>& mask) {
  if constexpr (Vector<T>) {
    return builtin<bool>(name, mask);
  } else {
    return mask;
  }
}

template <class T, int N, class I, int M, class... V>
constexpr Val<Vec<T, M>> shuffle(const char* name, const Val<Vec<I, M>>& lanes, const V&... vectors) {
  static_assert(N != 3 && M != 3 && !Boolean<T>,
                "kiln: shuffle takes numbers in 2, 4, 8 or 16 lanes; use swizzle for 3");
  using Narrow = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;
  using Wide = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  using Bits = std::conditional_t<sizeof(T) <= 2, Narrow, Wide>;
  using Moved = std::conditional_t<std::same_as<T, half>, Bits, T>;
  const auto moved =
      builtin<Vec<Moved, M>>(name, compute<Vec<Moved, N>>(Op::bit_cast, vectors)..., as<Vec<Bits, M>>(lanes));
  return compute<Vec<T, M>>(Op::bit_cast, moved);
}

}  // namespace detail

template <detail::Operands X>
constexpr auto isfinite(const X& x) {
  return detail::apply<detail::TestRule<"isfinite">>(x);
}

template <detail::Operands X>
constexpr auto isinf(const X& x) {
  return detail::apply<detail::TestRule<"isinf">>(x);
}

template <detail::Operands X>
constexpr auto isnan(const X& x) {
  return detail::apply<detail::TestRule<"isnan">>(x);
}

template <detail::Operands X>
constexpr auto signbit(const X& x) {
  return detail::apply<detail::TestRule<"signbit">>(x);
}

template <detail::Operands X>
constexpr auto isnormal(const X& x) {
  return detail::apply<detail::NormalRule>(x);
}

template <class X, detail::Operands<X> Y>
constexpr auto isequal(const X& x, const Y& y) {
  return detail::apply<detail::TestRule<"isequal">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto isnotequal(const X& x, const Y& y) {
  return detail::apply<detail::TestRule<"isnotequal">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto isgreater(const X& x, const Y& y) {
  return detail::apply<detail::TestRule<"isgreater">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto isgreaterequal(const X& x, const Y& y) {
  return detail::apply<detail::TestRule<"isgreaterequal">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto isless(const X& x, const Y& y) {
  return detail::apply<detail::TestRule<"isless">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto islessequal(const X& x, const Y& y) {
  return detail::apply<detail::TestRule<"islessequal">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto islessgreater(const X& x, const Y& y) {
  return detail::apply<detail::TestRule<"islessgreater">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto isordered(const X& x, const Y& y) {
  return detail::apply<detail::TestRule<"isordered">>(x, y);
}

template <class X, detail::Operands<X> Y>
constexpr auto isunordered(const X& x, const Y& y) {
  return detail::apply<detail::TestRule<"isunordered">>(x, y);
}

/// Each bit from `y` where it is set in `bits`, else from `x`.
template <class X, class Y, detail::Operands<X, Y> Z>
constexpr auto bitselect(const X& x, const Y& y, const Z& bits) {
  return detail::apply<detail::BitSelectRule>(x, y, bits);
}

/// Whether any lane of a mask holds.
template <detail::Boolean T>
constexpr Val<bool> any(const Val<T>& mask) {
  return detail::reduce_mask("any", mask);
}

/// Whether every lane of a mask holds.
template <detail::Boolean T>
constexpr Val<bool> all(const Val<T>& mask) {
  return detail::reduce_mask("all", mask);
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
