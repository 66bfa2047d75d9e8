// The plain structs that a queue takes and gives: its options, and the statistics of its cache.
#pragma once

#include <kiln/ir/target.hpp>

#include <cstddef>
#include <string>

namespace kiln {

// The empty initializers let callers name only some fields without a missing-initializer warning.
// NOLINTBEGIN(readability-redundant-member-init)

/// How a kernel is built.
struct BuildOptions {
  Math math = Math::standard;  ///< How freely the driver may round.
  std::string flags{};         ///< Passed to the driver's compiler, after Kiln's own.
  /// Makes a bad index, a zero divisor or a failed `k.assert_` throw. A checked queue checks every kernel.
  bool checked = false;
};

/// How a queue is made.
struct QueueOptions {
  BuildOptions build{};              ///< For `launch`, and for `compile` when it is given none.
  bool profiling = true;             ///< Whether events have times. An adopted queue keeps its own setting.
  std::size_t cache_capacity = 512;  ///< Programs kept in memory; the least recently used goes first.
  bool disk_cache = true;  ///< Whether built programs are kept for, and taken from, other processes.
};

// NOLINTEND(readability-redundant-member-init)

/// What a queue's program cache has done.
struct CacheStatistics {
  std::size_t builds = 0;    ///< Programs given to the driver, as source or as a binary.
  std::size_t hits = 0;      ///< Requests that needed no build.
  std::size_t programs = 0;  ///< Programs held now.
  std::size_t loaded = 0;    ///< Of the builds, those that took a binary from the disk cache.
};

}  // namespace kiln
