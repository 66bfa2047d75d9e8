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
    const auto first = kiln::cast<std::uint64_t>(words[0]) * multipliers[0];
    const auto second = kiln::cast<std::uint64_t>(words[2]) * multipliers[1];
    words[0] = kiln::cast<Word>(second >> 32) ^ words[1] ^ (key.x() + round * key_steps[0]);
    words[1] = kiln::cast<Word>(second);
    words[2] = kiln::cast<Word>(first >> 32) ^ words[3] ^ (key.y() + round * key_steps[1]);
    words[3] = kiln::cast<Word>(first);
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
                     return sqrt(-2 * log(1 - unit_interval<T>(bits, 0))) *
                            cospi(2 * unit_interval<T>(bits, 1));
                   }),
                   kiln::random_bits(counters, seed));
}

}  // namespace kiln
