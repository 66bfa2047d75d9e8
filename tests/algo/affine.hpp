// An element and an operator that show whether an algorithm keeps the order of its operands.
#pragma once

#include <kiln/lang/struct.hpp>

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

namespace kiln::test {

/// The map x -> scale * x + shift. Composing two is associative, does not commute, and is exact.
struct Affine {
  std::uint32_t scale;
  std::uint32_t shift;
  friend bool operator==(const Affine&, const Affine&) = default;
};

inline constexpr auto compose = []<class A>(const A& a, const A& b) {
  return A{a.scale * b.scale, a.shift * b.scale + b.shift};
};

/// The scales are odd, so that no map is lost in a long product.
inline std::vector<Affine> random_maps(std::size_t count) {
  std::mt19937 engine(static_cast<unsigned>(count));
  std::vector<Affine> maps(count);
  for (Affine& map : maps)
    map = {static_cast<std::uint32_t>(engine()) | 1U, static_cast<std::uint32_t>(engine())};
  return maps;
}

}  // namespace kiln::test

KILN_STRUCT(kiln::test::Affine, scale, shift);
