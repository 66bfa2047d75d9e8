#pragma once

#include <kiln/lang/types.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kiln::detail::tuning {

/// How to read an array's elements as numbers. A 3-vector's padding is not among its lanes.
struct ElementLayout {
  enum class Number : std::uint8_t { unsigned_integer, signed_integer, floating };

  Number number = Number::unsigned_integer;
  std::size_t lane_bytes = 1;
  std::size_t lanes = 1;
};

template <class T>
constexpr ElementLayout::Number number_of() {
  if (Floating<T>) return ElementLayout::Number::floating;
  return std::is_signed_v<T> ? ElementLayout::Number::signed_integer
                             : ElementLayout::Number::unsigned_integer;
}

template <class T>
inline constexpr ElementLayout element_layout{number_of<Lane<T>>(), sizeof(Lane<T>), lanes_of<T>};

}  // namespace kiln::detail::tuning
