// The policy of scans and of copy_if.
#pragma once

#include <kiln/algo/sizing.hpp>

namespace kiln::detail::algo {

struct ScanPolicy {
  int group = 1;
  int bytes = 16;           ///< A work-item's share of a tile.
  int groups_per_unit = 0;  ///< For two passes. With 0 it is one pass, in which groups wait for each other.
  int pause = 0;            ///< Nanoseconds between two polls of what other groups have published.
};

/// The closest record's values, or else defaults, reduced to what the call can launch.
ScanPolicy scan_policy(const Call& call, std::string_view records, std::size_t size,
                       std::size_t element_bytes);

}  // namespace kiln::detail::algo
