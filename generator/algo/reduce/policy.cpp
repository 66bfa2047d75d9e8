// Finds the policies of reductions and histograms.
#include <kiln/algo/reduce/policy.hpp>

#include "algo/tuning.hpp"

BOOST_HANA_ADAPT_STRUCT(kiln::detail::algo::TraversalPolicy, group, bytes, groups_per_unit);
BOOST_HANA_ADAPT_STRUCT(kiln::detail::algo::SegmentPolicy, group, loads, groups_per_unit);

namespace kiln::detail::algo {

TraversalPolicy traversal_policy(const Call& call, Traversed purpose, std::size_t size,
                                 std::size_t element_bytes) {
  const Queue& queue = call.queue();
  // A short input in small tiles is spread over more compute units.
  const std::size_t share =
      size * element_bytes / static_cast<std::size_t>(std::max(queue.target().compute_units, 1));
  const bool is_short = share < 32768;
  TraversalPolicy usual{256, is_short ? 32 : 64, 8};
  // Four groups run at once even if their totals take many registers, and leave few totals to combine. A long
  // input needs more groups anyway, to keep its chains short.
  if (purpose == Traversed::to_reduce && !is_short && share < std::size_t{4} << 20U) usual = {256, 128, 4};
  if (is_cpu(queue)) usual = {1, 1024, 16};
  const char* const records = purpose == Traversed::to_reduce ? "kiln.reduce" : "kiln.histogram";
  TraversalPolicy policy = tuned_policy(queue, records, {size}, usual, any_policy);
  policy.group = call.joined_group() != 0 ? static_cast<int>(call.joined_group())
                                          : group_for(call, policy.group, size, element_bytes);
  // With fewer bytes of chains, a CPU's compiler unrolls the loop over them and no longer vectorizes it.
  // llvmpipe's vectorizes none, and takes seconds over a long private array.
  if (policy.group == 1) policy.bytes = is_llvmpipe(queue.device()) ? 4 : std::max(policy.bytes, 512);
  policy.groups_per_unit = std::clamp(policy.groups_per_unit, 1, 1024);
  // Such elements have loads enough in flight, but take many registers and uneven times.
  if (policy.group > 1 && call.has_long_function())
    return {policy.group, 1, call.joined_group() != 0 ? 16 : 32};
  return policy;
}

SegmentPolicy segment_policy(const Call& call, const Segments& segments, std::size_t element_bytes) {
  const Queue& queue = call.queue();
  const bool is_rows = segments.inner == 1;
  const std::size_t size = segments.outer * segments.length * segments.inner;
  const int loads = is_rows ? 8 : 4;
  SegmentPolicy usual = is_cpu(queue) ? SegmentPolicy{1, loads, 16} : SegmentPolicy{256, loads, 8};
  // More loads in flight pay only for many columns that come from memory.
  if (queue.target().ptx != 0 && segments.inner >= 8192 && size >> 24U != 0) usual = {256, 8, 4};
  SegmentPolicy policy =
      tuned_policy(queue, is_rows ? "kiln.reduce_rows" : "kiln.reduce_columns", {size}, usual, any_policy);
  policy.group = group_for(call, policy.group, size, element_bytes);
  policy.loads =
      elements_in(policy.loads, 1, elements_in(128, element_bytes, 32));  // More would fill the registers.
  policy.groups_per_unit = std::clamp(policy.groups_per_unit, 1, 1024);
  return policy;
}

}  // namespace kiln::detail::algo
