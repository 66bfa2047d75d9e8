// The host's cost of a statement with a user's callable, which is recorded at each call.
#include <kiln/kiln.hpp>

#include "../support/null_driver.hpp"
#include "bench.hpp"

namespace {

using namespace kiln;

/// Both functions queue the same work: the first with a capturing lambda, the second with operators.
bench::Result cost_of_callable(const auto& with_callable, const auto& with_operators,
                               const auto& between_rounds) {
  constexpr int calls = 100;
  constexpr double allowance = 10e-6;
  const auto timed = [&](const auto& call) {
    return [&] {
      between_rounds();
      return bench::host_seconds([&] {
               for (int i = 0; i < calls; ++i) call();
             }) /
             calls;
    };
  };
  const std::vector<double> times = bench::best_times(100, {timed(with_callable), timed(with_operators)});
  return {.peer = "operators",
          .seconds = times[0],
          .peer_seconds = times[1],
          .target = "at most 10 us more",
          .met = times[0] - times[1] <= allowance,
          .figures = {{"overhead us", (times[0] - times[1]) * 1e6}}};
}

bench::Result map_on_the_host(const Queue& /*real*/) {
  constexpr cl_uint arguments = 10;
  test::NullDriver driver;
  driver.set(CL_KERNEL_NUM_ARGS, arguments);
  const Queue queue = driver.queue();
  Array<float> all(queue, 3072, uninitialized);  // That driver has one buffer.
  auto x = all.slice(0, 1024), y = all.slice(1024, 2048), z = all.slice(2048, 3072);
  const auto function = [a = 2.5F](auto u, auto v) { return a * u + sin(v); };
  bench::Result result =
      cost_of_callable([&] { z = map(function, x, y); }, [&] { z = x * x + sin(y); }, [] {});
  result.device = "host, null driver";
  return result;
}

bench::Result copy_if_on_the_host(const Queue& queue) {
  const Array<int> x(queue, {3, 1, 4, 1, 5});
  Array<int> out(queue, x.size());
  Array<std::size_t> counts(queue, 2);
  const auto is_large = [limit = 2](auto element) { return element > limit; };
  const bench::Result result =
      cost_of_callable([&] { copy_if(x, out, is_large, counts.slice(0, 1)); },
                       [&] { copy_if(x, out, x > 2, counts.slice(1, 2)); }, [&] { queue.finish(); });
  bench::require(counts.to_vector() == std::vector<std::size_t>{3, 3}, "copy_if miscounted");
  return result;
}

const bench::Add map_host_row("callable in map, host time", map_on_the_host);
const bench::Add copy_if_host_row("callable in copy_if, host time", copy_if_on_the_host);

}  // namespace
