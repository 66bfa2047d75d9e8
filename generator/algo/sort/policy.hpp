// The policies of the radix sort and the merge sort.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/algo/policy.hpp>

#include <optional>

namespace kiln::detail::sorting {

inline constexpr int digit_bits = 8;
inline constexpr int radix = 1 << digit_bits;

/// How a pass of the radix sort learns where its keys go.
enum class RadixForm : std::uint8_t {
  serial,     ///< From counts taken before each pass. One work-item moves a chunk. For CPUs.
  tiled,      ///< The same, but a group moves a chunk, tile by tile. For any GPU.
  one_sweep,  ///< A tile asks the tiles before it.
};

struct RadixPolicy {
  RadixForm form = RadixForm::serial;
  int group = 1;   ///< Work-items in a group: 32, 64, 128, or a multiple of 32 from 256 on; 1 if `serial`.
  int items = 1;   ///< Keys that a work-item holds; if `serial`, for each digit on average.
  int window = 1;  ///< Earlier tiles that `one_sweep` asks at once.
  bool ballots = false;  ///< Whether lanes find equal digits by voting, and not in local memory.
  /// Where groups may not wait, how often `one_sweep` asks in vain before it counts a tile itself. With 0 the
  /// groups also take the tiles last to first, so that they find the counts missing: that is for tests.
  int polls = 64;

  [[nodiscard]] int tile() const { return (form == RadixForm::serial ? radix : group) * items; }
};

/// Both numbers are powers of two.
struct MergePolicy {
  int group = 1;
  int items = 1;        ///< Keys that a work-item merges.
  bool staged = false;  ///< Whether the pairs move through local memory, or only their positions do.

  [[nodiscard]] int tile() const { return group * items; }
  /// The room for a staged tile, which has a gap after each 32 pairs.
  [[nodiscard]] int slots() const { return tile() + tile() / 32; }
};

struct PairBytes {
  std::size_t key = 0;
  std::size_t value = 0;

  [[nodiscard]] std::size_t both() const { return key + value; }
};

/// The size of subgroup that a radix tile requires, if the driver's can rank its keys by ballots.
std::optional<int> native_lanes(const Target& target);

/// Whether the policy is valid, and within the device's limits.
bool fits(const RadixPolicy& policy, const Target& target, PairBytes bytes);
bool fits(const MergePolicy& policy, const Target& target, PairBytes bytes);

RadixPolicy default_radix_policy(const Target& target, std::size_t size, PairBytes bytes);
MergePolicy default_merge_policy(const Target& target, std::size_t size, PairBytes bytes);

/// From the closest record that suits, or else the default. Records are for keys of 32 bits.
RadixPolicy radix_policy(const Call& call, std::size_t size, PairBytes bytes);
MergePolicy merge_policy(const Call& call, std::size_t size, PairBytes bytes);

}  // namespace kiln::detail::sorting

BOOST_HANA_ADAPT_STRUCT(kiln::detail::sorting::RadixPolicy, form, group, items, window, ballots);
BOOST_HANA_ADAPT_STRUCT(kiln::detail::sorting::MergePolicy, group, items, staged);
