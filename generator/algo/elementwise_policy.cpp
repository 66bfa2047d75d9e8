#include "algo/elementwise_policy.hpp"

#include <kiln/tune/records.hpp>

#include <algorithm>
#include <bit>

#include "algo/llvmpipe.hpp"
#include "algo/workspace.hpp"

namespace kiln::detail::algo {
namespace {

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

ElementwisePolicy unpack_policy(std::uint32_t packed) {
  const auto field = [&](unsigned shift) { return static_cast<int>(1U << (packed >> shift & 31U) >> 1U); };
  return {field(0), field(8), field(16)};
}

}  // namespace

std::string_view record_name(ElementwiseForm form) {
  constexpr std::array names{"kiln.elementwise", "kiln.stencil", "kiln.transpose"};
  return names.at(static_cast<std::size_t>(form));
}

ElementwisePolicy default_elementwise_policy(const Device& device, ElementwiseForm form) {
  const bool is_cpu = device.target().kind == DeviceKind::cpu;
  if (form == ElementwiseForm::contiguous) return {256, is_cpu ? device.target().vector_bytes : 16, 1};
  const bool is_indexed = form == ElementwiseForm::indexed;
  if (is_cpu && !is_llvmpipe(device))
    return is_indexed ? ElementwisePolicy{1, 1, 8} : ElementwisePolicy{1, 512, 4};
  const int runs = is_cpu ? 1 : 4;  // On a GPU, one narrow run keeps too few bytes in flight.
  return is_indexed ? ElementwisePolicy{128, 1, runs} : ElementwisePolicy{256, 128, runs};
}

ElementwisePolicy ElementwisePolicies::of(ElementwiseForm form, std::size_t size) {
  auto& known = packed_[static_cast<std::size_t>(form)][std::bit_width(size) - 1];
  if (const std::uint32_t packed = known.load(std::memory_order_relaxed)) return unpack_policy(packed);

  ElementwisePolicy policy = default_elementwise_policy(queue_.device(), form);
  if (const auto record = library_records().find(queue_, record_name(form), {std::bit_floor(size)})) {
    policy = {record->value_or("group", policy.group), record->value_or("bytes", policy.bytes),
              record->value_or("runs", policy.runs)};
  }
  return unpack_policy(known = pack_fitted(queue_, policy));
}

void ElementwisePolicies::pin(ElementwiseForm form, const ElementwisePolicy& policy) {
  for (auto& known : packed_[static_cast<std::size_t>(form)]) known = pack_fitted(queue_, policy);
}

ElementwisePolicy elementwise_policy(const Call& call, ElementwiseForm form, std::size_t size) {
  ElementwisePolicy policy = workspace_of(call.queue()).elementwise.of(form, size);
  policy.group = static_cast<int>(std::min(static_cast<std::size_t>(policy.group), call.largest_group()));
  return policy;
}

}  // namespace kiln::detail::algo
