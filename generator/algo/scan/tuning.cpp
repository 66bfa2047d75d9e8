// The search spaces of scans and of copy_if.
#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/scan.hpp>

#include <functional>

#include "algo/tuning.hpp"

namespace kiln::detail::algo {
namespace {

auto scan_space(const Queue& queue, const Values& bytes_in_one_pass) {
  const bool may_wait = queue.target().ptx >= 70;
  return search_space(param<"group">(is_cpu(queue) ? Values{1} : Values{256, 128}),
                      param<"bytes">(may_wait ? bytes_in_one_pass : Values{32, 16, 64}),
                      param<"groups_per_unit">(may_wait ? Values{0} : Values{1, 2, 4}),
                      param<"pause">(may_wait ? Values{0, 200, 600} : Values{0}));
}

}  // namespace

TuneResult tune_scan(const TuningRequest& request) {
  const Array<float> x = test_differences(request.queue, request.shape[0]);
  Array<float> scanned(request.queue, x.size(), -1.0F);
  return request.search(scan_space(request.queue, {128, 64, 256}),
                        {ending_with(scanned, [](std::size_t i) { return test_value(i + 1); })},
                        [&] { inclusive_scan(x, scanned); });
}

TuneResult tune_copy_if(const TuningRequest& request) {
  constexpr auto is_low = [](const auto& level) { return level < 32; };
  std::vector<float> levels = tabulate(request.shape[0], test_value);
  const Array<float> x(request.queue, levels);
  std::erase_if(levels, std::not_fn(is_low));
  Array<float> chosen(request.queue, levels.size(), -1.0F);
  Array<std::size_t> count(request.queue, 1);
  return request.search(scan_space(request.queue, {128, 64, 32}),
                        {ending_with(chosen, [&](std::size_t i) { return levels[i]; })},
                        [&] { kiln::copy_if(x, chosen, is_low, count); });
}

}  // namespace kiln::detail::algo
