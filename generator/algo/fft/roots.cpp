// Computes the constants of transforms on the host.
#include "algo/fft/roots.hpp"

#include <numbers>

namespace kiln::detail::fft {
namespace {

/// Stockham's step from `x` to `y`, which joins `radix` transforms of length `span`.
void host_stage(const std::vector<std::complex<double>>& x, std::vector<std::complex<double>>& y,
                std::size_t radix, std::size_t span) {
  const std::size_t count = x.size() / radix;
  std::vector<std::complex<double>> roots(radix), twiddles(radix, 1.0), points(radix);
  for (std::size_t q = 0; q < radix; ++q) roots[q] = unit_root(q, radix);
  for (std::size_t k = 0; k < span; ++k) {
    for (std::size_t q = 1; q < radix; ++q) twiddles[q] = unit_root(k * q, span * radix);
    for (std::size_t b = k; b < count; b += span) {
      for (std::size_t q = 0; q < radix; ++q) points[q] = x[b + q * count] * twiddles[q];
      for (std::size_t r = 0; r < radix; ++r) {
        std::complex<double> sum = points[0];
        for (std::size_t q = 1, power = r; q < radix; ++q, power = (power + r) % radix)
          sum += points[q] * roots[power];
        y[(b - k) * radix + k + r * span] = sum;
      }
    }
  }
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
  for (std::size_t span = 1; span < m; x.swap(y)) {
    const std::size_t radix = least_factor(m / span);
    host_stage(x, y, radix, span);
    span *= radix;
  }
  return x;
}

}  // namespace kiln::detail::fft
