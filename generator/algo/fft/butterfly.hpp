// Butterflies: transforms of up to 32 points in registers.
#pragma once

#include <kiln/lang/lang.hpp>

#include <array>
#include <bit>
#include <complex>
#include <cstddef>
#include <utility>
#include <vector>

#include "algo/fft/layout.hpp"

namespace kiln::detail::fft {

/// A complex number as two values. `V` is a number, or a vector with a lane for each of several transforms.
template <class V>
struct SplitComplex {
  Val<V> re;
  Val<V> im;

  SplitComplex operator+(const SplitComplex& z) const { return {re + z.re, im + z.im}; }
  SplitComplex operator-(const SplitComplex& z) const { return {re - z.re, im - z.im}; }
  template <class W>
  SplitComplex operator*(const SplitComplex<W>& z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  [[nodiscard]] SplitComplex conjugate() const { return {re, -im}; }
};

template <class T>
SplitComplex<T> parts_of(const Val<std::complex<T>>& z) {
  const Val<std::complex<T>> loaded = named("z", z);
  return {loaded.real(), loaded.imag()};
}

using algo::tabulate;

template <class V>
using Points = std::vector<SplitComplex<V>>;

/// `z * unit_root(k, n)`. Quarter turns cost no arithmetic.
template <class V>
SplitComplex<V> rotated(const SplitComplex<V>& z, std::size_t k, std::size_t n) {
  if (k == 0) return z;
  if (4 * k == n) return {z.im, -z.re};
  const std::complex<double> w = unit_root(k, n);
  return {z.re * w.real() - z.im * w.imag(), z.re * w.imag() + z.im * w.real()};
}

/// The transform of an odd length. Points j and n - j share their products, and so do results k and n - k.
template <class V>
Points<V> odd_dft(const Points<V>& x) {
  const std::size_t n = x.size();
  const auto folded = tabulate(n, [&](std::size_t j) {
    if (j == 0) return x[0];
    return 2 * j < n ? x[j] + x[n - j] : x[n - j] - x[j];
  });
  // Entry k is the sum over cosines for results k and n - k, and entry n - k is their sum over sines.
  const auto sums = tabulate(n, [&](std::size_t k) {
    const bool is_cosine = 2 * k < n;
    Points<V> partial;
    if (is_cosine) partial.push_back(x[0]);
    for (std::size_t j = 1; 2 * j < n; ++j) {
      const SplitComplex<V>& z = folded[is_cosine ? j : n - j];
      const double weight = is_cosine ? unit_root(j * k, n).real() : unit_root(j * k, n).imag();
      const SplitComplex<V> term = k == 0 ? z : SplitComplex<V>{z.re * weight, z.im * weight};
      partial.push_back(partial.empty() ? term : partial.back() + term);
    }
    return partial.back();
  });
  return tabulate(n, [&](std::size_t k) {
    if (k == 0) return sums[0];
    return 2 * k < n ? sums[k] + rotated(sums[n - k], 1, 4) : sums[n - k] - rotated(sums[k], 1, 4);
  });
}

template <class V>
using Dft = Points<V> (*)(const Points<V>&);

/// Cooley and Tukey's step: `p` transforms of every p-th point, twiddles, and transforms of length `p`.
template <class V>
Points<V> composite_dft(const Points<V>& x, std::size_t p, Dft<V> inner, Dft<V> outer) {
  const std::size_t q = x.size() / p;
  const auto rows = tabulate(
      p, [&](std::size_t a) { return inner(tabulate(q, [&](std::size_t j) { return x[a + p * j]; })); });
  const auto columns = tabulate(q, [&](std::size_t k) {
    return outer(tabulate(p, [&](std::size_t a) { return rotated(rows[a][k], a * k, p * q); }));
  });
  return tabulate(p * q, [&](std::size_t k) { return columns[k % q][k / q]; });
}

template <std::size_t N, class V>
Points<V> dft(const Points<V>& x) {
  constexpr std::size_t p = N > 4 && N % 4 == 0 ? 4 : least_factor(N);
  if constexpr (N == 2)
    return {x[0] + x[1], x[0] - x[1]};
  else if constexpr (p == N)
    return odd_dft(x);
  else
    return composite_dft<V>(x, p, dft<N / p, V>, dft<p, V>);
}

/// The transform of up to `max_radix` points.
template <class V>
Points<V> dft(const Points<V>& x) {
  static constexpr auto table = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array<Dft<V>, max_radix>{dft<I + 1, V>...};
  }(std::make_index_sequence<max_radix>());
  return table.at(x.size() - 1)(x);
}

/// Point q times w^q. `power(b)` gives w^(2^b): loading only those, and multiplying for the rest, spares
/// memory traffic and keeps each twiddle within four products of exact values.
template <class V, class T>
Points<V> twiddled(const Points<V>& x, FunctionRef<SplitComplex<T>(int)> power) {
  Points<T> w;  // w^q is at q - 1.
  w.reserve(x.size());
  for (std::size_t q = 1; q < x.size(); ++q) {
    const std::size_t high = std::bit_floor(q);
    w.push_back(q == high ? power(std::countr_zero(q)) : w[high - 1] * w[q - high - 1]);
  }
  return tabulate(x.size(), [&](std::size_t q) { return q == 0 ? x[0] : x[q] * w[q - 1]; });
}

}  // namespace kiln::detail::fft
