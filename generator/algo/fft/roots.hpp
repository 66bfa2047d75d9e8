// The host's arithmetic for transforms: factors, roots of unity and the spectra of chirps.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

namespace kiln::detail::fft {

constexpr std::size_t least_factor(std::size_t n) {
  for (std::size_t p = 2; p * p <= n; ++p) {
    if (n % p == 0) return p;
  }
  return n;
}

/// exp(-2 pi i k / n).
std::complex<double> unit_root(std::size_t k, std::size_t n);

/// The spectrum of exp(pi i j^2 / n) for |j| < n, wrapped around `m` points and divided by `m`, which has
/// only small factors. The host makes it, so that a plan in `float` has it to the last digit.
std::vector<std::complex<double>> host_chirp_spectrum(std::size_t n, std::size_t m);

}  // namespace kiln::detail::fft
