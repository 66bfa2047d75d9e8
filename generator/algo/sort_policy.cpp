#include "algo/sort_policy.hpp"

#include <kiln/runtime/queue.hpp>
#include <kiln/tune/records.hpp>

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/text.hpp"

namespace kiln::detail::sorting {
namespace {

constexpr int subgroup_lanes = 32;

// A tile's status word has 30 bits for a count.
bool can_sweep(const Target& target, std::size_t size) {
  return target.ptx >= 70 && size < std::size_t{1} << 30U;
}

bool works_serially(const Target& target) {
  return target.kind == DeviceKind::cpu || target.max_group_size < subgroup_lanes;
}

int usual_group(const Target& target) {
  return static_cast<int>(std::bit_floor(std::min<std::size_t>(target.max_group_size, 256)));
}

std::size_t local_bytes(const RadixPolicy& policy, std::size_t bytes) {
  const auto group = static_cast<std::size_t>(policy.group);
  const auto items = static_cast<std::size_t>(policy.items);
  if (policy.form == RadixForm::serial) return radix * (12 + items * bytes);
  const std::size_t counters = group / subgroup_lanes * radix * (policy.ballots ? 4 : 8);
  const std::size_t offsets = radix * (policy.form == RadixForm::one_sweep ? 4 : 16);
  const std::size_t scan = group * 4 + 512;
  return group * items * bytes + counters + offsets + scan;
}

// Wider elements get fewer items, so that they take the room that 32-bit keys do.
RadixPolicy widened(RadixPolicy policy, std::size_t bytes) {
  if (bytes > 4) policy.items = std::max(1, policy.items / static_cast<int>((bytes + 3) / 4));
  return policy;
}

RadixPolicy recorded_policy(const Choice& choice, std::size_t bytes) {
  return widened({.form = static_cast<RadixForm>(choice.value_or("form", 0)),
                  .group = choice.value_or("group", 1),
                  .items = choice.value_or("items", 1),
                  .window = choice.value_or("window", 1),
                  .ballots = choice.value_or("ballots", 0) != 0},
                 bytes);
}

}  // namespace

std::string to_string(const RadixPolicy& policy) {
  constexpr std::array forms{"serial", "tiled", "one_sweep"};
  return join("form=", forms.at(static_cast<std::size_t>(policy.form)), " group=", policy.group,
              " items=", policy.items, " window=", policy.window, " ballots=", policy.ballots ? 1 : 0);
}

std::string to_string(const MergePolicy& policy) {
  return join("group=", policy.group, " items=", policy.items, " staged=", policy.staged ? 1 : 0);
}

bool fits(const RadixPolicy& policy, const Target& target, std::size_t bytes) {
  const int group = policy.group;
  const bool shares_digits =
      group >= subgroup_lanes && group % subgroup_lanes == 0 && (group >= radix || radix % group == 0);
  return policy.form <= RadixForm::one_sweep &&
         (policy.form == RadixForm::serial ? group == 1 : shares_digits) && policy.items >= 1 &&
         policy.items <= (policy.form == RadixForm::serial ? 1024 : 64) && policy.window >= 1 &&
         policy.window <= 32 && static_cast<std::size_t>(group) <= target.max_group_size &&
         local_bytes(policy, bytes) <= target.local_memory;
}

RadixPolicy default_radix_policy(const Target& target, std::size_t size, std::size_t bytes) {
  RadixPolicy policy{.items = 112};  // With a power of two, regular keys would meet in few sets of a cache.
  if (!works_serially(target)) {
    policy = {.form = can_sweep(target, size) ? RadixForm::one_sweep : RadixForm::tiled,
              .group = usual_group(target),
              .items = target.ptx != 0 ? 24 : 8,
              .window = 4,
              .ballots = target.ptx != 0};
  }
  policy = widened(policy, bytes);
  while (policy.items > 1 && !fits(policy, target, bytes)) policy.items /= 2;
  return fits(policy, target, bytes) ? policy : RadixPolicy{};
}

RadixPolicy radix_policy(const Queue& queue, std::size_t size, std::size_t bytes) {
  const Target& target = queue.device().target();
  const auto found = library_records().find(queue, radix_record_name, {size}, [&](const Choice& choice) {
    const RadixPolicy policy = recorded_policy(choice, bytes);
    return fits(policy, target, bytes) && (policy.form != RadixForm::one_sweep || can_sweep(target, size));
  });
  return found ? recorded_policy(*found, bytes) : default_radix_policy(target, size, bytes);
}

MergePolicy merge_policy(const Target& target, std::size_t key_bytes) {
  if (works_serially(target)) {
    const std::size_t cached = std::clamp<std::size_t>(32768 / key_bytes, 16, 2048);
    return {.items = static_cast<int>(std::bit_floor(std::min(cached, target.local_memory / 4)))};
  }
  const int group = usual_group(target);
  const bool has_room = static_cast<std::size_t>(group) * 4 * (key_bytes + 4) <= target.local_memory;
  return {.group = group, .items = 4, .staged = key_bytes <= 16 && has_room};
}

}  // namespace kiln::detail::sorting
