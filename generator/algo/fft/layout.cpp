// Factors a transform's length, and fits its kernels to the device.
#include "algo/fft/layout.hpp"

#include <kiln/algo/sizing.hpp>

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>
#include <utility>

#include "algo/registers.hpp"
#include "runtime/driver_traits.hpp"

namespace kiln::detail::fft {
namespace {

constexpr int banks = 16;  // Of local memory, counted in complex numbers.

/// Largest first.
auto prime_factors(int n) {
  boost::container::static_vector<int, 32> primes;
  for (; n > 1; n /= primes.front()) {
    primes.insert(primes.begin(), static_cast<int>(least_factor(static_cast<std::size_t>(n))));
  }
  return primes;
}

using algo::divide_up;

void append_stages(std::vector<Stage>& stages, const std::vector<int>& radices) {
  int span = 1;
  for (const int radix : radices) {
    stages.push_back({radix, span});
    span *= radix;
  }
}

/// The most points for a work-item. A convolution keeps addresses from the way there for the way back.
int item_points(const Planner& planner, bool is_convolution) {
  if (planner.policy.simd) return longest_line;
  if (!algo::needs_small_tiles(planner.target))
    return 2 * algo::small_tile_bytes / static_cast<int>(planner.element_bytes);
  return algo::small_tile_bytes / static_cast<int>(planner.element_bytes) / (is_convolution ? 2 : 1);
}

/// The largest prime whose butterfly one work-item computes.
int register_prime(const Planner& planner) {
  if (planner.policy.simd || !algo::prefers_small_tiles(planner.target)) return 31;
  return algo::needs_small_tiles(planner.target) && planner.element_bytes == 16 ? 7 : 13;
}

/// The most work-items for a group. Where each holds few points, or lines are long, a line needs more.
int group_items(const Planner& planner) {
  const bool needs_many = algo::needs_small_tiles(planner.target) || planner.target.ptx != 0;
  const int wanted = std::max(planner.policy.group, needs_many ? 512 : 256);
  return static_cast<int>(std::min(planner.target.max_group_size, static_cast<std::size_t>(wanted)));
}

/// The elements of local memory that a group may fill.
int local_room(const Planner& planner) {
  const std::size_t bytes =
      std::min<std::size_t>(declared_local_limit(planner.target), std::size_t{144} * 1024);
  return static_cast<int>(bytes / planner.element_bytes);
}

/// The fewest lines with strides that a group takes. They fill a sector of the cache, or if there is room,
/// two.
int least_columns(const Planner& planner) {
  return planner.element_bytes == 8 && local_room(planner) > 8192 ? 8 : 4;
}

/// The number of work-items for a line with which the fewest of them idle. Stages with a small radix then
/// take several rounds.
int busiest_items(int n, const std::vector<int>& radices, int points, double element_bytes) {
  int best = n / std::ranges::min(radices);
  double least = std::numeric_limits<double>::infinity();
  for (const int candidate : radices) {
    for (int rounds = 1; rounds == 1 || rounds * candidate <= points; ++rounds) {
      const int items = divide_up(n / candidate, rounds);
      double cost = 0;
      int most_held = 0;
      for (const int radix : radices) {
        const int held = divide_up(n / radix, items) * radix;
        most_held = std::max(most_held, held);
        cost +=
            1.0 * items * held * (1 + (least_factor(static_cast<std::size_t>(radix)) > 7 ? radix / 16.0 : 0));
      }
      cost *= 1 + most_held * element_bytes / 500;  // Registers limit the groups that run at once.
      if (most_held > std::max(points, std::ranges::max(radices) * 5 / 4) || cost >= least) continue;
      least = cost;
      best = items;
    }
  }
  return best;
}

/// The work-items for each of a group's `lines`, whose stages have up to `butterflies`.
int line_items(const Target& target, int butterflies, int lines, int most) {
  if (algo::needs_small_tiles(target)) {
    // Fewer could mean a further round of the largest butterflies. A group is made of whole subgroups.
    const int step = std::max(1, algo::narrow_subgroup_size(target) / lines);
    return std::min((butterflies + step - 1) / step * step, most / lines);
  }
  const int rounds = (butterflies - 1) / (most / lines) + 1;
  return (butterflies - 1) / rounds + 1;
}

/// Sets the lines of a group, their work-items, and the padding within a line.
void fit_group(KernelLayout& layout, const Planner& planner, const PassShape& shape, int butterflies,
               std::size_t largest_group) {
  const FftPolicy& policy = planner.policy;
  const int n = shape.length;
  const bool is_binary = std::has_single_bit(static_cast<unsigned>(n));
  layout.period = is_binary ? std::max(banks, layout.stages.front().radix) : 0;
  const int padded = divide_up(n + (is_binary ? n / layout.period : 0), banks) * banks;
  const int most = static_cast<int>(std::min(largest_group, static_cast<std::size_t>(group_items(planner))));

  // With 32 KiB each, several groups share a compute unit, and overlap their loads with their arithmetic.
  const int modest = std::max(32768 / static_cast<int>(planner.element_bytes) / n, least_columns(planner));
  const int in_registers = std::clamp(most * item_points(planner, shape.convolves) / n, 1, policy.columns);
  const int columns = shape.loads_across() ? std::min(modest, in_registers) : 1;
  const int group = std::max({policy.group, layout.pairs != 0 ? 256 : 1, shape.convolves ? 128 : 1});
  const int wanted = std::max({group / butterflies, columns, shape.pairs_lines() ? 2 : 1});
  const int room = local_room(planner) / (padded + banks);
  layout.lines = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min({room, wanted, most}))));
  layout.items = line_items(planner.target, butterflies, layout.lines, most);
}

