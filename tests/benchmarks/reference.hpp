// Random inputs, and the host's checks of products, transforms and sorts.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <span>

#include "bench.hpp"
#include "problems.hpp"

namespace bench {

template <class T>
constexpr bool is_complex = requires(T z) { z.imag(); };

/// Any integer, or a number whose parts are in [-1, 1) and use all the digits of their type.
template <class T>
T value_from(std::uint64_t bits) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits);
  } else if constexpr (is_complex<T>) {
    return {value_from<RealOf<T>>(bits), value_from<RealOf<T>>(scrambled(bits))};
  } else if constexpr (std::same_as<T, double>) {
    return static_cast<double>(bits >> 11U) * 0x1p-52 - 1;
  } else {
    return static_cast<T>(static_cast<float>(bits >> 40U) * 0x1p-23F - 1);
  }
}

/// Sets each element to `make` of its own random bits.
template <class T, class Make>
void fill_random(std::span<T> values, std::uint64_t seed, const Make& make) {
  in_parallel(values.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) values[i] = make(scrambled(scrambled(seed) + i));
  });
}

template <class T>
std::vector<T> random_values(std::size_t count, std::uint64_t seed) {
  std::vector<T> values(count);
  fill_random(std::span(values), seed, value_from<T>);
  return values;
}

/// `double`, or its complex type for a complex `T`.
template <class T>
using Precise = std::conditional_t<is_complex<T>, std::complex<double>, double>;

/// A dense matrix, stored by rows unless it is `transposed`, times `x`.
template <class T>
std::vector<Precise<T>> times_vector(const T* matrix, std::size_t rows, bool transposed,
                                     const std::vector<Precise<T>>& x) {
  std::vector<Precise<T>> y(rows);
  const std::size_t lines = transposed ? x.size() : rows, length = transposed ? rows : x.size();
  for (std::size_t i = 0; i < lines; ++i) {
    for (std::size_t j = 0; j < length; ++j)
      y[transposed ? j : i] += static_cast<Precise<T>>(*matrix++) * x[transposed ? i : j];
  }
  return y;
}

/// Freivalds's check, that C x is A (B x) for a vector of random signs. It covers every element at the cost
/// of reading the matrices once. The factors are from `value_from`. `rounding` allows for factors or results
/// that have fewer digits than the sums.
template <class T>
bool is_product(const Product& p, const T* a, const T* b, const T* c,
                double rounding = sizeof(T) == 2 ? 2e-3 : 0) {
  constexpr double epsilon = std::numeric_limits<RealOf<T>>::epsilon();
  const auto depth = static_cast<double>(p.k);
  const double tolerance = (std::max(rounding, 100 * epsilon) * std::sqrt(depth) + epsilon * depth) *
                           std::sqrt(static_cast<double>(p.n));
  const auto is_close = [&](Precise<T> x, Precise<T> y) { return std::abs(x - y) <= tolerance; };
  std::vector<Precise<T>> signs(p.n);
  for (std::size_t j = 0; j < p.n; ++j) signs[j] = scrambled(j + 1) % 2 == 0 ? 1 : -1;
  for (std::size_t i = 0; i < p.batch; ++i) {
    const auto inner = times_vector(b + i * p.k * p.n, p.k, p.transposed_b, signs);
    if (!std::ranges::equal(times_vector(a + i * p.m * p.k, p.m, p.transposed_a, inner),
                            times_vector(c + i * p.m * p.n, p.m, false, signs), is_close)) {
      return false;
    }
  }
  return true;
}

inline std::complex<double> root_of_unity(std::size_t k, std::size_t n) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k % n) / static_cast<double>(n));
}

/// One result of a forward transform by its definition. `roots` has each dimension's roots of unity. If `x`
/// `is_halved`, as a real transform's results are, only the sum's real part is right.
template <class T>
std::complex<double> fourier_sum(const T*& x, std::span<const std::vector<std::complex<double>>> roots,
                                 const std::size_t* frequencies, bool is_halved) {
  const std::size_t n = roots[0].size();
  const bool is_line = roots.size() == 1, is_half_line = is_line && is_halved;
  std::complex<double> sum = 0;
  for (std::size_t j = 0, power = 0; j < (is_half_line ? n / 2 + 1 : n); ++j) {
    const auto term =
        is_line ? std::complex<double>(*x++) : fourier_sum(x, roots.subspan(1), frequencies + 1, is_halved);
    sum += roots[0][power] * term * (is_half_line && j != 0 && 2 * j != n ? 2.0 : 1.0);
    power += *frequencies;
    if (power >= n) power -= n;
  }
  return sum;
}

/// Compares a sample of the results with the definition. It also transforms each transform's results back
/// into one of its inputs, to which every result contributes.
template <class T>
bool is_transform(const Transform& t, const T* x, const std::complex<RealOf<T>>* y) {
  constexpr double tolerance = sizeof(RealOf<T>) == 4 ? 2e-5 : 1e-12;
  const std::size_t points = product_of(t.lengths), results = t.results(), rank = t.lengths.size();
  std::vector<std::vector<std::complex<double>>> roots;
  for (const std::size_t n : t.lengths) {
    roots.emplace_back(n);
    for (std::size_t k = 0; k < n; ++k) roots.back()[k] = root_of_unity(k, n);
  }
  const auto indices_of = [&](std::size_t i, std::size_t line) {
    std::array<std::size_t, 3> indices{};
    for (std::size_t d = rank; d-- > 0;) {
      const std::size_t extent = d + 1 == rank ? line : t.lengths[d];
      indices[d] = i % extent;
      i /= extent;
    }
    return indices;
  };
  bool is_right = true;
  for (std::size_t s = 0; s < std::clamp<std::size_t>((1U << 24U) / points, 4, 1000); ++s) {
    const std::size_t i = t.batch * results - 1 - scrambled(s) % (t.batch * results);
    const T* first = x + i / results * points;
    const auto sum = fourier_sum(first, roots, indices_of(i, t.line_results()).data(), false);
    is_right = is_right && std::abs(sum - std::complex<double>(y[i])) < tolerance * std::sqrt(points);
  }
  for (std::size_t b = 0; b < t.batch; ++b) {
    const std::size_t i = scrambled(b + 1) % points;
    auto negated = indices_of(i, t.lengths.back());
    for (std::size_t d = 0; d < rank; ++d) negated[d] = (t.lengths[d] - negated[d]) % t.lengths[d];
    const auto error = fourier_sum(y, roots, negated.data(), t.is_real()) / static_cast<double>(points) -
                       std::complex<double>(x[b * points + i]);
    is_right = is_right && (t.is_real() ? std::abs(error.real()) : std::abs(error)) < tolerance;
  }
  return is_right;
}

/// Whether `sorted` is in order, and has the same sum of hashes as `keys`.
template <class T>
bool is_sorting_of(std::span<const T> keys, std::span<const T> sorted) {
  const auto add_hash = [](std::uint64_t sum, T key) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &key, sizeof key);
    return sum + scrambled(bits + 1);
  };
  return std::ranges::is_sorted(sorted) &&
         std::accumulate(keys.begin(), keys.end(), std::uint64_t{}, add_hash) ==
             std::accumulate(sorted.begin(), sorted.end(), std::uint64_t{}, add_hash);
}

}  // namespace bench
