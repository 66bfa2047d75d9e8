// Which elements expressions read and write.
#include <algorithm>

#include "array/support.hpp"

namespace {

using namespace kiln;
using namespace kiln::test;

TEST_CASE("slices with steps are read and written") {
  const Queue queue;
  Array<int> x = counting(queue, 8);
  x.slice(0, 8, 2) = x.slice(1, 8, 2) * 10;
  x.slice(1, 8, 2) += 1;
  CHECK(x.to_vector() == Ints{10, 2, 30, 4, 50, 6, 70, 8});
  Array<int> y(queue, 3);
  y = x.slice(0, 8, 3);
  CHECK(y.to_vector() == Ints{10, 4, 70});
  x.slice(0, 8, 3).fill(0);
  CHECK(Expression(x).reversed().slice(1, 8, 2).to_vector() == Ints{0, 50, 30, 0});
}

TEST_CASE("two different slices of one expression are not merged") {
  const Queue queue;
  const Array<int> x = counting(queue, 6);
  const auto squares = x * x;
  CHECK((squares.slice(1, 4) + squares.slice(2, 5)).to_vector() == Ints{5, 13, 25});
  CHECK((squares.slice(2, 5) + squares.slice(2, 5)).to_vector() == Ints{8, 18, 32});
}

TEST_CASE("an array shifted onto itself is read first") {
  constexpr int n = 5000;
  const Queue queue;
  Array<int> x = counting(queue, n);
  x.slice(1, n) = x.slice(0, n - 1) + 0;
  CHECK(x.to_vector() == tabulate(n, [](int i) { return std::max(i - 1, 0); }));
  x = indices<int>(queue, n);
  x += neighbour(x, {-1}, periodic_edges);
  CHECK(x.to_vector() == tabulate(n, [](int i) { return i + (i + n - 1) % n; }));
}

TEST_CASE("a matrix plus its own transpose is right in place") {
  const Queue queue;
  for (const int n : {3, 130}) {
    Array<int> a = counting(queue, n * n);
    auto m = view(a, {n, n});
    m = m + m.transposed();
    CHECK(a.to_vector() == tabulate(n * n, [&](int i) { return i + i % n * n + i / n; }));
  }
}

TEST_CASE("row-major and column-major matrices meet") {
  const Queue queue;
  for (const auto& shape : {std::array{3, 5}, std::array{2, 700}, std::array{131, 3}}) {
    const int rows = shape[0], columns = shape[1], n = rows * columns;
    const Array<int> a = counting(queue, n), b = counting(queue, n, 7);
    Array<int> c(queue, n);
    const auto both = view(a, {rows, columns}) + 2 * view(b, {rows, columns}, column_major);
    const Ints wanted = tabulate(n, [&](int i) { return i + 2 * (7 + i % columns * rows + i / columns); });
    CHECK(both.to_vector() == wanted);
    auto target = view(c, {rows, columns}, column_major);
    target = both;
    CHECK(target.to_vector() == wanted);
  }
}

TEST_CASE("three dimensions are permuted, sliced and counted") {
  const Queue queue;
  for (const int last : {4, 140}) {
    Array<int> a = counting(queue, 2 * 3 * last);
    const auto cube = view(a, {2, 3, last});
    CHECK((cube + 0).permuted<1, 0, 2>().slice<0>(1, 3).to_vector() ==
          cube.permuted<1, 0, 2>().slice<0>(1, 3).to_vector());
    CHECK(Expression(cube).permuted<2, 0, 1>().to_vector() == cube.permuted<2, 0, 1>().to_vector());
    cube.reversed<1>() = indices<int>(queue, {2, 3, last}, 1) * 1000 + indices<int>(queue, {2, 3, last}, 2);
    CHECK(a.to_vector() ==
          tabulate(2 * 3 * last, [&](int i) { return (2 - i / last % 3) * 1000 + i % last; }));
  }
}

TEST_CASE("rows and columns are broadcast") {
  const Queue queue;
  const Array<int> row(queue, {1, 2, 3}), column(queue, {10, 20});
  CHECK((broadcast(row, {2, 3}) + broadcast(view(column, {2, 1}), {2, 3})).to_vector() ==
        Ints{11, 12, 13, 21, 22, 23});
  CHECK_THROWS_WITH_AS(static_cast<void>(broadcast(row, {3, 2})),
                       doctest::Contains("cannot broadcast 3 elements to 3 x 2 elements"), UsageError);
}

TEST_CASE("neighbours have clamped, periodic or constant edges") {
  constexpr int rows = 3, columns = 129;
  const Queue queue;
  const Array<int> a = counting(queue, rows * columns);
  const auto m = view(a, {rows, columns});
  for (const auto& offset : {std::array{-1, 2}, std::array{-7, 500}, std::array{1, 0}}) {
    const int down = offset[0], right = offset[1];
    const auto all = neighbour(m, {down, right}, clamped_edges) +
                     neighbour(m * 1000, {down, right}, periodic_edges) +
                     neighbour(m, {down, right}, constant_edges(-1)) * 1000000;
    CHECK(all.to_vector() == tabulate(rows * columns, [&](int position) {
            const int i = position / columns + down, j = position % columns + right;
            const int nearest = std::clamp(i, 0, rows - 1) * columns + std::clamp(j, 0, columns - 1);
            const int wrapped = (i + 9 * rows) % rows * columns + j % columns;
            const bool is_inside = i >= 0 && i < rows && j < columns;
            return nearest + wrapped * 1000 + (is_inside ? nearest : -1) * 1000000;
          }));
  }
  CHECK_THROWS_WITH_AS(static_cast<void>(neighbour(m, {1}, clamped_edges)),
                       doctest::Contains("1 offsets for 3 x 129 elements"), UsageError);
}

TEST_CASE("a stencil in three dimensions is right in whole blocks, and in those that the edges cut") {
  const Queue queue;
  constexpr int depth = 11, rows = 9, columns = 35;
  const Array<int> x = counting(queue, depth * rows * columns);
  const auto u = view(x, {depth, rows, columns});
  const auto at = [](int z, int y, int i) { return (z * rows + y) * columns + i; };
  const auto sum = neighbour(u, {-1, 1, 0}, clamped_edges) + 3 * neighbour(u, {2, 0, -1}, periodic_edges) +
                   5 * neighbour(u, {-3, -1, 0}, constant_edges(-7)) - u;
  CHECK(sum.to_vector() == tabulate(depth * rows * columns, [&](int n) {
          const int z = n / columns / rows, y = n / columns % rows, i = n % columns;
          return at(std::max(z - 1, 0), std::min(y + 1, rows - 1), i) +
                 3 * at((z + 2) % depth, y, (i + columns - 1) % columns) +
                 5 * (z < 3 || y < 1 ? -7 : at(z - 3, y - 1, i)) - n;
        }));
}

TEST_CASE("a short dimension moves to the front, and back") {
  const Queue queue;
  constexpr int rows = 7, columns = 41, channels = 3, pixels = rows * columns;
  const Array<int> x = counting(queue, pixels * channels);
  Array<int> planes(queue, x.size()), back(queue, x.size());
  view(planes, {channels, rows, columns}) = view(x, {rows, columns, channels}).permuted<2, 0, 1>();
  view(back, {rows, columns, channels}) = view(planes, {channels, rows, columns}).permuted<1, 2, 0>();
  CHECK(planes.to_vector() ==
        tabulate(pixels * channels, [](int i) { return i % pixels * channels + i / pixels; }));
  CHECK(back.to_vector() == x.to_vector());
}

TEST_CASE("gather reads at any indices, and never outside") {
  const Queue queue;
  Array<int> x(queue, {3, 2, 0, 1});
  CHECK(gather(view(x, {2, 2}) * 2, x / 2, x % 2).to_vector() == Ints{2, 0, 6, 4});
  x = gather(x, x);
  CHECK(x.to_vector() == Ints{1, 0, 3, 2});
  CHECK(gather(clamped_edges, x, x * 100 - 150).to_vector() == Ints{1, 1, 2, 2});
  CHECK_THROWS_WITH_AS(static_cast<void>(gather(x.slice(0, 0), x)), doctest::Contains("from an empty array"),
                       UsageError);
}

TEST_CASE("checked mode reports a bad index of a gather, unless select guards it") {
  const Queue queue({.build = {.checked = true}});
  const Array<int> x(queue, {1, 9, 0});
  CHECK(select(x < 3, gather(x, x), -1).to_vector() == Ints{9, -1, 1});
  CHECK_THROWS_WITH_AS(static_cast<void>(gather(x, x).to_vector()),
                       doctest::Contains("the source of a gather"), KernelError);
}

TEST_CASE("a view that reaches an element twice cannot be assigned to") {
  const Queue queue;
  Array<int> x = counting(queue, 4);
  CHECK_THROWS_WITH_AS(view(x, {2, 3}, {1, 1}).fill(0), doctest::Contains("one element twice"), UsageError);
  CHECK_THROWS_WITH_AS(view(x, {4}, {0}).fill(0), doctest::Contains("stride of 0"), UsageError);
  CHECK(x.to_vector() == Ints{0, 1, 2, 3});
}

}  // namespace
