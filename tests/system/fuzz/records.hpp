#pragma once

#include <kiln/lang/struct.hpp>

#include "program.hpp"

#include <array>
#include <cstdint>

namespace fuzz {

// They have no padding and no floats, so that equal values have equal bytes.

struct Inner {
  std::int32_t number;
  kiln::Vec<std::uint8_t, lanes> bytes;
};

using Pair = std::array<Inner, 2>;

struct Outer {
  Inner inner;
  Pair pair;
  std::uint64_t wide;
};

}  // namespace fuzz

KILN_STRUCT(fuzz::Inner, number, bytes);
KILN_STRUCT(fuzz::Outer, inner, pair, wide);
