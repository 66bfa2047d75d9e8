// The policy of scans and of copy_if.
#pragma once

#include <kiln/algo/sizing.hpp>

namespace kiln::detail::algo {

struct ScanPolicy {
  int group = 1;
  int bytes = 16;           ///< A work-item's share of a tile.
  int groups_per_unit = 0;  ///< For two passes. With 0 it is one pass, in which groups publish totals.
  int pause = 0;            ///< Nanoseconds between two polls of what other groups have published.
  /// Where groups may not wait, how often one polls before it computes a missing total itself. With 0 the
  /// groups also take the tiles last to first, so that they find the totals missing: that is for tests.
  int polls = 64;
};

/// What a policy depends on in a scan's input.
struct ScanInput {
  const Region* array = nullptr;  ///< If it is just an array.
  bool is_overwritten = false;    ///< By the results, so that no group can read another's tile.
  bool selects = false;           ///< Whether it is the flags of `copy_if`, which has records of its own.
  bool is_marked = false;         ///< Whether the elements are `Marked`, and so wider than what is loaded.
};

/// Whether one pass is by `Fallback`.
constexpr bool may_fall_back(const Target& target) {
  return !may_wait(target) && target.kind != DeviceKind::cpu;
}

/// The bytes of an element beyond which `Fallback` needs too many atomic operations for each poll.
inline constexpr std::size_t largest_for_fallback = 16;

/// A work-item's part of a tile in one pass: `rows` runs of `width` elements.
struct ShareShape {
  int width;
  int rows;
};

ShareShape one_pass_share(int bytes, std::size_t element_bytes, const ScanInput& input);

ScanPolicy default_scan_policy(const Target& target, std::size_t size, std::size_t element_bytes,
                               const ScanInput& input);

/// The closest record's values, or else defaults, reduced to what the call can launch.
ScanPolicy scan_policy(const Call& call, std::size_t size, std::size_t element_bytes,
                       const ScanInput& input = {});

}  // namespace kiln::detail::algo