void choose_copies(KernelLayout& layout, const PassShape& shape, std::size_t element_bytes) {
  // The work-items of a short line would touch only a part of each sector of the cache.
  const auto is_short = [&](const Stage& stage, int bytes) {
    const int neighbours = std::min(layout.items, shape.length / stage.radix);
    return shape.length > 1 && neighbours * static_cast<int>(element_bytes) < bytes;
  };
  const bool is_wide = layout.pairs != 0, is_one_stage = layout.stages.front().radix == shape.length;
  layout.copies_in = is_wide || (!shape.loads_across() && is_short(layout.stages.front(), 32));
  // Without an exchange, work-items that have loaded across lines would store across them too.
  const bool is_scattered = (is_one_stage && shape.loads_across()) || is_short(layout.stages.back(), 64);
  layout.copies_out = shape.unpacks || (is_wide && is_one_stage) || (!shape.stores_across() && is_scattered);
}

/// A stage that touches global memory follows its order. The others go across lines if those fill the banks.
void choose_directions(KernelLayout& layout, const PassShape& shape, int lanes) {
  for (std::size_t s = 0, count = layout.stages.size(); s < count; ++s) {
    const bool is_local = !shape.convolves && (layout.copies_out || s + 1 < count);
    const bool loads = shape.convolves ? 2 * s <= count : s == 0 && !layout.copies_in;
    layout.stages[s].is_across =
        loads ? shape.loads_across() : shape.stores_across() || (is_local && layout.lines >= lanes);
  }
}

/// The turns that local memory takes for one point of each work-item, over all exchanges. A turn serves
/// `lanes` neighbours if they ask for different banks.
int exchange_turns(const KernelLayout& layout, const PassShape& shape, int lanes, int pitch) {
  int turns = 0;
  // `width` work-items share a line, and `point` gives the place of each.
  const auto count = [&](bool is_across, int width, const auto& point) {
    constexpr int sampled = 64;
    for (int first = 0; first < sampled; first += lanes) {
      std::array<int, banks> asked{};
      for (int item = first; item < first + lanes; ++item) {
        const int line = (is_across ? item : item / width) % layout.lines;
        const int j = point((is_across ? item / layout.lines : item) % width);
        ++asked[static_cast<std::size_t>((line * pitch + layout.padded(j)) % lanes)];
      }
      turns += std::ranges::max(asked);
    }
  };
  if (layout.copies_in) count(shape.loads_across(), shape.length, std::identity());
  if (layout.copies_out) count(shape.stores_across(), shape.length, std::identity());
  for (const Stage& stage : layout.stages) {
    const auto result = [&](int b) { return b / stage.span * stage.span * stage.radix + b % stage.span; };
    if (&stage != &layout.stages.front() || layout.copies_in)
      count(stage.is_across, layout.items, std::identity());
    if (&stage != &layout.stages.back() || layout.copies_out) count(stage.is_across, layout.items, result);
  }
  return turns;
}

/// The shortest distance between lines that takes the fewest turns.
int fastest_pitch(const KernelLayout& layout, const PassShape& shape, int lanes) {
  const int least = layout.padded(shape.length - 1) + 1;
  if (layout.pairs != 0) return divide_up(least, banks) * banks + std::max(1, banks / layout.lines);
  return std::ranges::min(algo::tabulate(lanes, [&](int gap) { return least + gap; }), {},
                          [&](int pitch) { return exchange_turns(layout, shape, lanes, pitch); });
}

}  // namespace

