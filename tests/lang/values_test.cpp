#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "probe.hpp"

namespace kiln::test {

TEST_CASE("a Val behaves as the value that it stands for") {
  on_device([](Builder& k, Probe& p) {
    auto a = p.input(1);
    const auto snapshot = a;
    const auto sum = a + 10;
    a = 2;
    p.equal(snapshot, 1);
    p.equal(sum, 11);

    auto moved = std::move(a);
    moved += 5;
    p.equal(a, 2);  // NOLINT(bugprone-use-after-move): a move is a copy
    p.equal(moved, 7);

    auto& alias = a;
    alias = 3;
    a = alias;
    p.equal(a, 3);
    [](Val<int> by_value) { by_value = 9; }(a);
    p.equal(a, 3);
    [](Val<int>& by_reference) { by_reference = 9; }(a);
    p.equal(a, 9);

    p.equal(a++, 9);
    p.equal(++a, 11);
    p.equal(a--, 11);
    p.equal(--a, 9);
    a = moved = 4;
    p.equal(a + moved, 8);
    std::swap(a, ++moved);
    p.equal(a * 10 + moved, 54);
    p.equal(std::exchange(a, 0), 5);

    // At run time a value needs no builder.
    Val<float> total = 0;
    const Val<int> zero;
    k.if_(p.input(true), [&] { total = 1.5; });
    p.equal(total, 1.5f);
    p.equal(zero, 0);

    auto previous = k.var(0);
    auto current = k.var(1);
    for ([[maybe_unused]] auto step : k.range(0, p.input(10))) {
      std::tie(previous, current) = std::pair(current, previous + current);
    }
    p.equal(previous, 55);
  });
}

TEST_CASE("a subscript is a reference to a place") {
  static_assert(std::same_as<decltype(std::declval<Global<int>>()[0]), Val<int>&>);
  static_assert(std::same_as<decltype(std::declval<Span<const int>>()[0]), const Val<int>&>);
  on_device([](Builder& k, Probe& p) {
    auto a = k.array<int, 4>();
    for (int i = 0; i < 4; ++i) a[i] = p.input(10 * i);
    auto i = p.input(1);
    const auto j = p.input(2);

    auto loaded = a[i];
    const auto computed = a[i] + 1;
    a[i] = 11;
    p.equal(loaded, 10);
    p.equal(computed, 11);
    loaded = 99;
    p.equal(a[1], 11);

    auto&& place = a[i];
    i = 3;
    place = 12;
    p.equal(a[1], 12);
    p.equal(a[3], 30);
    a[1] = 13;
    p.equal(place, 13);

    std::swap(a[i], a[j]);
    p.equal(a[2], 30);
    p.equal(a[3], 20);
    std::swap(a[j], a[2]);
    p.equal(a[2], 30);

    a[0] = a[1] = 2;
    a[a[0]] += 5;
    p.equal(a[j]++, 35);
    p.equal(a[2], 36);

    const auto before_loop = a[0];
    for (auto step : k.range(0, j)) a[0] += before_loop + step;
    p.equal(a[0], 7);

    auto cursor = a + 1;
    const auto first = cursor;
    k.if_(j == 2, [&] { ++cursor; });
    *cursor = 50;
    p.equal(first[1], 50);
    p.equal(cursor[-1], 2);
    p.equal(cursor - a, std::ptrdiff_t{2});
    p.equal(first < cursor && first != cursor && first == cursor - 1, true);
    p.equal(*select(j > 5, first, cursor), 50);
    p.equal(a.reinterpret<unsigned>()[2], 50U);
    p.equal(*cursor--, 50);
    p.equal(cursor++ <= first, true);
    p.equal(cursor > first && cursor >= 1 + first, true);
    p.equal(bit_cast<std::uint64_t>(cursor) - bit_cast<std::uint64_t>(a), std::uint64_t{8});
  });
}

TEST_CASE("standard containers and algorithms work over values") {
  on_device([](Builder& k, Probe& p) {
    std::vector<Val<int>> values;
    for (int i = 1; i <= 5; ++i) values.push_back(p.input(i));  // NOLINT(performance-*): it must grow
    for ([[maybe_unused]] auto step : k.range(0, p.input(2))) {
      std::rotate(values.begin(), values.begin() + 1, values.end());
      std::vector<Val<int>> inner;
      for (const auto& value : values) inner.push_back(value * 2);  // NOLINT(performance-*)
      std::copy(inner.begin(), inner.end(), values.begin());
    }
    p.equal(values.front(), 12);
    p.equal(values.back(), 8);
    p.equal(std::accumulate(values.begin(), values.end(), Val<int>(0)), 60);

    std::array<Val<float>, 2> pair{p.input(1.0f), p.input(2.0f)};
    const auto copy = pair;
    k.if_(pair[0] < pair[1], [&] { std::reverse(pair.begin(), pair.end()); });
    p.equal(pair[0], 2.0f);
    p.equal(copy[0], 1.0f);

    using std::clamp, std::max, std::min;
    p.equal(max(pair[0], pair[1]), 2.0f);
    p.equal(min(pair[0], pair[1]), 1.0f);
    p.equal(clamp(values[0], values[3], values[4]), 8);
  });
}

}  // namespace kiln::test
