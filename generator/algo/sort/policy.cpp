// Finds the policies of the sorts, and fits them to the device and the element size.
#include "algo/sort/policy.hpp"

#include <kiln/algo/sizing.hpp>

#include <algorithm>
#include <bit>

#include "algo/registers.hpp"
#include "algo/sort/column.hpp"
#include "runtime/driver_traits.hpp"

namespace kiln::detail::sorting {
namespace {

constexpr int subgroup_lanes = 32;
constexpr int most_merge_items = 2048;

// A tile's status word has 30 bits for a count. To fall back, a group needs a work-item for each digit.
bool can_sweep(const Target& target, std::size_t size, int group) {
  return (algo::may_wait(target) || group == radix) && size < std::size_t{1} << 30U;
}

bool works_serially(const Target& target) {
  return target.kind == DeviceKind::cpu || target.max_group_size < subgroup_lanes;
}

int usual_group(const Target& target) { return algo::largest_group(target, 256); }

std::size_t local_bytes(const RadixPolicy& policy, const Target& target, PairBytes bytes) {
  const auto group = static_cast<std::size_t>(policy.group);
  const auto items = static_cast<std::size_t>(policy.items);
  if (policy.form == RadixForm::serial) return radix * (12 + items * bytes.both());
  const int lanes = native_lanes(target).value_or(subgroup_lanes);
  const std::size_t counters = group / static_cast<std::size_t>(lanes) * radix * (policy.ballots ? 4 : 8);
  const std::size_t offsets = radix * (policy.form == RadixForm::one_sweep ? 4 : 16);
  const std::size_t scan =
      group * (policy.form == RadixForm::one_sweep && algo::may_wait(target) ? 4 : 12) + 512;
  return group * items * std::max(bytes.key, bytes.value) + counters + offsets + scan;
}

// Wider elements get fewer items, so that they take the room that 32-bit keys do.
RadixPolicy widened(RadixPolicy policy, PairBytes bytes) {
  policy.items = std::max(1, policy.items / static_cast<int>((bytes.both() + 3) / 4));
  return policy;
}

// The more keys a tile has, the longer are the stretches that it writes. Registers set the limit.
int usual_items(const Target& target, std::size_t size, PairBytes bytes) {
  if (algo::prefers_small_tiles(target)) return widened({.items = native_lanes(target) ? 6 : 8}, bytes).items;
  // Each compute unit should get a tile or two.
  const std::size_t share = size / static_cast<std::size_t>(target.compute_units);
  if (share < 2048) return 8;
  if (share < 12288 || bytes.both() > 12) return 16;
  return target.ptx != 0 && bytes.key <= 4 && bytes.both() <= 8 ? 36 : 24;
}

// Wider pairs get fewer items, so that they stay in registers or in a CPU's cache.
MergePolicy clamped(MergePolicy policy, const Target& target, PairBytes bytes) {
  policy.staged = policy.staged && bytes.key <= 16 && bytes.key / unit_of(bytes.key) <= 4;
  const int staged_bytes = algo::prefers_small_tiles(target) ? 64 : 128;
  if (policy.staged)
    policy.items = std::min(policy.items, algo::elements_in(staged_bytes, bytes.both(), 32));
  else
    policy.items =
        std::min(policy.items,
                 policy.group > 1 ? 4 : std::max(algo::elements_in(32768, bytes.key, most_merge_items), 16));
  while (policy.items > 1 && !fits(policy, target, bytes)) policy.items /= 2;
  return policy;
}

}  // namespace

std::optional<int> native_lanes(const Target& target) {
  if (target.kind != DeviceKind::gpu || !target.subgroup_ballots) return std::nullopt;
  // With 32 lanes, the tile does not fit the registers of Intel's GPUs.
  for (const int lanes : {16, 32}) {
    if ((target.subgroup_sizes & lanes) != 0) return lanes;
  }
  return std::nullopt;
}

bool fits(const RadixPolicy& policy, const Target& target, PairBytes bytes) {
  const int group = policy.group;
  const bool shares_digits =
      group >= subgroup_lanes && group % subgroup_lanes == 0 && (group >= radix || radix % group == 0);
  return policy.form <= RadixForm::one_sweep &&
         (policy.form == RadixForm::serial ? group == 1 : shares_digits) && policy.items >= 1 &&
         policy.items <= (policy.form == RadixForm::serial ? 1024 : 64) && policy.window >= 1 &&
         policy.window <= 32 && static_cast<std::size_t>(group) <= target.max_group_size &&
         local_bytes(policy, target, bytes) <= declared_local_limit(target);
}

RadixPolicy default_radix_policy(const Target& target, std::size_t size, PairBytes bytes) {
  RadixPolicy policy{.items = 112};  // With a power of two, regular keys would collide in a few cache sets.
  policy = widened(policy, bytes);
  if (!works_serially(target)) {
    policy = {.form = can_sweep(target, size, usual_group(target)) ? RadixForm::one_sweep : RadixForm::tiled,
              .group = usual_group(target),
              .items = usual_items(target, size, bytes),
              .window = algo::may_wait(target) ? 4 : 2,
              .ballots = target.ptx != 0 || native_lanes(target).has_value()};
  }
  while (policy.items > 1 && !fits(policy, target, bytes)) --policy.items;
  return fits(policy, target, bytes) ? policy : RadixPolicy{};
}

RadixPolicy radix_policy(const Call& call, std::size_t size, PairBytes bytes) {
  const Target target = call.target();
  const auto found =
      algo::find_policy(call.queue(), "kiln.radix_sort", {size}, RadixPolicy{}, [&](const RadixPolicy& p) {
        return fits(widened(p, bytes), target, bytes) &&
               (p.form != RadixForm::one_sweep || can_sweep(target, size, p.group));
      });
  return found ? widened(*found, bytes) : default_radix_policy(target, size, bytes);
}

bool fits(const MergePolicy& policy, const Target& target, PairBytes bytes) {
  // A group of 256 gets all the registers that a comparator may need.
  if (!algo::is_power_within(policy.group, 1, usual_group(target)) ||
      !algo::is_power_within(policy.items, 1, policy.staged ? 32 : most_merge_items))
    return false;
  constexpr std::size_t rounding = 128;  // Each array in local memory is whole vectors.
  const std::size_t each = policy.staged ? bytes.both() : 2 * sizeof(std::uint16_t);
  const std::size_t splits = static_cast<std::size_t>(policy.group) * sizeof(std::uint16_t);
  return static_cast<std::size_t>(policy.slots()) * each + splits + rounding <= target.local_memory;
}

MergePolicy default_merge_policy(const Target& target, std::size_t size, PairBytes bytes) {
  if (works_serially(target)) return clamped({.items = most_merge_items}, target, bytes);
  if (target.ptx == 0) return clamped({usual_group(target), 16, true}, target, bytes);
  // Few keys are bound by the number of launches, which large tiles save.
  return clamped({std::min(usual_group(target), size >> 23U == 0 ? 256 : 128), 32, true}, target, bytes);
}

MergePolicy merge_policy(const Call& call, std::size_t size, PairBytes bytes) {
  const Target target = call.target();
  const auto found =
      algo::find_policy(call.queue(), "kiln.merge_sort", {size}, MergePolicy{},
                        [&](const MergePolicy& p) { return fits(clamped(p, target, bytes), target, bytes); });
  MergePolicy policy = found ? clamped(*found, target, bytes) : default_merge_policy(target, size, bytes);
  // llvmpipe limits a work-item's loop iterations. Few comparisons leave most of them to the comparator.
  if (algo::is_llvmpipe(call.queue().device())) policy.items = std::min(policy.items, 16);
  return policy;
}

}  // namespace kiln::detail::sorting
