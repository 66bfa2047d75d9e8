// Checks the user's `FftPolicy`, or finds a tuned one.
#include "algo/fft/policy.hpp"

#include <bit>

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

FftPolicy default_policy(const Target& target, std::size_t size, std::size_t element_bytes) {
  if (target.kind == DeviceKind::cpu) return {.radix = 8, .simd = true};
  // Eight points fill a small tile in `double`. In `float` they halve a work-item's share of local memory.
  if (target.ptx == 0) return {.radix = algo::prefers_small_tiles(target) ? 8 : 16, .pass_length = 2048};
  // With the largest radix, the longest lines of one kernel save an exchange, and so do many short ones.
  const bool is_binary = std::has_single_bit(size);
  const bool is_long_line = element_bytes == 8 && size > 2048 && size <= 32768;
  const bool is_short_line = !is_binary && size <= (size % 2 == 0 ? 64 : 256);
  return {.radix = is_long_line || is_short_line ? 32 : 16,
          .group = is_binary || (element_bytes == 8 && size <= 1024) ? 128 : 64,
          .pass_length = 2048,
          .prefetch = 16};
}

FftPolicy choose_policy(const Queue& queue, const char* name, std::size_t size, std::size_t element_bytes,
                        const std::optional<FftPolicy>& given) {
  if (given) {
    if (const std::string error = range_error(*given); !error.empty()) throw UsageError(error);
    return *given;
  }
  return tuned_policy(queue, name, {size}, default_policy(queue.target(), size, element_bytes),
                      [](const FftPolicy& p) { return range_error(p).empty(); });
}

}  // namespace detail::fft
}  // namespace kiln
