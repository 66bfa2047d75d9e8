#include "algo/fft/policy.hpp"

#include "algo/fft/layout.hpp"
#include "runtime/text.hpp"

namespace kiln {

std::string to_string(const FftPolicy& policy) { return detail::algo::configuration_of(policy).to_string(); }

namespace detail::fft {
namespace {

struct PolicyField {
  const char* name;
  int value;
  int least;
  int most;
};

std::optional<PolicyField> field_out_of_range(const FftPolicy& p) {
  for (const PolicyField& field : {PolicyField{"radix", p.radix, 2, max_radix},
                                   {"group", p.group, 1, 1024},
                                   {"columns", p.columns, 1, 64},
                                   {"pass_length", p.pass_length, 16, longest_line},
                                   {"prefetch", p.prefetch, 0, 256}}) {
    if (field.value < field.least || field.value > field.most) return field;
  }
  return std::nullopt;
}

}  // namespace

FftPolicy choose_policy(const Queue& queue, const char* name, std::size_t size,
                        const std::optional<FftPolicy>& given) {
  if (given) {
    if (const auto field = field_out_of_range(*given)) {
      throw UsageError(join("FFT: the policy's ", field->name, " is ", field->value, "; choose one from ",
                            field->least, " to ", field->most));
    }
    return *given;
  }
  const FftPolicy usual =
      queue.target().kind == DeviceKind::cpu ? FftPolicy{.radix = 8, .simd = true} : FftPolicy{};
  return tuned_policy(queue, name, {size}, usual, [](const FftPolicy& p) { return !field_out_of_range(p); });
}

}  // namespace detail::fft
}  // namespace kiln