std::vector<int> balanced_factors(int n, int limit, std::size_t count) {
  const auto primes = prime_factors(n);
  for (;; ++count) {
    std::vector<int> factors(count, 1);
    for (const int prime : primes) *std::ranges::min_element(factors) *= prime;
    std::ranges::sort(factors, std::greater());
    const auto fits = [&](int factor) { return factor <= limit || prime_factors(factor).size() == 1; };
    if (std::ranges::all_of(factors, fits)) return factors;
  }
}

std::size_t Planner::wide_primes(int n) const {
  const int largest = register_prime(*this);
  return static_cast<std::size_t>(
      std::ranges::count_if(prime_factors(n), [&](int p) { return p > largest; }));
}

bool Planner::is_smooth(int n) const {
  if (n == 1) return true;
  const int prime = prime_factors(n).front();
  if (prime <= register_prime(*this)) return true;
  // A wide stage's time grows with its prime. So one kernel of Bluestein's is faster where it pads little.
  const int padded = padded_length(n);
  if (padded <= 1024 && 36 * padded < n * (prime + 32)) return false;
  return !policy.simd && prime <= std::min(max_prime, capacity(true, false));
}

int Planner::padded_length(int n) const {
  // The chirp is symmetric, so the two ends of its 2 n - 1 points may share a place.
  const int least = 2 * n - 2, power = static_cast<int>(std::bit_ceil(static_cast<unsigned>(least)));
  // Within one kernel, only powers of two avoid bank conflicts both ways.
  if (power <= capacity(false, true)) return power;
  for (const int eighths : {5, 6, 7}) {
    if (power / 8 * eighths >= least) return power / 8 * eighths;
  }
  return power;
}

int Planner::capacity(bool is_strided, bool is_convolution) const {
  if (policy.simd)
    return static_cast<int>(std::min<std::size_t>(target.local_memory / (4 * simd_bytes), longest_line));
  const int lines = is_strided ? least_columns(*this) : 1;
  const int room = local_room(*this) / lines;
  const int in_registers = group_items(*this) * item_points(*this, is_convolution);
  return std::min((room - 2 * banks) * banks / (banks + 1), std::max(in_registers / lines, 13));
}

std::vector<int> Planner::passes(int n, bool is_strided, bool is_convolution) const {
  const std::size_t wide = wide_primes(n);  // Only a pass's first stage can be wide.
  if (n <= capacity(is_strided, is_convolution) && wide <= 1) return {n};
  return balanced_factors(n, std::min(policy.pass_length, capacity(true, is_convolution)),
                          std::max<std::size_t>(wide, 2));
}

KernelLayout Planner::layout(const PassShape& shape, std::size_t largest_group) const {
  const int n = shape.length, points = item_points(*this, shape.convolves);
  const int wide = fits_registers(n) ? 1 : prime_factors(n).front();
  // Real points take half the registers, so a short line of them may need no exchange.
  const int largest = shape.loads_real() && n <= 2 * points && target.ptx != 0 ? n : points;
  std::vector<int> radices = balanced_factors(n / wide, std::min(policy.radix, largest));
  const bool is_binary = std::has_single_bit(static_cast<unsigned>(n));
  // Without padding, an odd first radix is what spreads the first exchange over the banks.
  if (!is_binary) {
    std::ranges::sort(radices, {},
                      [](int r) { return std::pair(std::countr_zero(static_cast<unsigned>(r)), -r); });
  }

  KernelLayout layout;
  // Radices that are powers of two divide each other, so no work-item idles in any stage.
  int butterflies = is_binary
                        ? n / radices.front()
                        : busiest_items(n, radices, std::min(points, 16), static_cast<double>(element_bytes));
  if (wide > 1) {
    const int results = wide / 2 + 1;
    const int step = element_bytes == 8 ? 2 : 1;  // Roots are loaded 16 bytes at once.
    layout.shares = divide_up(results, std::min(points / 2, 8));
    layout.pairs = divide_up(results, layout.shares * step) * step;
    butterflies = n / wide * layout.shares;
    if (n == wide) radices.clear();
    radices.insert(radices.begin(), wide);
  }
  append_stages(layout.stages, radices);
  // A convolution goes through the stages twice, the second time with the radices in reverse.
  if (shape.convolves) append_stages(layout.stages, {radices.rbegin(), radices.rend()});
  if (policy.simd) {
    layout.lines = static_cast<int>(2 * simd_bytes / element_bytes);
    return layout;
  }

  fit_group(layout, *this, shape, butterflies, largest_group);
  choose_copies(layout, shape, element_bytes);
  const int lanes = banks * 8 / static_cast<int>(element_bytes);
  choose_directions(layout, shape, lanes);
  layout.pitch = fastest_pitch(layout, shape, lanes);
  return layout;
}

}  // namespace kiln::detail::fft
