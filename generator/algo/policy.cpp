#include <kiln/algo/policy.hpp>

#include <kiln/tune/records.hpp>

#include <algorithm>
#include <bit>

#include "algo/workspace.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

constexpr int warp_items = 32;

/// The largest power of two up to `wanted` that leaves room for a few elements each in local memory.
int fitting_group(const Queue& queue, int wanted, std::size_t element_bytes) {
  const DeviceLimits& limits = queue.device().limits();
  const std::size_t most = std::min({static_cast<std::size_t>(std::clamp(wanted, 1, 1024)), limits.group_size,
                                     limits.group_extents[0], limits.local_memory / 4 / element_bytes});
  return static_cast<int>(std::bit_floor(std::max<std::size_t>(most, 1)));
}

bool walks_alone(const Queue& queue) { return queue.device().target().kind == DeviceKind::cpu; }

/// NVIDIA's GPUs start groups in order, and never put one aside for a later one.
bool groups_may_wait(const Queue& queue) { return queue.device().target().ptx >= 70; }

/// A group may count its elements in 32 bits, and llvmpipe silently ends a work-item's loops after 65535
/// passes.
std::size_t most_for_a_group(const Queue& queue, int group) {
  if (queue.device().name().starts_with("llvmpipe")) return static_cast<std::size_t>(group) << 14U;
  return std::size_t{1} << 31U;
}

}  // namespace

std::string ReducePolicy::to_string() const {
  return join("group=", group, " bytes=", bytes, " groups_per_unit=", groups_per_unit);
}

std::string ScanPolicy::to_string() const {
  return join("group=", group, " bytes=", bytes, " groups_per_unit=", groups_per_unit, " pause=", pause);
}

ReducePolicy reduce_policy(const Queue& queue, std::size_t size, std::size_t element_bytes) {
  ReducePolicy policy = walks_alone(queue) ? ReducePolicy{1, 128, 4} : ReducePolicy{256, 64, 8};
  if (const auto& pinned = workspace_of(queue).pinned_reduce) {
    policy = *pinned;
  } else if (const auto record = library_records().find(queue, "reduce", {size})) {
    policy = {record->value_or("group", policy.group), record->value_or("bytes", policy.bytes),
              record->value_or("groups_per_unit", policy.groups_per_unit)};
  }
  // A group of 256 gets all the registers that a fused expression may need; a larger one may not launch.
  policy.group = fitting_group(queue, std::min(policy.group, 256), element_bytes);
  policy.groups_per_unit = std::max(policy.groups_per_unit, 1);
  return policy;
}

ScanPolicy scan_policy(const Queue& queue, std::size_t size, std::size_t element_bytes) {
  ScanPolicy policy = walks_alone(queue)       ? ScanPolicy{1, 32, 1}
                      : groups_may_wait(queue) ? ScanPolicy{256, 128, 0}
                                               : ScanPolicy{256, 32, 4};
  if (const auto& pinned = workspace_of(queue).pinned_scan) {
    policy = *pinned;
  } else if (const auto record = library_records().find(queue, "scan", {size})) {
    policy = {record->value_or("group", policy.group), record->value_or("bytes", policy.bytes),
              record->value_or("groups_per_unit", policy.groups_per_unit),
              record->value_or("pause", policy.pause)};
  }
  policy.group = fitting_group(queue, std::min(policy.group, 256), element_bytes);
  const bool can_look_back = groups_may_wait(queue) && policy.group >= warp_items;
  policy.groups_per_unit = std::max(policy.groups_per_unit, can_look_back ? 0 : 1);
  policy.pause = std::clamp(policy.pause, 0, 10000);
  return policy;
}

void pin_policy(const Queue& queue, const ReducePolicy& policy) {
  workspace_of(queue).pinned_reduce = policy;
}
void pin_policy(const Queue& queue, const ScanPolicy& policy) { workspace_of(queue).pinned_scan = policy; }

int elements_in(int bytes, std::size_t element_bytes, int most) {
  const std::size_t count = static_cast<std::size_t>(std::max(bytes, 0)) / element_bytes;
  return static_cast<int>(std::bit_floor(std::clamp<std::size_t>(count, 1, static_cast<std::size_t>(most))));
}

std::size_t groups_for(const Queue& queue, std::size_t size, int group, int groups_per_unit,
                       std::size_t tile) {
  constexpr std::size_t worth_a_thread = 4096;
  const auto units = static_cast<std::size_t>(std::max(queue.device().target().compute_units, 1));
  const std::size_t worthwhile = divide_up(size, group == 1 ? std::max(tile, worth_a_thread) : tile);
  return std::max(std::min(worthwhile, units * static_cast<std::size_t>(groups_per_unit)),
                  size / most_for_a_group(queue, group) + 1);
}

}  // namespace kiln::detail::algo
