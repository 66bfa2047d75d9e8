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

/// The same for a call that also takes a zero of the elements' type.
template <class Call>
std::function<void()> with_temporary(Type type, Call call) {
  return with_primitive_type(type, [&](auto zero) {
    return with_temporary([=](void* temporary, std::size_t& bytes) { return call(temporary, bytes, zero); });
  });
}

template <class T = float>
int count_of(const Memory& memory) {
  return static_cast<int>(memory.bytes() / sizeof(T));
}

}  // namespace bench::cuda
