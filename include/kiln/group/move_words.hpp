// Passes a value of any type through an instruction that moves only 32 bits.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kiln/lang/builtins/complex.hpp>
#include <kiln/lang/cast.hpp>
#include <kiln/lang/enum.hpp>
#include <kiln/lang/struct.hpp>

namespace kiln::detail::collective {

/// Replaces each 32-bit word of `x` by `move(word)`.
template <class T, class Move>
constexpr void move_words(Val<T>& x, const Move& move) {
  using Word = std::uint32_t;
  if constexpr (Reflected<T>) {
    for_each_field(x, [&](auto& field) { move_words(field, move); });
  } else if constexpr (Enumeration<T>) {
    auto integer = cast<std::underlying_type_t<T>>(x);
    move_words(integer, move);
    x = cast<T>(integer);
  } else if constexpr (Complex<T>) {
    auto parts = bit_cast<Vec<typename T::value_type, 2>>(x);
    move_words(parts, move);
    x = bit_cast<T>(parts);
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
