#include "algo/fft_policy.hpp"

#include <kiln/tune/records.hpp>

#include "algo/fft_layout.hpp"
#include "runtime/text.hpp"
#include "tune/search/configuration.hpp"

namespace kiln {

std::string to_string(const FftPolicy& policy) {
  return detail::join("radix=", policy.radix, " group=", policy.group, " columns=", policy.columns,
                      " pass_length=", policy.pass_length, " simd=", policy.simd ? 1 : 0,
                      " prefetch=", policy.prefetch);
}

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

FftPolicy configured(const FftPolicy& policy, const Configuration& configuration) {
  const auto value = [&](const char* name, int otherwise) {
    return tuning::value_or(configuration, name, otherwise);
  };
  return {.radix = value("radix", policy.radix),
          .group = value("group", policy.group),
          .columns = value("columns", policy.columns),
          .pass_length = value("pass_length", policy.pass_length),
          .simd = value("simd", policy.simd ? 1 : 0) != 0,
          .prefetch = value("prefetch", policy.prefetch)};
}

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
  const auto is_sound = [&](const Choice& choice) {
    return !field_out_of_range(configured(usual, choice.configuration()));
  };
  const auto choice = library_records().find(queue, name, {size}, is_sound);
  return choice ? configured(usual, choice->configuration()) : usual;
}

}  // namespace detail::fft
}  // namespace kiln
