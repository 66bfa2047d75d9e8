#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include <kiln/algo/sort.hpp>

#include "support/drivers.hpp"

namespace kiln::test {

using Sizes = std::vector<std::size_t>;

/// Random bits. Every third element repeats an earlier one, so that there are ties at any width.
template <class T>
std::vector<T> random_elements(std::size_t size) {
  std::mt19937_64 random(size);
  std::vector<T> elements(size);
  auto* const bytes = reinterpret_cast<unsigned char*>(elements.data());
  for (std::size_t i = 0; i < size * sizeof(T); i += 8) {
    const std::uint64_t bits = random();
    std::memcpy(bytes + i, &bits, std::min<std::size_t>(8, size * sizeof(T) - i));
  }
  for (std::size_t i = 2; i < size; i += 3) {
    std::memcpy(bytes + i * sizeof(T), bytes + random() % i * sizeof(T), sizeof(T));
  }
  return elements;
}

/// Random keys, among which each of the type's extremes and special values comes twice if there is room.
template <class T>
std::vector<T> random_keys(std::size_t size) {
  std::vector<T> special;
  if constexpr (std::integral<T>) {
    special = {std::numeric_limits<T>::max(), std::numeric_limits<T>::min(), T{0}, static_cast<T>(-1)};
  } else {
    const double infinity = std::numeric_limits<double>::infinity();
    const double nan = std::numeric_limits<double>::quiet_NaN();
    for (const double x : {0.0, -0.0, nan, -nan, infinity, -infinity}) special.push_back(static_cast<T>(x));
  }
  std::vector<T> keys = random_elements<T>(size);
  for (std::size_t i = 0; i < 2 * special.size() && 2 * i < size; ++i)
    keys[2 * i] = special[i % special.size()];
  return keys;
}

/// The documented order, on the host.
template <class T>
auto host_order(SortOrder order) {
  return [order](T a, T b) {
    if (order == SortOrder::descending) std::swap(a, b);
    return a < b || (std::isnan(static_cast<double>(b)) && !std::isnan(static_cast<double>(a)));
  };
}

/// Where each element of a stable sort comes from.
template <class T>
Sizes stable_order(const std::vector<T>& keys, const auto& less) {
  Sizes order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  const T* const data = keys.data();
  std::sort(order.data(), order.data() + order.size(), [&](std::size_t a, std::size_t b) {
    return a < b ? !less(data[b], data[a]) : less(data[a], data[b]);
  });
  return order;
}

/// Compares bit for bit.
template <class T>
void check_permuted(const detail::Elements<T>& sorted, const std::vector<T>& original, const Sizes& order) {
  const std::vector<T> got = sorted.to_vector();
  const auto* const bytes = reinterpret_cast<const unsigned char*>(got.data());
  std::size_t right = 0;
  while (right < order.size() &&
         std::memcmp(bytes + right * sizeof(T), &original[order[right]], sizeof(T)) == 0) {
    ++right;
  }
  CHECK_MESSAGE(right == order.size(), "elements of ", sizeof(T), " bytes");
}

/// `run(keys, values)` must sort as `less` does on the host.
template <class Value, class Key>
void check_pairs(const Queue& queue, const std::vector<Key>& keys, const auto& less, const auto& run) {
  const std::vector<Value> values = random_elements<Value>(keys.size() + 1);
  Array<Key> device_keys(queue, keys);
  Array<Value> device_values(queue, values);
  run(device_keys, device_values.slice(0, keys.size()));
  const Sizes order = stable_order(keys, less);
  check_permuted(device_keys, keys, order);
  check_permuted(device_values, values, order);
}

}  // namespace kiln::test
