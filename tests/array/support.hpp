#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <vector>

#include "support/run.hpp"

namespace kiln::test {

using Ints = std::vector<int>;
using Floats = std::vector<float>;

/// The numbers `first`, `first + 1` and so on.
inline Array<int> counting(const Queue& queue, int size, int first = 0) {
  return {queue, tabulate(size, [&](int i) { return first + i; })};
}

inline bool are_close(const Floats& got, const Floats& wanted) {
  bool close = got.size() == wanted.size();
  for (std::size_t i = 0; close && i < got.size(); ++i)
    close = std::fabs(got[i] - wanted[i]) <= 1e-5F * (1 + std::fabs(wanted[i]));
  return close;
}

inline std::size_t builds_of(const Queue& queue) { return queue.cache_statistics().builds; }

}  // namespace kiln::test
