// Finds the policy of a scan or of `copy_if`.
#include <kiln/algo/scan/policy.hpp>

#include "algo/tuning.hpp"

BOOST_HANA_ADAPT_STRUCT(kiln::detail::algo::ScanPolicy, group, bytes, groups_per_unit, pause, polls);

namespace kiln::detail::algo {
namespace {

constexpr ScanPolicy two_passes{256, 16, 8};

bool can_fall_back(std::size_t size, std::size_t element_bytes, const ScanInput& input) {
  // A work-item may have just one run, and AMD's drivers count work-items in 32 bits.
  const std::size_t runs = size / static_cast<std::size_t>(one_pass_share(0, element_bytes, input).width);
  return !input.is_overwritten && element_bytes <= largest_for_fallback &&
         runs < (std::size_t{1} << 32U) - 65536;
}

}  // namespace

// Falling back saves a launch, but its polls are atomic operations, which many tiles queue up for. `copy_if`
// has few tiles for its bytes.
ScanPolicy default_scan_policy(const Target& target, std::size_t size, std::size_t element_bytes,
                               const ScanInput& input) {
  if (target.kind == DeviceKind::cpu) return {1, 32, 1};
  if (may_wait(target) && (!input.selects || element_bytes > 2)) return {128, 256, 0};
  if (input.selects) return {256, 128, 0};
  return size * element_bytes <= std::size_t{65536} * static_cast<std::size_t>(target.compute_units)
             ? ScanPolicy{256, 64, 0}
             : two_passes;
}

ShareShape one_pass_share(int bytes, std::size_t element_bytes, const ScanInput& input) {
  const int width = input.is_marked ? elements_in(64, element_bytes, 4) : elements_in(16, element_bytes, 16);
  return {width, elements_in(bytes, element_bytes * static_cast<std::size_t>(width), 64 / width)};
}

ScanPolicy scan_policy(const Call& call, std::size_t size, std::size_t element_bytes,
                       const ScanInput& input) {
  const Queue& queue = call.queue();
  const Target& target = queue.device().target();
  ScanPolicy policy = tuned_policy(queue, input.selects ? "kiln.copy_if" : "kiln.scan", {size},
                                   default_scan_policy(target, size, element_bytes, input), any_policy);
  if (policy.groups_per_unit <= 0 && may_fall_back(target) && !can_fall_back(size, element_bytes, input))
    policy = two_passes;
  policy.group = group_for(call, policy.group, size, element_bytes);
  // A marked element takes many instructions, so short inputs are spread over more of the device.
  if (input.is_marked && policy.groups_per_unit <= 0) {
    const auto items =
        static_cast<std::size_t>(policy.group) * static_cast<std::size_t>(target.compute_units);
    if (size * element_bytes < 128 * items) policy.bytes = std::min(policy.bytes, 64);
  }
  constexpr int lanes = 32;  // One for each child of a node.
  const bool has_one_pass = (may_wait(target) || may_fall_back(target)) && policy.group >= lanes;
  policy.groups_per_unit = std::clamp(policy.groups_per_unit, has_one_pass ? 0 : 1, 1024);
  policy.pause = std::clamp(policy.pause, 0, 10000);
  policy.polls = std::max(policy.polls, 0);
  return policy;
}

}  // namespace kiln::detail::algo
