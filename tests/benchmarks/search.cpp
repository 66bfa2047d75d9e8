#include <kiln/tune/strategy.hpp>

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "bench.hpp"

namespace {

using kiln::SearchDomain;
using kiln::SearchProbe;

// Nine parameters with the values 1 to 10.
template <class Valid>
SearchDomain billion_combinations(Valid valid) {
  return {std::vector(9, kiln::SearchAxis{{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}}), valid};
}

std::uint32_t product_of(SearchProbe& probe, std::size_t first, std::size_t count) {
  std::uint32_t product = 1;
  for (std::size_t axis = first; axis < first + count; ++axis) product *= probe[axis] + 1;
  return product;
}

// Of the combinations, these accept about 1 in 10, 1 in 1,400,000, and 1 in 75,000. The last reads
// every parameter, so that a refusal rules out nothing else.
bool loose_constraint(SearchProbe& p) {
  return product_of(p, 0, 3) <= 256 && (p[3] + 1) % (p[4] + 1) == 0 && p[5] <= p[8];
}
bool tight_constraint(SearchProbe& p) {
  return product_of(p, 0, 3) == 64 && product_of(p, 3, 3) == 128 && product_of(p, 6, 3) == 100;
}
bool entangled_constraint(SearchProbe& p) { return product_of(p, 0, 9) == 5'000'000; }

double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
    if (line.starts_with("VmHWM:")) return std::stod(line.substr(6)) * 1024 / 1e6;
  throw std::runtime_error("/proc/self/status does not give the peak memory");
}

// How far `work` raises the process's resident memory at its peak.
double extra_megabytes(const std::function<void()>& work) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;  // Lowers the peak to the present size.
  const double before = peak_megabytes();
  work();
  return peak_megabytes() - before;
}

bench::Result against_limit(double seconds, double limit, const std::string& target) {
  return {.peer = "limit",
          .seconds = seconds,
          .peer_seconds = limit,
          .target = target,
          .met = seconds < limit,
          .device = "host"};
}

template <auto Valid>
bench::Result prepare_space(const kiln::Queue& /*queue*/) {
  const auto prepare = [] {
    const SearchDomain domain = billion_combinations(Valid);
    kiln::SearchRandom random;
    const auto point = domain.sample(random);
    bench::require(point && domain.contains(*point), "the sample is not valid");
  };
  const double megabytes = extra_megabytes(prepare);
  const double seconds = bench::best_times(2, {[&] { return bench::host_seconds(prepare); }})[0];
  bench::Result result = against_limit(seconds, 1, "under 1 s and 200 MB");
  result.met = result.met && megabytes < 200;
  result.figures["peak_MB"] = megabytes;
  return result;
}

// The search is the same each time, so the least of a choice's times is free of other programs'
// interruptions.
template <auto Valid>
bench::Result choose_candidates(const kiln::Queue& /*queue*/) {
  const SearchDomain domain = billion_combinations(Valid);
  const auto strategy = kiln::make_strategy();
  std::vector<double> seconds(1100, INFINITY);
  for (int round = 0; round < 3; ++round) {
    strategy->start(domain, 0);
    for (double& least : seconds) {
      least = std::min(least, bench::host_seconds([&] {
                         const auto point = strategy->ask();
                         if (!point) return bench::require(false, "the search ended early");
                         double time = 2;
                         for (std::size_t axis = 0; axis < point->size(); ++axis)
                           time += std::abs(std::sin(static_cast<double>((*point)[axis] + axis) / 3));
                         strategy->tell(*point, time);
                       }));
    }
  }
  bench::Result result = against_limit(std::ranges::max(seconds), 0.01, "under 10 ms");
  result.figures["mean_ms"] =
      1e3 * std::accumulate(seconds.begin(), seconds.end(), 0.0) / static_cast<double>(seconds.size());
  result.note = "the slowest of 1,100 choices";
  return result;
}

const bench::Add loose_space_row("search_space_loose", prepare_space<loose_constraint>);
const bench::Add tight_space_row("search_space_tight", prepare_space<tight_constraint>);
const bench::Add entangled_space_row("search_space_entangled", prepare_space<entangled_constraint>);
const bench::Add loose_choice_row("search_choice_loose", choose_candidates<loose_constraint>);
const bench::Add entangled_choice_row("search_choice_entangled", choose_candidates<entangled_constraint>);

}  // namespace
