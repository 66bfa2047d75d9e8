// Counter-based random numbers, each of which is a pure function of a counter and a seed.
#pragma once

#include <kiln/array/indexing.hpp>

#include <concepts>
#include <cstdint>

namespace kiln {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), for a kernel's body or for `map`.
template <std::same_as<std::uint32_t> Word>
constexpr Val<Vec<Word, 4>> philox(const Val<Vec<Word, 4>>& counter, const Val<Vec<Word, 2>>& key) {
  constexpr Word multipliers[] = {0xD2511F53U, 0xCD9E8D57U};
  constexpr Word key_steps[] = {0x9E3779B9U, 0xBB67AE85U};
  Val<Word> words[] = {counter.x(), counter.y(), counter.z(), counter.w()};
  for (Word round = 0; round < 10; ++round) {
    const Val<Word> first = words[0], second = words[2];
    words[0] = mul_hi(second, multipliers[1]) ^ words[1] ^ (key.x() + round * key_steps[0]);
    words[1] = second * multipliers[1];
    words[2] = mul_hi(first, multipliers[0]) ^ words[3] ^ (key.y() + round * key_steps[1]);
    words[3] = first * multipliers[0];
  }
  return {words[0], words[1], words[2], words[3]};
}

namespace detail::lazy {

template <class T>
concept RandomReal = std::same_as<T, float> || std::same_as<T, double>;

/// A number in [0, 1) from the first or the second half of `bits`, with all the digits that fit.
template <RandomReal T>
Val<T> unit_interval(const auto& bits, int half) {
  if constexpr (std::same_as<T, float>) {
    return kiln::cast<T>(bits[2 * half] >> 8) * 0x1p-24F;
  } else {
    return kiln::cast<T>(upsample(bits[2 * half], bits[2 * half + 1]) >> 11) * 0x1p-53;
  }
}

/// The polynomial with these coefficients, the highest first.
template <class T>
Val<T> polynomial(const Val<T>& x, T highest, std::same_as<T> auto... others) {
  Val<T> sum = highest;
  ((sum = sum * x + others), ...);
  return sum;
}

/// `sqrt(-2 log(1 - u)) cos(2 pi v)`, for `u` and `v` from `unit_interval`.
template <RandomReal T>
Val<T> box_muller(const Val<T>& u, const Val<T>& v) {
  if constexpr (std::same_as<T, double>) {
    return sqrt(-2 * log(1 - u)) * cospi(2 * v);
  } else {
    // A driver's functions spend most of their time on arguments that cannot occur here. These minimax
    // polynomials are within 3e-8 of -2 log(1 + f) / f for 1 + f within a factor of sqrt(2) of 1, and of
    // sin(2 pi t) / t for |t| <= 1/4.
    constexpr int root_of_half = 0x3f3504f3, octave = 1 << 23;
    const auto bits = bit_cast<int>(1 - u), exponent = (bits - root_of_half) >> 23;
    const Val<T> f = bit_cast<T>(bits - exponent * octave) - 1, t = abs(v - 0.5F) - 0.25F;
    const auto square = f * polynomial<T>(f, -0.174446985F, 0.287336797F, -0.299045354F, 0.331247866F,
                                          -0.399136662F, 0.500041485F, -0.666683733F, 0.999999762F, -2.0F) -
                        kiln::cast<T>(exponent) * 1.38629436F;
    return sqrt(square) * t *
           polynomial<T>(t * t, 39.7109184F, -76.5749893F, 81.6022339F, -41.3416786F, 6.28318548F);
  }
}

}  // namespace detail::lazy

/// Four random words for each integer of `counters`: `philox` of its low and high words and two zeros, with
/// those of `seed` for the key.
template <detail::lazy::IntegerElements Counters>
Expression<Vec<std::uint32_t, 4>> random_bits(const Counters& counters, std::uint64_t seed) {
  return kiln::map(detail::lazy::pure([](const auto& counter, const auto& key) {
                     using Word = std::conditional_t<detail::never<Counters>, void, std::uint32_t>;
                     const auto wide = kiln::cast<std::uint64_t>(counter);
                     return kiln::philox(
                         Val<Vec<Word, 4>>(kiln::cast<Word>(wide), kiln::cast<Word>(wide >> 32), 0U, 0U),
                         Val<Vec<Word, 2>>(kiln::cast<Word>(key), kiln::cast<Word>(key >> 32)));
                   }),
                   counters, seed);
}

/// A number in [0, 1) for each counter.
template <detail::lazy::RandomReal T = float, detail::lazy::IntegerElements Counters>
Expression<T> random_uniform(const Counters& counters, std::uint64_t seed) {
  return kiln::map(
      detail::lazy::pure([](const auto& bits) { return detail::lazy::unit_interval<T>(bits, 0); }),
      kiln::random_bits(counters, seed));
}

/// A number of mean 0 and variance 1 for each counter, by the Box-Muller transform.
template <detail::lazy::RandomReal T = float, detail::lazy::IntegerElements Counters>
Expression<T> random_normal(const Counters& counters, std::uint64_t seed) {
  return kiln::map(detail::lazy::pure([](const auto& bits) {
                     using detail::lazy::unit_interval;
                     return detail::lazy::box_muller<T>(unit_interval<T>(bits, 0), unit_interval<T>(bits, 1));
                   }),
                   kiln::random_bits(counters, seed));
}

}  // namespace kiln
