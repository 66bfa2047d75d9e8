// Checks the user's `FftPolicy`, or finds a tuned one.
#include "algo/fft/policy.hpp"

#include "algo/fft/layout.hpp"
#include "algo/registers.hpp"
#include "runtime/text.hpp"

namespace kiln {

std::string to_string(const FftPolicy& policy) { return detail::algo::configuration_of(policy).to_string(); }

namespace detail::fft {
namespace {

/// What is wrong with a policy, or an empty text.
std::string range_error(const FftPolicy& p) {
  using Field = std::tuple<const char*, int, int, int>;
  for (const auto& [name, value, least, most] : {Field{"radix", p.radix, 2, max_radix},
                                                 {"group", p.group, 1, 1024},
                                                 {"columns", p.columns, 1, 64},
                                                 {"pass_length", p.pass_length, 16, longest_line},
                                                 {"prefetch", p.prefetch, 0, 256}}) {
    if (value < least || value > most)
      return join("FFT: the policy's ", name, " is ", value, "; choose one from ", least, " to ", most);
  }
  return {};
}

}  // namespace

FftPolicy choose_policy(const Queue& queue, const char* name, std::size_t size,
                        const std::optional<FftPolicy>& given) {
  if (given) {
    if (const std::string error = range_error(*given); !error.empty()) throw UsageError(error);
    return *given;
  }
  const Target target = queue.target();
  FftPolicy usual{.simd = target.kind == DeviceKind::cpu};
  // Eight points fill a small tile in `double`. In `float` they halve a work-item's share of local memory.
  if (usual.simd || algo::prefers_small_tiles(target)) usual.radix = 8;
  return tuned_policy(queue, name, {size}, usual, [](const FftPolicy& p) { return range_error(p).empty(); });
}

}  // namespace detail::fft
}  // namespace kiln
