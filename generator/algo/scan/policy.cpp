// Finds the policy of a scan or of `copy_if`.
#include <kiln/algo/scan/policy.hpp>

#include "algo/tuning.hpp"

BOOST_HANA_ADAPT_STRUCT(kiln::detail::algo::ScanPolicy, group, bytes, groups_per_unit, pause);

namespace kiln::detail::algo {

ScanPolicy scan_policy(const Call& call, std::string_view records, std::size_t size,
                       std::size_t element_bytes) {
  const Queue& queue = call.queue();
  // From Volta on, NVIDIA's GPUs promise progress to every group that has started.
  const bool may_wait = queue.device().target().ptx >= 70;
  const ScanPolicy usual = is_cpu(queue) ? ScanPolicy{1, 32, 1}
                           : may_wait    ? ScanPolicy{256, 128, 0}
                                         : ScanPolicy{256, 32, 4};
  ScanPolicy policy = tuned_policy(queue, records, {size}, usual, any_policy);
  policy.group = group_for(call, policy.group, size, element_bytes);
  constexpr int warp_items = 32;
  const bool can_look_back = may_wait && policy.group >= warp_items;
  policy.groups_per_unit = std::clamp(policy.groups_per_unit, can_look_back ? 0 : 1, 1024);
  policy.pause = std::clamp(policy.pause, 0, 10000);
  return policy;
}

}  // namespace kiln::detail::algo
