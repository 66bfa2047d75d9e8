// Tunes reductions and scans on the default device, and stores the winners among the user's records.
#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/tune/records.hpp>
#include <kiln/tune/tune.hpp>

#include "algo/rehearsal.hpp"

#include <cstdint>
#include <cstdio>
#include <exception>
#include <vector>

namespace {

using namespace kiln;
using namespace kiln::detail::algo;

void tune_primitives(const Queue& queue, std::size_t size) {
  // Every partial sum is a small integer, so any order of additions is exact.
  const auto running_total = [](std::size_t count) {
    return static_cast<float>(count * 2654435761U >> 20U & 63U);
  };
  std::vector<float> host(size);
  for (std::size_t i = 0; i < size; ++i) host[i] = running_total(i + 1) - running_total(i);
  std::vector<float> last_totals(size / 64);
  for (std::size_t i = 0; i < last_totals.size(); ++i)
    last_totals[i] = running_total(size - last_totals.size() + i + 1);

  const Array<float> x(queue, host);
  Array<float> total(queue, 1, -1.0F), scanned(queue, size);
  Array<std::uint8_t> scratch(queue, std::size_t{4} << 20U);
  use_scratch(queue, scratch);

  const auto search = [&](const char* name, const auto& space, const Expected& expected, const auto& work) {
    const auto make = [&](const Configuration& c) {
      return rehearse(queue, [&] { work(c); }).with_scratch(scratch);
    };
    const auto best =
        tune(queue, space, make,
             {.expected = {expected}, .poison = false, .isolation = Isolation::none, .progress = true});
    Records().store(queue, name, {size}, best);
    std::printf("%s of %zu: %s\n", name, size, best.winner().configuration.to_string().c_str());
  };
  const auto run_sum = [&](const Configuration& c) {
    pin_policy(queue, ReducePolicy{c["group"], c["bytes"], c["groups_per_unit"]});
    sum(x, total);
  };
  const auto run_scan = [&](const Configuration& c) {
    pin_policy(queue, ScanPolicy{c["group"], c["bytes"], c["groups_per_unit"], c["pause"]});
    inclusive_scan(x, scanned);
  };

  using Values = std::vector<int>;
  const bool is_cpu = queue.target().kind == DeviceKind::cpu;
  const bool may_wait = queue.target().ptx >= 70;
  const auto group = param<"group">(is_cpu ? Values{1} : Values{256, 128});
  search("reduce",
         search_space(group, param<"bytes">(64, 128),
                      param<"groups_per_unit">(is_cpu ? Values{4, 1, 16} : Values{8, 4, 16, 32})),
         Expected(total, std::vector{running_total(size)}), run_sum);
  search("scan",
         search_space(group, param<"bytes">(may_wait ? Values{128, 64, 256} : Values{32, 16, 64}),
                      param<"groups_per_unit">(may_wait ? Values{0} : Values{1, 2, 4}),
                      param<"pause">(may_wait ? Values{0, 200, 600} : Values{0})),
         Expected(scanned.slice(size - last_totals.size(), size), last_totals), run_scan);
}

}  // namespace

int main() {
  try {
    const Queue queue;
    const bool is_cpu = queue.target().kind == DeviceKind::cpu;
    for (const int log_size : {is_cpu ? 24 : 27, is_cpu ? 18 : 20})
      tune_primitives(queue, std::size_t{1} << log_size);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tune_primitives: %s\n", error.what());
    return 1;
  }
}
