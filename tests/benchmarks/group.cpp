// Work-group reduce and scan against hand-written trees in local memory. Each group repeats the collective on
// values in registers, so that its cost shows and not that of global memory.
#include <kiln/group/work_group.hpp>
#include <kiln/lang/lang.hpp>

#include "bench.hpp"
#include "raw_kernel.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

namespace {

using namespace kiln;

enum class Collective : std::uint8_t { reduce, scan };

constexpr int work_group_size = 256;
constexpr int repeats = 256;

// Each result feeds the next repeat. Values stay 0 or 1, so floating sums are exact in any order.
template <class T, Collective Which>
constexpr auto repeated = kernel("repeated", [](Builder& k, Global<T> out, Global<const T> in) {
  k.require_local_size(work_group_size);
  const WorkGroup group(k);
  const auto limit = in[k.global_id(0)];
  auto result = k.var(T{0});
  for ([[maybe_unused]] auto repeat : k.range(0, repeats)) {
    const auto x = select(result < limit, T{1}, T{0});
    result = Which == Collective::reduce ? group.reduce(x) : group.inclusive_scan(x);
  }
  out[k.global_id(0)] = result;
});

// The trees are unrolled, free of bank conflicts, and have no barrier that they could do without.
constexpr const char* trees_by_hand = R"(
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define REPEATED(name, step) \
  kernel __attribute__((reqd_work_group_size(256, 1, 1))) void name(global T* out, global const T* in) { \
    local T tile[528]; \
    const T limit = in[get_global_id(0)]; \
    T result = 0; \
    for (int repeat = 0; repeat < 256; ++repeat) result = step(tile, get_local_id(0), result < limit ? 1 : 0); \
    out[get_global_id(0)] = result; \
  }

T halve(local T* tile, int i, T x) {
  if (i >= 128) tile[i] = x;
  BARRIER;
  #pragma unroll
  for (int width = 128; width > 0; width /= 2) {
    if (i < width) tile[i] = x += tile[i + width];
    BARRIER;
  }
  return tile[0];
}

T hillis_steele(local T* tile, int i, T x) {
  #pragma unroll
  for (int step = 0; step < 8; ++step) {
    local T* const side = tile + step % 2 * 256;
    side[i] = x;
    BARRIER;
    if (i >= 1 << step) x += side[i - (1 << step)];
  }
  return x;
}

#define AT(i) tile[(i) + ((i) >> 5)]
T brent_kung(local T* tile, int i, T x) {
  AT(i) = x;
  BARRIER;
  #pragma unroll
  for (int width = 1; width < 256; width *= 2) {
    const int last = (i + 1) * 2 * width - 1;
    if (last < 256) AT(last) += AT(last - width);
    BARRIER;
  }
  #pragma unroll
  for (int width = 64; width > 0; width /= 2) {
    const int last = (i + 1) * 2 * width - 1;
    if (last + width < 256) AT(last + width) += AT(last);
    BARRIER;
  }
  return AT(i);
}

REPEATED(reduce_by_halving, halve)
REPEATED(scan_by_doubling, hillis_steele)
REPEATED(scan_up_and_down, brent_kung)
)";

/// What one group leaves, given its limits.
template <class T>
std::vector<T> repeated_on_host(Collective which, const std::vector<T>& limits) {
  std::vector<T> results(limits.size());
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t i = 0; i < limits.size(); ++i) results[i] = results[i] < limits[i] ? 1 : 0;
    std::partial_sum(results.begin(), results.end(), results.begin());
    if (which == Collective::reduce) std::ranges::fill(results, T{results.back()});
  }
  return results;
}

template <class T, Collective Which>
bench::Result measure_collective(const Queue& queue) {
  constexpr std::size_t groups = 16384, distinct_groups = 61;
  std::vector<T> limits, expected;
  for (std::size_t group = 0; group < distinct_groups; ++group) {
    std::vector<T> own(work_group_size);
    for (std::size_t i = 0; i < own.size(); ++i)
      own[i] = static_cast<T>((i * i + 7 * group * i) % (150 + 3 * group));
    limits.insert(limits.end(), own.begin(), own.end());
    const std::vector<T> results = repeated_on_host(Which, own);
    expected.insert(expected.end(), results.begin(), results.end());
  }
  const std::size_t size = groups * work_group_size, period = limits.size();
  for (std::size_t i = period; i < size; ++i) {
    limits.push_back(T{limits[i - period]});
    expected.push_back(T{expected[i - period]});
  }
  const Array<T> in(queue, limits);
  Array<T> out(queue, size);

  const auto generated = queue.compile(repeated<T, Which>);
  std::vector<std::function<double()>> contenders{
      [&] { return generated.launch(grid(size), out, in).seconds(); }};
  const std::string text =
      std::string(std::integral<T> ? "typedef int T;" : "typedef float T;") + trees_by_hand;
  for (const char* name : Which == Collective::reduce ? std::vector{"reduce_by_halving"}
                                                      : std::vector{"scan_by_doubling", "scan_up_and_down"}) {
    const bench::RawKernel tree(queue, text.c_str(), name);
    tree.set_arguments(out.native(), in.native());
    contenders.emplace_back([=] { return tree.run({size}, {work_group_size}); });
  }
  for (const auto& run : contenders) {
    out.fill(T{-1});
    run();
    bench::require(out.to_vector() == expected, "a collective gave a wrong result");
  }
  const std::vector<double> times = bench::best_times(20, contenders);
  return bench::Result{.peer = "local-memory tree",
                       .seconds = times[0],
                       .peer_seconds = *std::min_element(times.begin() + 1, times.end()),
                       .figures = {{"G items/s", static_cast<double>(size) * repeats / times[0] / 1e9}}}
      .at_least(2);
}

constexpr auto on_gpus = bench::Devices::gpu_only;
const bench::Add int_reduce_row("group_reduce_int", measure_collective<int, Collective::reduce>, on_gpus);
const bench::Add float_reduce_row("group_reduce_float", measure_collective<float, Collective::reduce>,
                                  on_gpus);
const bench::Add int_scan_row("group_scan_int", measure_collective<int, Collective::scan>, on_gpus);
const bench::Add float_scan_row("group_scan_float", measure_collective<float, Collective::scan>, on_gpus);

}  // namespace
