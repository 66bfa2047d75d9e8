#pragma once

#include <cstdint>
#include <utility>

#include <kiln/lang/cast.hpp>
#include <kiln/lang/enum.hpp>
#include <kiln/lang/struct.hpp>

namespace kiln::detail::collective {

/// Replaces each 32-bit word of `x` by `move(word)`, for instructions that move nothing else.
template <class T, class Move>
constexpr void move_words(Val<T>& x, const Move& move) {
  using Word = std::uint32_t;
  if constexpr (Reflected<T>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (move_words(make_place<typename Member<T, I>::Type>({.op = Op::field, .bits = I}, {Access::of(x)}),
                  move),
       ...);
    }(MemberIndices<T>());
  } else if constexpr (Enumeration<T>) {
    auto integer = compute<std::underlying_type_t<T>>(Op::bit_cast, x);
    move_words(integer, move);
    x = compute<T>(Op::bit_cast, integer);
  } else if constexpr (Complex<T>) {
    auto parts = compute<Vec<typename T::value_type, 2>>(Op::bit_cast, x);
    move_words(parts, move);
    x = compute<T>(Op::bit_cast, parts);
  } else if constexpr (!Numeric<T>) {
    for (std::size_t i = 0; i < x.size(); ++i) move_words(x[i], move);
  } else if constexpr (Vector<T> && (sizeof(Lane<T>) >= 4 || lanes_of<T> == 3)) {
    for (int i = 0; i < lanes_of<T>; ++i) move_words(x[i], move);
  } else if constexpr (Boolean<T>) {
    x = move(cast<Word>(x)) != 0U;
  } else if constexpr (sizeof(T) < 4) {
    using Bits = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;
    x = bit_cast<T>(cast<Bits>(move(cast<Word>(bit_cast<Bits>(x)))));
  } else if constexpr (sizeof(T) == 4) {
    x = bit_cast<T>(move(bit_cast<Word>(x)));
  } else {
    auto words = bit_cast<Vec<Word, sizeof(T) / 4>>(x);
    move_words(words, move);
    x = bit_cast<T>(words);
  }
}

}  // namespace kiln::detail::collective
