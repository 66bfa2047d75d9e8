// The examples of docs/arrays.md, and statements that end in reductions.
#include "array/support.hpp"

namespace {

using namespace kiln;
using namespace kiln::test;

TEST_CASE("the manual's expressions") {
  const Queue queue;
  Array<float> x(queue, {1, 2, 3, 4}), y(queue, 4), z(queue, 4);
  z = 2.0f * x + sin(y);               // one kernel
  z += select(x > 2, x, 0);            // 2, 4, 9, 12
  float s = sum(x * z);                // fused into the reduction
  x.slice(1, 4) = x.slice(0, 3) * 10;  // the right side is read first
  CHECK(s == 85);
  CHECK(x.to_vector() == Floats{1, 10, 20, 30});

  const auto halvings = [](Builder& k, auto value, auto limit) {
    auto count = k.var(0);
    k.while_([&] { return value > limit; }, [&] { value /= 2, ++count; });
    return count;
  };
  Array<int> counts = map(halvings, z, 3.0f).to_array();
  CHECK(counts.to_vector() == Ints{0, 1, 2, 2});

  auto m = view(z, {2, 2});
  m = m.transposed() + neighbour(m, {0, 1}, periodic_edges) * broadcast(x.slice(0, 2), {2, 2});
  CHECK(z.to_vector() == Floats{6, 29, 16, 102});
  CHECK(sum(m.at<1>(0)) == 22);
}

TEST_CASE("assignments and reductions share a launch, whose results are the next one's scalars") {
  const Queue queue;
  for (const int n : {0, 1, 3001}) {
    CAPTURE(n);
    Array<int> x = counting(queue, n);
    DeviceScalar<int> total(queue, 2), bits(queue, -1);
    const std::size_t before = builds_of(queue);
    fuse(assign(x, x * total), assign_sum(total, x + total),
         assign_reduction(bits, x + 1, 0, [](const auto& a, const auto& b) { return a | b; }));
    CHECK(builds_of(queue) - before <= 1);
    CHECK(total.get() == n * (n + 1));
    CHECK(bits.get() == (n > 1 ? 8191 : n));
    x -= total;
    CHECK(x.to_vector() == tabulate(n, [&](int i) { return 2 * i - n * (n + 1); }));
  }
}

TEST_CASE("a statement that reads an earlier reduction gets its new value") {
  const Queue queue;
  Array<int> x = counting(queue, 3000, 5);
  DeviceScalar<int> least(queue), most(queue);
  fuse(assign_min(least, x), assign(x, x - least), assign_max(most, x));
  most = most * 2 + least;
  CHECK(most.get() == 2 * 2999 + 5);
  CHECK_THROWS_WITH_AS(static_cast<void>(assign_sum(x, x)), doctest::Contains("reduction to 3000 elements"),
                       UsageError);
}

TEST_CASE("a reduction of 200 arrays is split too") {
  const Queue queue;
  const Array<int> x = counting(queue, 203);
  Expression<int> total = x.slice(0, 3);
  for (int i = 1; i < 200; ++i) total = total + x.slice(i, i + 3);
  CHECK(sum(total) == 3 * 19900 + 600);
}

}  // namespace
