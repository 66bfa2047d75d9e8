#pragma once

#include <kiln/algo/call.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln::detail::algo {

/// The primitives that have tuning records of their own.
enum class Tunable : std::uint8_t { reduce, rows, columns, histogram, scan, copy_if, radix_sort, merge_sort };

// A group of one work-item selects the forms that suit a CPU, in which each walks its own stretch of memory.

/// How a reduction to one value, or a histogram, reads its input.
struct SweepPolicy {
  int group = 1;            ///< Work-items in a group.
  int bytes = 16;           ///< What a work-item loads before it waits for any of it, or combines it.
  int groups_per_unit = 1;  ///< The most groups for each compute unit.
};

/// How a reduction along rows, or along columns, reads its input.
struct SegmentPolicy {
  int group = 1;
  int loads = 8;  ///< Those that a work-item has in flight: a power of two.
  int groups_per_unit = 1;
};

struct ScanPolicy {
  int group = 1;
  int bytes = 16;           ///< A work-item's share of a tile.
  int groups_per_unit = 0;  ///< For two passes. With 0 it is one pass, in which groups wait for each other.
  int pause = 0;            ///< Nanoseconds between two looks at what other groups have published.
};

/// The nearest tuning record's values, or else defaults, cut down to what the call can launch.
SweepPolicy sweep_policy(const Call& call, Tunable algorithm, std::size_t size, std::size_t element_bytes);
SegmentPolicy segment_policy(const Call& call, Tunable algorithm, std::size_t size,
                             std::size_t element_bytes);
ScanPolicy scan_policy(const Call& call, Tunable algorithm, std::size_t size, std::size_t element_bytes);

/// The device's target, with groups no larger than the call can launch.
Target target_for(const Call& call);

/// `bytes` as a number of elements: a power of two, from 1 to `most`.
int elements_in(int bytes, std::size_t element_bytes, int most);

constexpr std::size_t divide_up(std::size_t count, std::size_t divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

/// How many groups share `size` elements, if each is to have enough to be worth starting.
std::size_t groups_for(const Queue& queue, std::size_t size, int group, int groups_per_unit,
                       std::size_t tile);

}  // namespace kiln::detail::algo
