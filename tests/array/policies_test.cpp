// Statements under policies that records may hold, and expressions as the input of algorithms.
#include <algorithm>
#include <numeric>

#include "algo/forms.hpp"
#include "array/policy.hpp"
#include "array/support.hpp"
#include "support/drivers.hpp"

namespace {

using namespace kiln;
using namespace kiln::test;
using detail::lazy::ElementwisePolicy;

Queue queue_with(const char* name, const ElementwisePolicy& policy) {
  Queue queue;
  pin(queue, name, detail::algo::configuration_of(policy));
  return queue;
}

TEST_CASE("several wide runs for each work-item cover every element once") {
  for (const bool is_dense : {true, false}) {
    const Queue queue =
        queue_with(is_dense ? "kiln.elementwise" : "kiln.stencil", {.group = 8, .bytes = 32, .runs = 4});
    Array<int> a = counting(queue, 3 * 261);
    auto part = view(a, {3, 261}).slice<1>(0, is_dense ? 261 : 260);
    part += part;
    CHECK(a.to_vector() ==
          tabulate(3 * 261, [&](int i) { return i % 261 < int(part.extent(1)) ? 2 * i : i; }));
  }
}

TEST_CASE("a lone work-item finds the interior of nested and reversed neighbours") {
  const Queue queue = queue_with("kiln.stencil", {.group = 1, .runs = 1});
  for (const int n : {1, 4, 256, 515}) {
    const Array<int> a = counting(queue, n);
    const auto mirrored = neighbour(a, {3}, periodic_edges).reversed();
    CHECK((neighbour(mirrored, {2}, constant_edges(-1)) + 1000 * neighbour(a, {-2}, clamped_edges))
              .to_vector() ==
          tabulate(n, [&](int i) { return (i + 2 < n ? (n - i) % n : -1) + 1000 * std::max(i - 2, 0); }));
  }
}

TEST_CASE("transposed operands go through tiles, whole or not") {
  for (const ElementwisePolicy policy : {ElementwisePolicy{1, 128, 2}, ElementwisePolicy{64, 128, 4}}) {
    const Queue queue = queue_with("kiln.transpose", policy);
    for (const int columns : {32, 71}) {
      constexpr int layers = 2, rows = 37;
      const int n = layers * rows * columns;
      const Array<int> a = counting(queue, n), b = counting(queue, n, 5);
      Array<int> c(queue, n);
      auto target = view(c, {rows, layers, columns});
      const auto turned = view(a, {columns, layers, rows}).transposed();
      const auto statement = [&] {
        target = turned + 2 * neighbour(turned, {1, 0, 0}, constant_edges(-1)) +
                 view(b, {rows, layers, columns}) * indices<int>(queue, {rows, layers, columns}, 2);
      };
      CHECK(source_of(queue, statement).find("local int tile") != std::string::npos);
      statement();
      CHECK(c.to_vector() == tabulate(n, [&](int i) {
              const int row = i / columns / layers, column = i % columns;
              const int there = (column * layers + i / columns % layers) * rows + row;
              return there + 2 * (row + 1 < rows ? there + 1 : -1) + (i + 5) * column;
            }));
    }
  }
}

template <class T>
void check_transposing_copy(const Queue& queue, int layers, int rows, int columns) {
  const int pitch = columns + 3, n = layers * rows * columns;
  const auto value_at = [](int i) { return static_cast<T>(i % 65521 * 7 + 1); };
  const Array<T> a(queue, tabulate(n + 1, value_at));
  Array<T> c(queue, layers * rows * pitch);
  auto target = view(c, {rows, layers, pitch}).template slice<2>(1, columns + 1);
  const auto statement = [&] { target = view(a.slice(1, n + 1), {columns, layers, rows}).transposed(); };
  CHECK(source_of(queue, statement).find("kiln_prefetch") != std::string::npos);
  statement();
  CHECK((c.to_vector() == tabulate(layers * rows * pitch, [&](int i) {
           const int column = i % pitch - 1,
                     there = (column * layers + i / pitch % layers) * rows + i / pitch / layers;
           return column >= 0 && column < columns ? value_at(there + 1) : T{};
         })));
}

TEST_CASE("a lone work-item turns a plain copy in registers, and writes nothing beside it") {
  const Queue queue = queue_with("kiln.transpose", {1, 128, 1});
  check_transposing_copy<std::uint8_t>(queue, 2, 37, 16);
  check_transposing_copy<float>(queue, 1, 33, 71);
  check_transposing_copy<std::int64_t>(queue, 3, 16, 29);
}

TEST_CASE("large: a transposed copy that is larger than the caches is stored past them") {
  check_transposing_copy<float>(queue_with("kiln.transpose", {1, 256, 1}), 2, 1501, 1402);
}

TEST_CASE("short rows of a transposed operand go through strips, also in place") {
  const Queue queue = queue_with("kiln.transpose", {32, 128, 4});
  for (const int columns : {8, 15}) {
    constexpr int layers = 2, rows = 141;
    const int n = layers * rows * columns;
    const Array<int> a = counting(queue, n);
    Array<int> c = counting(queue, n, 5);
    auto target = view(c, {layers, rows, columns});
    const auto statement = [&] { target += 2 * view(a, {layers, columns, rows}).permuted<0, 2, 1>(); };
    CHECK(source_of(queue, statement).find("local int tile") != std::string::npos);
    statement();
    CHECK(c.to_vector() == tabulate(n, [&](int i) {
            return i + 5 + 2 * ((i / columns / rows * columns + i % columns) * rows + i / columns % rows);
          }));
  }
}

TEST_CASE("a transposed target takes bytes and booleans") {
  const Queue queue;
  constexpr int rows = 19, columns = 45;
  const auto host = tabulate(rows * columns, [](int i) { return static_cast<std::uint8_t>(i * 7); });
  const Array<std::uint8_t> bytes(queue, host);
  const Array<bool> flags = (bytes > 99).to_array();
  Array<int> out(queue, rows * columns);
  view(out, {rows, columns}, column_major) =
      select(view(flags, {rows, columns}), view(bytes, {rows, columns}), -1);
  CHECK(out.to_vector() == tabulate(rows * columns, [&](int i) {
          const int value = host[static_cast<std::size_t>(i % rows * columns + i / rows)];
          return value > 99 ? value : -1;
        }));
}

TEST_CASE("a long reduction is not unrolled") {
  const Queue queue;
  const int n = 3001;
  const Array<int> x = counting(queue, n);
  DeviceScalar<int> total(queue);
  Expression<int> longer = x;
  for (int i = 0; i < 40; ++i) longer = longer ^ x;
  for (const int group : {1, 8}) {
    pin(queue, "kiln.reduce", Configuration({{"group", group}, {"bytes", 128}}));
    const std::string source = source_of(queue, [&] { sum(longer, total); });
    CHECK(std::ranges::count(source, '^') <= 5 * 40);
    CHECK(sum(longer) == n * (n - 1) / 2);
  }
}

TEST_CASE("the manual's sorts of expressions") {
  const Queue queue;
  Array<int> x(queue, {3, -4, 1, -2}), y(queue, 4);
  sort(x * x, y);          // y is 1 4 9 16
  sort_by_key(x * x, x);   // x is 1 -2 3 -4
  sort(x.slice(1, 4, 2));  // x is 1 -4 3 -2
  CHECK(y.to_vector() == Ints{1, 4, 9, 16});
  CHECK(x.to_vector() == Ints{1, -4, 3, -2});

  using namespace std;  // The names must not clash.
  sort(x, y, SortOrder::descending);
  CHECK(y.to_vector() == Ints{3, 1, -2, -4});
  sort(y.slice(0, 3), y.slice(1, 4));
  CHECK(y.to_vector() == Ints{3, -2, 1, 3});
  sort(view(x, {2, 2}).transposed(), y);
  sort(x.slice(0, 0) * 2, y.slice(0, 0));
  CHECK_THROWS_WITH_AS(sort(-x, y.slice(0, 3)),
                       doctest::Contains("output of sort has 3 elements, but must have 4"), UsageError);
  CHECK_THROWS_WITH_AS(sort_by_key(-x, y.slice(0, 3)), doctest::Contains("4 keys and 3 values"), UsageError);
  CHECK(y.to_vector() == Ints{-4, -2, 1, 3});
}

TEST_CASE("one column of a matrix orders another") {
  const Queue queue;
  Array<int> pairs(queue, {3, 30, 1, 10, 3, 31, 2, 20}), ranks(queue, {2, 3, 0, 1});
  sort_by_key(pairs.slice(0, 8, 2), pairs.slice(1, 8, 2));
  CHECK(pairs.to_vector() == Ints{1, 10, 2, 20, 3, 30, 3, 31});
  sort_by_key(ranks, pairs.slice(1, 8, 2), SortOrder::descending);
  CHECK(ranks.to_vector() == Ints{3, 2, 1, 0});
  CHECK_THROWS_WITH_AS(sort_by_key(pairs.slice(0, 6, 2), ranks), doctest::Contains("3 keys and 4 values"),
                       UsageError);
  CHECK(pairs.to_vector() == Ints{1, 20, 2, 10, 3, 31, 3, 30});
}

TEST_CASE("keys and values in views are refused exactly if they share an element") {
  const Queue queue;
  Array<int> x(queue, 20);
  const auto line = [&](int code) { return x.slice(code / 4, code / 4 + 3 * (code % 4 + 1), code % 4 + 1); };
  const auto places = [](int code) {
    return (1U | 1U << (code % 4 + 1) | 1U << (2 * (code % 4 + 1))) << (code / 4);
  };
  for (int keys = 0; keys < sized(32, 2); ++keys) {
    for (int values = 0; values < 32; ++values) {
      const auto check = [&] { sort_by_key(line(keys).reversed<0>(), line(values)); };
      if ((places(keys) & places(values)) == 0)
        CHECK_NOTHROW(check());
      else
        CHECK_THROWS_WITH_AS(check(), doctest::Contains("share memory"), UsageError);
    }
  }
  Array<int> y(queue, {5, 4, 3, 2, 1});
  CHECK_THROWS_WITH_AS(sort_by_key(y.slice(0, 5, 2), y.slice(2, 5)), doctest::Contains("share memory"),
                       UsageError);
  CHECK(y.to_vector() == Ints{5, 4, 3, 2, 1});
}

TEST_CASE("scans, selection, histograms and axes take expressions and views") {
  const Queue queue;
  Array<int> x(queue, {5, 1, 7, 2, 9, 3}), out(queue, 6), three(queue, 3);
  const auto turned = view(x, {2, 3}).transposed();
  CHECK(copy_if(turned, out, turned > 2) == 4);
  CHECK(out.to_vector() == Ints{5, 9, 7, 3, 0, 0});
  histogram(x % 3, three);
  CHECK(three.to_vector() == Ints{2, 2, 2});
  argmax(turned, three, axis(1));
  CHECK(three.to_vector() == Ints{0, 1, 0});
  inclusive_scan(Expression(x).reversed(), x);
  CHECK(x.to_vector() == Ints{3, 12, 14, 21, 22, 27});
}

}  // namespace
