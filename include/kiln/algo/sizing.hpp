// How the primitives cut their inputs into groups, tiles and runs.
#pragma once

#include <kiln/algo/call.hpp>

namespace kiln::detail::algo {

// A group of one work-item selects the forms that suit a CPU, in which each walks its own stretch of memory.

/// The group for `size` elements: `wanted`, cut down to a power of two that the call can launch.
int group_for(const Call& call, int wanted, std::size_t size, std::size_t element_bytes);

/// `bytes` as a number of elements: a power of two, from 1 to `most`.
int elements_in(int bytes, std::size_t element_bytes, int most);

constexpr std::size_t divide_up(std::size_t count, std::size_t divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

/// How many groups share `size` elements, if each is to have enough to be worth starting.
std::size_t groups_for(const Queue& queue, std::size_t size, int group, int groups_per_unit,
                       std::size_t tile);

}  // namespace kiln::detail::algo
