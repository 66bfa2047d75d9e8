// Factors a transform's length, and fits its kernels to the device.
#include "algo/fft/layout.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numbers>
#include <utility>

#include "algo/registers.hpp"

namespace kiln::detail::fft {
namespace {

constexpr int banks = 16;  // Of local memory, counted in complex numbers.

/// Largest first.
std::vector<int> prime_factors(int n) {
  std::vector<int> primes;
  for (; n > 1; n /= primes.front()) {
    primes.insert(primes.begin(), static_cast<int>(least_factor(static_cast<std::size_t>(n))));
  }
  return primes;
}

void append_stages(std::vector<Stage>& stages, const std::vector<int>& radices) {
  int span = 1;
  for (const int radix : radices) {
    stages.push_back({radix, span});
    span *= radix;
  }
}

/// The most points for a work-item. A convolution keeps addresses from the way there for the way back.
int item_points(const Planner& planner, bool is_convolution) {
  if (!algo::needs_small_tiles(planner.target)) return longest_line;
  return algo::small_tile_bytes / static_cast<int>(planner.element_bytes) / (is_convolution ? 2 : 1);
}

/// The most work-items for a group. Where each holds few points, a line needs more of them.
int group_items(const Planner& planner) {
  const int wanted = std::max(planner.policy.group, algo::needs_small_tiles(planner.target) ? 512 : 256);
  return static_cast<int>(std::min(planner.target.max_group_size, static_cast<std::size_t>(wanted)));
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

}  // namespace

std::complex<double> unit_root(std::size_t k, std::size_t n) {
  const long double turns = static_cast<long double>(k % n) / static_cast<long double>(n);
  return std::complex<double>(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns));
}

std::vector<std::complex<double>> host_chirp_spectrum(std::size_t n, std::size_t m) {
  std::vector<std::complex<double>> x(m), y(m);
  for (std::size_t j = 0; j < n; ++j) {
    x[j] = x[(m - j) % m] = std::conj(unit_root(j * j, 2 * n)) / static_cast<double>(m);
  }
  for (std::size_t span = 1; span < m; span *= 2, x.swap(y)) {
    for (std::size_t k = 0; k < span; ++k) {
      const std::complex<double> w = unit_root(k, 2 * span);
      for (std::size_t b = k; b < m / 2; b += span) {
        const std::complex<double> odd = x[b + m / 2] * w;
        y[2 * b - k] = x[b] + odd;
        y[2 * b - k + span] = x[b] - odd;
      }
    }
  }
  return x;
}

bool is_smooth(int n) { return n == 1 || prime_factors(n).front() <= max_prime; }

std::vector<int> balanced_factors(int n, int limit) {
  const std::vector<int> primes = prime_factors(n);
  for (std::size_t count = 1;; ++count) {
    std::vector<int> factors(count, 1);
    for (const int prime : primes) *std::ranges::min_element(factors) *= prime;
    std::ranges::sort(factors, std::greater());
    const auto fits = [&](int factor) { return factor <= limit || prime_factors(factor).size() == 1; };
    if (std::ranges::all_of(factors, fits)) return factors;
  }
}

int Planner::capacity(bool is_strided, bool is_convolution) const {
  if (policy.simd)
    return static_cast<int>(std::min<std::size_t>(target.local_memory / (4 * simd_bytes), longest_line));
  const int lines = is_strided ? 4 : 1;
  const int room =
      static_cast<int>(std::min<std::size_t>(target.local_memory / element_bytes, 2 * longest_line)) / lines;
  const int in_registers = group_items(*this) * item_points(*this, is_convolution);
  return std::min(
      {(room - 2 * banks) * banks / (banks + 1), std::max(in_registers / lines, max_prime), longest_line});
}

std::vector<int> Planner::passes(int n, bool is_strided) const {
  if (n <= capacity(is_strided)) return {n};
  return balanced_factors(n, std::min(policy.pass_length, capacity(true)));
}

KernelLayout Planner::layout(int n, bool is_strided, bool is_convolution, std::size_t largest_group) const {
  const int points = item_points(*this, is_convolution);
  std::vector<int> radices = balanced_factors(n, std::min(policy.radix, points));
  const bool is_binary = std::has_single_bit(static_cast<unsigned>(n));
  // Radices that are powers of two divide each other, so no work-item idles in any stage.
  const int butterflies = n / (is_binary ? radices.front() : radices.back());
  // Without padding, an odd first radix is what spreads the first exchange over the banks.
  if (!is_binary) {
    std::ranges::sort(radices, {},
                      [](int r) { return std::pair(std::countr_zero(static_cast<unsigned>(r)), -r); });
  }

  KernelLayout layout;
  append_stages(layout.stages, radices);
  if (is_convolution) append_stages(layout.stages, {radices.rbegin(), radices.rend()});
  if (policy.simd) {
    layout.lines = static_cast<int>(2 * simd_bytes / element_bytes);
    return layout;
  }

  const int most = static_cast<int>(std::min(largest_group, static_cast<std::size_t>(group_items(*this))));
  layout.period = is_binary ? std::max(banks, radices.front()) : 0;
  const int padded = (n + (is_binary ? n / layout.period : 0) + banks - 1) / banks * banks;
  const auto room = target.local_memory / element_bytes / static_cast<std::size_t>(padded + banks);
  const int columns = is_strided ? std::clamp(most * points / n, 1, policy.columns) : 1;
  const int wanted = std::max(policy.group / butterflies, columns);
  layout.lines =
      static_cast<int>(std::bit_floor(std::min(room, static_cast<std::size_t>(std::min(wanted, most)))));
  layout.items = line_items(target, butterflies, layout.lines, most);
  layout.pitch = padded + std::max(1, banks / layout.lines);
  return layout;
}

}  // namespace kiln::detail::fft
