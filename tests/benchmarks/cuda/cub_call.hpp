#pragma once

#include "cuda.hpp"

#include <functional>

namespace bench::cuda {

/// CUB's calls take temporary memory first, and say how much they need if it is null.
template <class Call>
std::function<void()> with_temporary(Call call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes), "asking CUB for its temporary size");
  return [call, temporary = Memory(bytes)] {
    std::size_t given = temporary.bytes();
    check(call(temporary.data(), given), "a call of CUB");
  };
}

/// The elements of 32 bits.
inline int count_of(const Memory& memory) { return static_cast<int>(memory.bytes() / sizeof(float)); }

}  // namespace bench::cuda
