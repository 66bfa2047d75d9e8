// The host's arithmetic for transforms: roots of unity, factors, and how a kernel spreads its work.
#pragma once

#include <kiln/algo/fft.hpp>

#include <complex>
#include <cstddef>
#include <vector>

namespace kiln::detail::fft {

inline constexpr std::size_t max_radix = 32;
/// The most points in a line of one kernel.
inline constexpr int longest_line = 4096;
/// Lengths with a larger prime factor go through Bluestein's algorithm.
inline constexpr int max_prime = 13;
/// The width of the vectors in the form for CPUs.
inline constexpr std::size_t simd_bytes = 32;

constexpr std::size_t least_factor(std::size_t n) {
  for (std::size_t p = 2; p * p <= n; ++p) {
    if (n % p == 0) return p;
  }
  return n;
}

/// exp(-2 pi i k / n).
std::complex<double> unit_root(std::size_t k, std::size_t n);

/// The spectrum of exp(pi i j^2 / n) for |j| < n, wrapped around `m` points and divided by `m`, which is a
/// power of two. The host makes it, so that a plan in `float` has it to the last digit.
std::vector<std::complex<double>> host_chirp_spectrum(std::size_t n, std::size_t m);

/// Whether `n` has no prime factor above `max_prime`.
bool is_smooth(int n);

/// Few and similar factors of `n`, largest first. Only a prime may exceed `limit`.
std::vector<int> balanced_factors(int n, int limit);

/// One step of Stockham's algorithm: it joins `radix` transforms of length `span`.
struct Stage {
  int radix = 1;
  int span = 1;
};

/// How one kernel transforms lines of one length.
struct KernelLayout {
  std::vector<Stage> stages;
  int items = 1;   ///< Work-items for each line.
  int lines = 1;   ///< Lines for each group.
  int pitch = 1;   ///< Elements of local memory for each line.
  int period = 0;  ///< If not 0, local memory skips an element after this many, to spread over its banks.
};

/// A policy, for one device and one precision.
struct Planner {
  FftPolicy policy;
  Target target;
  std::size_t element_bytes = 0;  ///< Of a complex number.

  /// The longest line that one kernel takes. Strided lines need neighbours to load whole cache sectors.
  [[nodiscard]] int capacity(bool is_strided, bool is_convolution = false) const;
  /// The length of each kernel's lines; their product is `n`.
  [[nodiscard]] std::vector<int> passes(int n, bool is_strided) const;
  /// A convolution goes through the stages twice, the second time with the radices in reverse.
  [[nodiscard]] KernelLayout layout(int n, bool is_strided, bool is_convolution,
                                    std::size_t largest_group) const;
};

}  // namespace kiln::detail::fft
