// The policies of reductions and histograms.
#pragma once

#include <kiln/algo/reduce/axis.hpp>
#include <kiln/algo/sizing.hpp>

namespace kiln::detail::algo {

/// Each purpose has records and defaults of its own.
enum class Traversed : std::uint8_t { to_reduce, to_count };

/// How a reduction to one value, or a histogram, reads its input.
struct TraversalPolicy {
  int group = 1;            ///< Work-items in a group.
  int bytes = 16;           ///< What a work-item loads before it waits for any of it, or combines it.
  int groups_per_unit = 1;  ///< The most groups for each compute unit.
};

/// How a reduction along rows, or along columns, reads its input.
struct SegmentPolicy {
  int group = 1;
  int loads = 8;  ///< The loads that a work-item has in flight: a power of two.
  int groups_per_unit = 1;
};

/// The closest record's values, or else defaults, reduced to what the call can launch.
TraversalPolicy traversal_policy(const Call& call, Traversed purpose, std::size_t size,
                                 std::size_t element_bytes);
SegmentPolicy segment_policy(const Call& call, const Segments& segments, std::size_t element_bytes);

}  // namespace kiln::detail::algo
