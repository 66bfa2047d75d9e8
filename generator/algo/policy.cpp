#include <kiln/algo/policy.hpp>

#include <algorithm>
#include <bit>

#include "algo/llvmpipe.hpp"
#include "algo/settings.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

constexpr int warp_items = 32;

/// The largest power of two up to `wanted` that leaves room for a few elements each in local memory.
int fitting_group(const Call& call, int wanted, std::size_t element_bytes) {
  const Target target = target_for(call);
  const std::size_t most = std::min({static_cast<std::size_t>(std::max(wanted, 1)), target.max_group_size,
                                     target.local_memory / 4 / element_bytes});
  return static_cast<int>(std::bit_floor(std::max<std::size_t>(most, 1)));
}

bool walks_alone(const Queue& queue) { return queue.device().target().kind == DeviceKind::cpu; }

int group_for(const Call& call, int wanted, std::size_t size, std::size_t element_bytes) {
  const Queue& queue = call.queue();
  // A larger group gains nothing, and may lack the registers that a fused expression needs.
  constexpr int largest = 256;
  // Short loops mean many groups, and one work-item could not go through all of their totals.
  const bool needs_largest = size > std::size_t{1} << 20U && is_llvmpipe(queue.device());
  if (needs_largest && size > std::size_t{1} << 36U) {
    throw LimitError(join("an input of ", size, " elements needs longer loops than ", queue.device().name(),
                          " runs to their end; pass at most 2^36 at a time, or choose another device"));
  }
  return fitting_group(call, needs_largest ? largest : std::min(wanted, largest), element_bytes);
}

/// From Volta on, NVIDIA's GPUs promise progress to every group that has started.
bool groups_may_wait(const Queue& queue) { return queue.device().target().ptx >= 70; }

/// A group may count its elements in 32 bits. On llvmpipe, a tile's collectives have loops too.
std::size_t most_for_a_group(const Queue& queue, int group, std::size_t tile) {
  if (!is_llvmpipe(queue.device())) return std::size_t{1} << 31U;
  return group == 1 ? std::size_t{1} << 14U : tile << 5U;
}

}  // namespace

SweepPolicy sweep_policy(const Call& call, Tunable algorithm, std::size_t size, std::size_t element_bytes) {
  const Queue& queue = call.queue();
  const SweepPolicy usual = walks_alone(queue) ? SweepPolicy{1, 1024, 16} : SweepPolicy{256, 64, 8};
  SweepPolicy policy = tuned_policy(queue, algorithm, size, usual, [&](Settings given) {
    return SweepPolicy{given.value_or("group", usual.group), given.value_or("bytes", usual.bytes),
                       given.value_or("groups_per_unit", usual.groups_per_unit)};
  });
  policy.group = group_for(call, policy.group, size, element_bytes);
  // With fewer bytes of chains, a CPU's compiler unrolls the loop over them and no longer vectorizes it.
  // llvmpipe's vectorizes none, and takes seconds over a long private array.
  if (policy.group == 1) policy.bytes = is_llvmpipe(queue.device()) ? 4 : std::max(policy.bytes, 512);
  policy.groups_per_unit = std::clamp(policy.groups_per_unit, 1, 1024);
  return policy;
}

SegmentPolicy segment_policy(const Call& call, Tunable algorithm, std::size_t size,
                             std::size_t element_bytes) {
  const Queue& queue = call.queue();
  const int loads = algorithm == Tunable::rows ? 8 : 4;
  const SegmentPolicy usual = walks_alone(queue) ? SegmentPolicy{1, loads, 16} : SegmentPolicy{256, loads, 8};
  SegmentPolicy policy = tuned_policy(queue, algorithm, size, usual, [&](Settings given) {
    return SegmentPolicy{given.value_or("group", usual.group), given.value_or("loads", usual.loads),
                         given.value_or("groups_per_unit", usual.groups_per_unit)};
  });
  policy.group = group_for(call, policy.group, size, element_bytes);
  policy.loads =
      elements_in(policy.loads, 1, elements_in(128, element_bytes, 32));  // More would fill the registers.
  policy.groups_per_unit = std::clamp(policy.groups_per_unit, 1, 1024);
  return policy;
}

ScanPolicy scan_policy(const Call& call, Tunable algorithm, std::size_t size, std::size_t element_bytes) {
  const Queue& queue = call.queue();
  const ScanPolicy usual = walks_alone(queue)       ? ScanPolicy{1, 32, 1}
                           : groups_may_wait(queue) ? ScanPolicy{256, 128, 0}
                                                    : ScanPolicy{256, 32, 4};
  ScanPolicy policy = tuned_policy(queue, algorithm, size, usual, [&](Settings given) {
    return ScanPolicy{given.value_or("group", usual.group), given.value_or("bytes", usual.bytes),
                      given.value_or("groups_per_unit", usual.groups_per_unit),
                      given.value_or("pause", usual.pause)};
  });
  policy.group = group_for(call, policy.group, size, element_bytes);
  const bool can_look_back = groups_may_wait(queue) && policy.group >= warp_items;
  policy.groups_per_unit = std::clamp(policy.groups_per_unit, can_look_back ? 0 : 1, 1024);
  policy.pause = std::clamp(policy.pause, 0, 10000);
  return policy;
}

Target target_for(const Call& call) {
  Target target = call.queue().device().target();
  target.max_group_size = std::min(target.max_group_size, call.largest_group());
  return target;
}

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
                  size / most_for_a_group(queue, group, tile) + 1);
}

}  // namespace kiln::detail::algo
