#pragma once

#include <cstddef>

namespace kiln {

/// What a queue's program cache has done.
struct CacheStatistics {
  std::size_t builds = 0;    ///< Programs given to the driver's compiler.
  std::size_t hits = 0;      ///< Requests that needed no build.
  std::size_t programs = 0;  ///< Programs held now.
};

}  // namespace kiln
