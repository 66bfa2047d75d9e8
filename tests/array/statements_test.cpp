// How statements are cached, fused, split and refused.
#include <utility>

#include "array/support.hpp"

namespace {

using namespace kiln;
using namespace kiln::test;

TEST_CASE("a + b and a + a are told apart, in either order") {
  for (const bool is_repeated_first : {false, true}) {
    const Queue queue;
    const Array<int> a(queue, {1, 2}), b(queue, {10, 20});
    for (const bool is_repeated : {is_repeated_first, !is_repeated_first})
      CHECK((a + (is_repeated ? a : b)).to_vector() == (is_repeated ? Ints{2, 4} : Ints{11, 22}));
  }
}

TEST_CASE("a new scalar builds nothing") {
  const Queue queue;
  Array<int> x(queue, {0, 1});
  for (int i = 0; i < 1000; ++i) x = x + i;
  CHECK(x.to_vector() == Ints{499500, 499501});
  CHECK(builds_of(queue) == 1);
}

TEST_CASE("what a map captures is read each time") {
  const Queue queue;
  const Array<int> x(queue, {1, 2});
  int factor = 2;
  const auto by_reference = [&](const auto& element) { return element * factor; };
  for (; factor < 4; ++factor) {
    CHECK(map(by_reference, x).to_vector() == Ints{factor, 2 * factor});
    CHECK(map([factor](const auto& element) { return element * factor; }, x).to_vector() ==
          Ints{factor, 2 * factor});
  }
  CHECK(queue.cache_statistics().builds == 2);
}

TEST_CASE("an expression keeps its buffers alive") {
  const Queue queue;
  const Expression<int> doubled = counting(queue, 3) * 2;
  const Array<int> other = counting(queue, 3, 50);
  CHECK(doubled.to_vector() == Ints{0, 2, 4});
}

TEST_CASE("fused assignments act in order, in one launch") {
  constexpr int n = 1500;
  const Queue queue;
  Array<int> x = counting(queue, n), y(queue, n), z(queue, 2 * n);
  const auto next = x + 1;
  const auto odd = z.slice(1, 2 * n, 2);
  fuse(assign(y, next), assign(x, y * 2), assign(y, next), assign(odd, y), assign(odd, odd + x));
  CHECK(builds_of(queue) == 1);
  CHECK(y.to_vector() == tabulate(n, [](int i) { return 2 * i + 3; }));
  CHECK(z.to_vector() == tabulate(2 * n, [](int i) { return i % 2 * (i / 2 * 4 + 5); }));
}

TEST_CASE("fused assignments that cannot share a launch still act in order") {
  constexpr int n = 1500;
  const Queue queue;
  Array<int> x(queue, n), y(queue, n), small(queue, 2);
  fuse(assign(x, indices<int>(queue, n)), assign(y, Expression(x).reversed()));
  CHECK(y.to_vector() == tabulate(n, [](int i) { return n - 1 - i; }));
  fuse(assign(x, 7), assign(small, x.slice(0, 2) + 1));
  CHECK(small.to_vector() == Ints{8, 8});
}

TEST_CASE("a sum of 200 arrays is split at the limit on arguments") {
  const Queue queue;
  std::vector<Array<int>> terms;
  terms.reserve(200);
  for (int i = 0; i < 200; ++i) terms.push_back(counting(queue, 5, i));
  Expression<int> total = terms[0];
  for (int i = 1; i < 200; ++i) total = total + terms[i];
  terms[0] = total;
  CHECK(terms[0].to_vector() == tabulate(5, [](int i) { return 19900 + 200 * i; }));
}

TEST_CASE("repeated operands and shared parts count once") {
  const Queue queue;
  const Array<int> x(queue, {1, 3});
  Expression<int> mixed = x;
  for (int i = 0; i < 101; ++i) mixed = (mixed & ~mixed) + x + (mixed & x);
  CHECK(mixed.to_vector() == Ints{2, 6});
  CHECK(builds_of(queue) == 1);
  CHECK_THROWS_WITH_AS(
      [&] {
        for (int i = 0; i < 1000; ++i) mixed = -mixed;
      }(),
      doctest::Contains("limit of 1000 levels"), LimitError);
}

TEST_CASE("different sizes and contexts are refused, and nothing is written") {
  const Queue queue, elsewhere;
  Array<int> z(queue, {1, 2, 3}), foreign(elsewhere, 3);
  const Array<int> one(queue, 1), four(queue, 4);
  CHECK_THROWS_WITH_AS(z = z + four, doctest::Contains("of 3 elements and of 4 elements"), UsageError);
  CHECK_THROWS_WITH_AS(z = z + one, doctest::Contains("of 3 elements and of 1 elements"), UsageError);
  CHECK_THROWS_WITH_AS(z = -four, doctest::Contains("of 4 elements to 3 elements"), UsageError);
  const doctest::Contains contexts("and one in another context, on");
  CHECK_THROWS_WITH_AS(z = z + foreign, contexts, UsageError);
  CHECK_THROWS_WITH_AS(z = -foreign, contexts, UsageError);
  CHECK_THROWS_WITH_AS(fuse(assign(z, 0), assign(foreign, 0)), contexts, UsageError);
  CHECK(z.to_vector() == Ints{1, 2, 3});
}

TEST_CASE("each context has its own kernels, and siblings share arrays") {
  const Queue queue, elsewhere;
  for (const Queue& each : {queue, elsewhere}) {
    Array<int> x = counting(each, 2), y = counting(each.sibling(), 2);
    y = x + 5;
    x = y + 5;
    CHECK(x[1] == 11);
  }
}

TEST_CASE("an empty statement builds nothing") {
  const Queue queue;
  Array<float> x(queue, 0);
  x = sin(x) + neighbour(x, {1}, periodic_edges);
  CHECK(builds_of(queue) == 0);
}

TEST_CASE("every element of 2^24 + 1 floats and of 2^31 + 5 bytes is touched") {
  const Queue queue;
  Array<float> x(queue, (1 << 24) + 1);
  x += 1;
  CHECK(x[1 << 24] == 1);
  CHECK(all(x == 1));

  constexpr std::size_t huge = (std::size_t{1} << 31U) + 5;
  if (queue.device().limits().allocation < huge) {
    CHECK_THROWS_WITH_AS(static_cast<void>(indices<std::uint8_t>(queue, huge).to_array()),
                         doctest::Contains("beyond the limit"), LimitError);
    return;
  }
  Array<std::uint8_t> bytes(queue, huge, uninitialized);
  bytes = indices<std::uint8_t>(queue, huge);
  CHECK(bytes.slice(huge - 6, huge).to_vector() == std::vector<std::uint8_t>{255, 0, 1, 2, 3, 4});
  CHECK(all(bytes == indices<std::uint8_t>(queue, huge)));
}

}  // namespace
