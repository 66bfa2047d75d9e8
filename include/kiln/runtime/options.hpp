#pragma once

#include <kiln/ir/target.hpp>

#include <cstddef>
#include <string>

namespace kiln {

// The empty initializers let callers name only some fields without a missing-initializer warning.
// NOLINTBEGIN(readability-redundant-member-init)

/// How a kernel is built.
struct BuildOptions {
  Math math = Math::standard;
  std::string flags{};  ///< Passed to the driver's compiler, after Kiln's own.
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

}  // namespace kiln
