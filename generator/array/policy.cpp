// Finds and caches the policy of an array statement.
#include "array/policy.hpp"

#include <kiln/algo/sizing.hpp>

#include "algo/algorithm_state.hpp"
#include "algo/tuning.hpp"
#include "tune/records/record_store.hpp"

namespace kiln::detail::lazy {
namespace {

/// A byte for the logarithm of each field, so that none is 0.
std::uint32_t pack_fitted(const Queue& queue, const ElementwisePolicy& policy) {
  const auto digits = [](int value, std::size_t most) {
    return static_cast<std::uint32_t>(
        std::bit_width(std::min(static_cast<std::size_t>(std::max(value, 1)), most)));
  };
  // A larger group gains nothing, and may lack the registers that an expression needs.
  const DeviceLimits& limits = queue.device().limits();
  const std::size_t largest_group = std::min({limits.group_size, limits.group_extents[0], std::size_t{256}});
  return digits(policy.group, largest_group) | digits(policy.bytes, 512) << 8U |
         digits(policy.runs, 16) << 16U;
}

ElementwisePolicy unpack_policy(std::uint64_t packed) {
  const auto field = [&](unsigned shift) { return static_cast<int>(1U << (packed >> shift & 31U) >> 1U); };
  return {field(0), field(8), field(16)};
}

}  // namespace

ElementwisePolicy default_elementwise_policy(const Device& device, ElementwiseForm form) {
  const bool is_cpu = device.target().kind == DeviceKind::cpu;
  if (form == ElementwiseForm::contiguous) return {256, is_cpu ? device.target().vector_bytes : 16, 1};
  const bool is_indexed = form == ElementwiseForm::indexed;
  if (is_cpu && !algo::is_llvmpipe(device))
    return is_indexed ? ElementwisePolicy{1, 1, 8} : ElementwisePolicy{1, 512, 4};
  const int runs = is_cpu ? 1 : 4;  // On a GPU, one narrow run keeps too few bytes in flight.
  return is_indexed ? ElementwisePolicy{128, 1, runs} : ElementwisePolicy{256, 128, runs};
}

ElementwisePolicy elementwise_policy(const Call& call, ElementwiseForm form, std::size_t size) {
  // Searching the records takes a fifth of a statement's time on the host. So the queue remembers the policy
  // for each doubling of the size, with the generation of the records that it came from.
  const Queue& queue = call.queue();
  algo::AlgorithmState& state = algo::algorithm_state(queue);
  const auto index = static_cast<std::size_t>(form);
  auto& known = state.statement_policies[index][std::bit_width(size) - 1];
  const std::uint64_t generation = records::generation;
  std::uint64_t packed = known.load(std::memory_order_relaxed);
  if (packed >> 24U != generation || state.capture != nullptr) {
    constexpr std::array names{"kiln.elementwise", "kiln.stencil", "kiln.transpose"};
    const ElementwisePolicy usual = default_elementwise_policy(queue.device(), form);
    known = packed =
        generation << 24U | pack_fitted(queue, tuned_policy(queue, names[index], {std::bit_floor(size)},
                                                            usual, algo::any_policy));
  }
  ElementwisePolicy policy = unpack_policy(packed);
  policy.group = static_cast<int>(std::min(static_cast<std::size_t>(policy.group), call.largest_group()));
  if (call.joined_group() != 0) policy.group = static_cast<int>(call.joined_group());
  return policy;
}

}  // namespace kiln::detail::lazy
