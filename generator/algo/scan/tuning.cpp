// The search spaces of scans and of copy_if.
#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/scan.hpp>

#include <functional>

#include "algo/tuning.hpp"

namespace kiln::detail::algo {
namespace {

TuneResult search_scan(const TuningRequest& request, const ScanInput& input, const Expected& expected,
                       FunctionRef<void()> work) {
  const Target& target = request.queue.target();
  if (may_fall_back(target)) {
    const ScanPolicy usual = default_scan_policy(target, request.shape[0], sizeof(float), input);
    const auto space =
        search_space(param<"group">(256, 128), param<"bytes">(with_default(usual.bytes, {16, 32, 64, 128})),
                     param<"groups_per_unit">(with_default(usual.groups_per_unit, {8, 0, 2, 4})),
                     param<"polls">(Values{usual.polls, 8}))
            .where<"bytes", "groups_per_unit", "polls">([=](int bytes, int groups, int polls) {
              return groups == 0 ? bytes >= 32 : bytes <= 64 && polls == usual.polls;
            });
    return request.search(space, {expected}, work);
  }
  const bool waits = may_wait(target);
  return request.search(search_space(param<"group">(is_cpu(request.queue) ? Values{1} : Values{128, 256}),
                                     param<"bytes">(waits ? Values{256, 128, 64} : Values{32, 16, 64}),
                                     param<"groups_per_unit">(waits ? Values{0} : Values{1, 2, 4, 8}),
                                     param<"pause">(waits ? Values{0, 200, 600} : Values{0})),
                        {expected}, work);
}

}  // namespace

TuneResult tune_scan(const TuningRequest& request) {
  const Array<float> x = test_differences(request.queue, request.shape[0]);
  Array<float> scanned(request.queue, x.size(), -1.0F);
  return search_scan(request, {}, ending_with(scanned, [](std::size_t i) { return test_value(i + 1); }),
                     [&] { inclusive_scan(x, scanned); });
}

TuneResult tune_copy_if(const TuningRequest& request) {
  constexpr auto is_low = [](const auto& level) { return level < 32; };
  std::vector<float> levels = tabulate(request.shape[0], test_value);
  const Array<float> x(request.queue, levels);
  std::erase_if(levels, std::not_fn(is_low));
  Array<float> chosen(request.queue, levels.size(), -1.0F);
  Array<std::size_t> count(request.queue, 1);
  return search_scan(request, {.selects = true},
                     ending_with(chosen, [&](std::size_t i) { return levels[i]; }),
                     [&] { kiln::copy_if(x, chosen, is_low, count); });
}

}  // namespace kiln::detail::algo
