#pragma once

#include <cstddef>

namespace kiln {

/// What a queue's program cache has done.
struct CacheStatistics {
  std::size_t builds = 0;    ///< Programs given to the driver, as source or as a binary.
  std::size_t hits = 0;      ///< Requests that needed no build.
  std::size_t programs = 0;  ///< Programs held now.
  std::size_t loaded = 0;    ///< Of the builds, those that took a binary from the disk cache.
};

}  // namespace kiln
