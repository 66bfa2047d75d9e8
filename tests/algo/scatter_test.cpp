#include <doctest/doctest.h>

#include <kiln/algo/scatter.hpp>
#include <kiln/array/assignment.hpp>

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "support/drivers.hpp"
#include "support/messages.hpp"

namespace kiln::test {
namespace {

/// Indices below `length`: scattered ones, a frequent one, and runs.
std::vector<int> colliding_indices(std::size_t size, std::size_t length) {
  std::mt19937_64 random(size);
  std::vector<int> where(size);
  for (std::size_t i = 0; i < size; ++i)
    where[i] = static_cast<int>(i > size / 2 ? i / 100 % length
                                : i % 3 == 0 ? length - 1
                                             : random() % length);
  return where;
}

/// The values are small integers, so that any order gives the same sums.
template <class T>
void check_scattered_sums(const Queue& queue, std::size_t length) {
  const std::vector<int> where = colliding_indices(sized(50'001, 1100), length);
  std::vector<T> values, expected(length, T(1));
  for (const int index : where) {
    values.push_back(static_cast<T>(static_cast<std::int8_t>(values.size() % 7 - 2)));
    if constexpr (detail::Complex<T>) values.back().imag(1);
    expected[static_cast<std::size_t>(index)] += values.back();
  }
  Array<T> out(queue, length, T(1));
  scatter_add(Array(queue, values), Array(queue, where), out);
  CHECK_MESSAGE(out.to_vector() == expected, length, " sums of ", sizeof(T), " bytes");
}

}  // namespace

TEST_CASE("scatters write and add, from any input, as if that were read first") {
  const Queue queue;
  const Array<int> where(queue, {2, 0, 3});
  Array<int> values(queue, {10, 20, 30}), out(queue, 4);

  scatter(values, where, out);     // 20 0 10 30
  scatter_add(1, where / 2, out);  // 21 2 10 30
  CHECK(out.to_vector() == std::vector{21, 2, 10, 30});

  scatter(out.slice(0, 3), where, out);
  CHECK(out.to_vector() == std::vector{2, 2, 21, 10});
  scatter_add(1, out.slice(0, 2) / 2, out);
  scatter(values.slice(0, 0), where.slice(0, 0), out);
  CHECK(out.to_vector() == std::vector{2, 4, 21, 10});
  scatter(DeviceScalar<int>(queue, 5), where, out);
  CHECK(out.to_vector() == std::vector{5, 4, 5, 5});
}

TEST_CASE("the last of the values with one index wins, where they could be torn") {
  const Queue queue;
  const std::vector<int> where = colliding_indices(sized(5000, 300), 900);
  std::vector<std::complex<float>> values, expected(900);
  for (const int index : where) {
    const auto position = static_cast<float>(values.size());
    expected[static_cast<std::size_t>(index)] = values.emplace_back(position, -position);
  }
  Array<std::complex<float>> out(queue, 900);
  scatter(Array(queue, values), Array(queue, where), out);
  CHECK(out.to_vector() == expected);
}

TEST_CASE("scatter_add sums colliding values, in short and in long outputs") {
  const Queue queue;
  check_scattered_sums<std::complex<float>>(queue, 5);
  check_scattered_sums<int>(queue, sized(1'000'000, 20'000));
  if (!lacks(&Target::fp64, "double")) check_scattered_sums<double>(queue, 200);
}

TEST_CASE("a repeatable scatter_add is accurate, and gives the same bits each time") {
  const Queue queue;
  const std::vector<int> where = colliding_indices(sized(200'000, 1100), 3);
  std::vector<double> expected(3);
  for (const int index : where) expected[static_cast<std::size_t>(index)] += 0.1F;
  const auto sums = [&] {
    Array<float> out(queue, 3);
    scatter_add(0.1F, Array(queue, where), out, ScatterOrder::repeatable);
    return out.to_vector();
  };
  const std::vector<float> first = sums();
  CHECK(sums() == first);
  for (std::size_t i = 0; i < 3; ++i) CHECK(std::abs(first[i] - expected[i]) < 4e-6 * expected[i]);
  check_scattered_sums<std::int8_t>(queue, 200);  // Too narrow for atomics, so it takes this form too.

  Array<float> out(queue, 3);
  scatter_add(1, Array<int>(queue, {3, 1, 257}), out.slice(0, 2), ScatterOrder::repeatable);
  check_error<KernelError>([&] { queue.finish(); },
                           {"out of bounds for the output of a scatter of length 2"});
  CHECK(out.to_vector() == std::vector<float>{0, 1, 0});
}

TEST_CASE("a scatter skips and reports bad indices, and refuses sizes that differ") {
  const Queue queue;
  const Array<int> values(queue, {1, 2, 3}), where(queue, {-2, 2, 4});
  Array<int> all(queue, 7);
  const Slice<int> out = all.slice(2, 5);
  const auto check_reported = [&](const std::vector<int>& expected) {
    check_error<KernelError>([&] { queue.finish(); }, {"out of bounds for the output of a scatter"});
    CHECK(all.to_vector() == expected);
  };
  scatter(values, where, out);
  check_reported({0, 0, 0, 0, 2, 0, 0});
  scatter_add(1, where / 1, out.slice(0, 2));
  check_reported({0, 0, 0, 0, 2, 0, 0});
  scatter(values, where, out.slice(0, 0));
  check_reported({0, 0, 0, 0, 2, 0, 0});

  check_error<UsageError>([&] { scatter(values, where.slice(0, 2), out); },
                          {"scatter has 2 indices and 3 values; give as many values as indices"});
  check_error<UsageError>([&] { scatter_add(1LL << 40U, where, out); }, {"scatter_add", "does not fit"});
}

}  // namespace kiln::test
