#pragma once

// FFTW in double precision, and the bound that results are held to.

#include <doctest/doctest.h>
#include <fftw3.h>

#include <kiln/algo/fft.hpp>

#include <cmath>
#include <complex>
#include <limits>
#include <random>
#include <string>
#include <vector>

namespace kiln::test {

using Lengths = std::vector<std::size_t>;
using Exact = std::vector<std::complex<double>>;

inline std::size_t points_in(const Lengths& lengths) {
  std::size_t product = 1;
  for (const std::size_t length : lengths) product *= length;
  return product;
}

inline std::string shape_text(const Lengths& lengths) {
  std::string text;
  for (const std::size_t length : lengths) text += (text.empty() ? "" : " x ") + std::to_string(length);
  return text;
}

/// Numbers that `float` holds exactly.
inline Exact noise(std::size_t size, unsigned seed = 1) {
  std::mt19937 random(seed);
  const auto next = [&] { return std::ldexp(static_cast<double>(random() >> 8U), -23) - 1; };
  Exact x(size);
  for (auto& z : x) z = {next(), next()};
  return x;
}

/// Unscaled.
inline Exact fftw(const Lengths& lengths, Exact x, int sign = FFTW_FORWARD) {
  const std::vector<int> n(lengths.begin(), lengths.end());
  const auto points = static_cast<int>(points_in(lengths));
  auto* const data = reinterpret_cast<fftw_complex*>(x.data());
  fftw_plan plan =
      fftw_plan_many_dft(static_cast<int>(n.size()), n.data(), static_cast<int>(x.size()) / points, data,
                         nullptr, 1, points, data, nullptr, 1, points, sign, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  return x;
}

inline Exact scaled(Exact x, double factor) {
  for (auto& z : x) z *= factor;
  return x;
}

template <class T>
Array<std::complex<T>> upload(const Queue& queue, const Exact& x) {
  return {queue, std::vector<std::complex<T>>(x.begin(), x.end())};
}

/// After `transforms` transforms, the error's 2-norm is at most (2 + log2(N) / 4) epsilon of the result's for
/// each.
template <class Element>
void check_close(const std::vector<Element>& got, const Exact& expected, const Lengths& lengths,
                 int transforms = 1) {
  REQUIRE(got.size() == expected.size());
  double error = 0, size = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    error += std::norm(std::complex<double>(got[i]) - expected[i]);
    size += std::norm(expected[i]);
  }
  const double epsilons =
      std::sqrt(error / size) / std::numeric_limits<decltype(std::real(got[0]))>::epsilon();
  CHECK(epsilons <= transforms * (2 + std::log2(static_cast<double>(points_in(lengths))) / 4));
}

/// Forward and inverse, each against FFTW.
template <class T>
void check_complex(const Queue& queue, const Lengths& lengths, std::size_t batch,
                   std::optional<FftPolicy> policy = {}) {
  const Fft<T> fft(queue, lengths, {.scaling = FftScaling::none, .policy = policy});
  INFO(batch, " of ", shape_text(lengths), " in ", sizeof(T), " bytes, ", to_string(fft.policy()));
  const Exact x = noise(batch * fft.size());
  const auto in = upload<T>(queue, x);
  // One element on either side shows a stray store.
  const std::complex<T> guard(7, 7);
  Array<std::complex<T>> room(queue, x.size() + 2, guard);
  const auto out = room.slice(1, x.size() + 1);
  fft.forward(in, out);
  check_close(out.to_vector(), fftw(lengths, x), lengths);
  fft.inverse(in, out);
  check_close(out.to_vector(), fftw(lengths, x, FFTW_BACKWARD), lengths);
  CHECK((room[0] == guard && room[x.size() + 1] == guard));
}

template <class T>
void check_real(const Queue& queue, const Lengths& lengths, std::size_t batch,
                std::optional<FftPolicy> policy = {}) {
  const Fft<T> fft(queue, lengths, {.policy = policy});
  INFO(batch, " real ", shape_text(lengths), " in ", sizeof(T), " bytes, ", to_string(fft.policy()));
  Exact x = noise(batch * fft.size());
  std::vector<T> real;
  for (auto& z : x) {
    z.imag(0);
    real.push_back(static_cast<T>(z.real()));
  }
  const Exact whole = fftw(lengths, x);
  Exact half;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if (i % lengths.back() <= lengths.back() / 2) half.push_back(whole[i]);
  }
  Array<std::complex<T>> spectrum(queue, batch * fft.half_size());
  Array<T> back(queue, real.size());
  fft.forward(Array<T>(queue, real), spectrum);
  fft.inverse(spectrum, back);
  check_close(spectrum.to_vector(), half, lengths);
  check_close(back.to_vector(), x, lengths, 2);
}

template <class T>
void check_convolution(const Queue& queue, const Lengths& lengths, std::size_t batch,
                       std::optional<FftPolicy> policy = {}) {
  const Fft<T> fft(queue, lengths, {.policy = policy});
  INFO(batch, " convolutions of ", shape_text(lengths), " in ", sizeof(T), " bytes, ",
       to_string(fft.policy()));
  const Exact x = noise(batch * fft.size()), filter = noise(fft.size(), 2);
  Exact product = fftw(lengths, x);
  for (std::size_t i = 0; i < x.size(); ++i)
    product[i] *= filter[i % filter.size()] / static_cast<double>(filter.size());
  auto data = upload<T>(queue, x);
  fft.convolve(data, upload<T>(queue, filter), data);
  check_close(data.to_vector(), fftw(lengths, product, FFTW_BACKWARD), lengths, 2);
}

}  // namespace kiln::test
