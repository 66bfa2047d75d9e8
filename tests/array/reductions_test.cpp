// Reductions as expressions: their results, their errors, and the kernels that they become.
#include <algorithm>
#include <complex>
#include <numeric>

#include "array/support.hpp"
#include "support/drivers.hpp"

namespace {

using namespace kiln;
using namespace kiln::test;
using doctest::Contains;

std::ptrdiff_t kernels_in(const std::string& explanation) {
  std::ptrdiff_t count = 0;
  for (std::size_t at = 0; (at = ("\n" + explanation).find("\nkernel ", at)) != std::string::npos; ++at)
    ++count;
  return count;
}

float wave(int i) { return static_cast<float>(i * 37 % 101) / 16 - 3; }

void check_softmax(const Queue& queue, int rows, int columns, int along) {
  INFO(rows, " x ", columns, " along ", along);
  const Floats host = tabulate(rows * columns, wave);
  Array<float> elements(queue, host);
  const auto x = view(elements, {rows, columns});
  const auto e = exp(x - max(x, axis(along).keep()));
  x.write(e / sum(e, axis(along).keep()));
  const auto row_of = [&](std::size_t i) {
    return along == 1 ? i / static_cast<std::size_t>(columns) : i % static_cast<std::size_t>(columns);
  };
  std::vector<double> totals(static_cast<std::size_t>(along == 1 ? rows : columns));
  for (std::size_t i = 0; i < host.size(); ++i) totals[row_of(i)] += std::exp(double{host[i]});
  const Floats got = elements.to_vector();
  double worst = 0;
  for (std::size_t i = 0; i < host.size(); ++i) {
    const double error = std::abs(got[i] * totals[row_of(i)] / std::exp(double{host[i]}) - 1);
    worst = error <= worst ? worst : error;
  }
  CHECK(worst < 1e-5);
}

TEST_CASE("the manual's reductions") {
  const Queue queue;
  const Array<float> elements(queue, {1, 2, 3, 5, 5, 5});
  Array<float> results(queue, 6), per_row(queue, 2);
  const auto x = view(elements, {2, 3});
  auto y = view(results, {2, 3});

  per_row = mean(x, axis(1));                // 2 5
  auto e = exp(x - max(x, axis(1).keep()));  // keep() leaves an extent of 1, which stretches
  y = e / sum(e, axis(1).keep());            // a softmax, in one kernel

  CHECK(per_row.to_vector() == Floats{2, 5});
  CHECK(are_close(results.to_vector(), {0.0900306F, 0.244728F, 0.665241F, 1 / 3.0F, 1 / 3.0F, 1 / 3.0F}));
  CHECK(kernels_in(explain(assign(y, e / sum(e, axis(1).keep())))) == 1);
  CHECK(mean(elements) == 3.5F);
}

TEST_CASE("the mean of 64-bit integers is right though their total passes 64 bits") {
  const Queue queue;
  const Array<std::int64_t> times(queue, 8, std::int64_t{1} << 62);
  if (!queue.target().fp64) {
    CHECK_THROWS_WITH((void)mean(times), Contains("uses double"));
    return;
  }
  CHECK(mean(times) == 0x1p62);
  CHECK(mean(times, axis(0, {8, 1})).to_vector() == std::vector{0x1p62});
}

TEST_CASE("a softmax is right in place, for rows of any length on either axis") {
  const Queue queue;
  for (const int along : {0, 1}) {
    check_softmax(queue, 37, 3, along);
    check_softmax(queue, 5, sized(1000, 75), along);
  }
}

TEST_CASE("each column is summed and stored once, though a CPU's runs of them overlap") {
  const Queue queue;
  constexpr int planes = 2, rows = 5, columns = 37;
  Array<int> elements = counting(queue, planes * rows * columns), sums(queue, planes * columns, -1);
  const auto x = view(elements, {planes, rows, columns});
  const auto wanted = [](int times) {
    return tabulate(planes * columns,
                    [=](int i) { return times * rows * ((i / columns * rows + 2) * columns + i % columns); });
  };
  view(sums, {planes, columns}) = cast<int>(sum(x, axis(1)));
  CHECK(sums.to_vector() == wanted(1));
  view(sums, {planes, columns}) = view(sums, {planes, columns}) + cast<int>(sum(x, axis(1)));
  CHECK(sums.to_vector() == wanted(2));
}

TEST_CASE("a log-sum-exp is one kernel, with one maximum") {
  const Queue queue;
  const Array<float> elements(queue, {0, 0, 0, 0, 100, 100, 100, 100});
  const auto x = view(elements, {2, 4});
  Array<float> y(queue, 2);
  const auto statement = assign(y, max(x, axis(1)) + log(sum(exp(x - max(x, axis(1).keep())), axis(1))));
  CHECK(explain(statement).find("keeps them in registers") != std::string::npos);
  fuse(statement);
  CHECK(are_close(y.to_vector(), {std::log(4.0F), 100 + std::log(4.0F)}));
  // These reduce other elements of the same array, or by another operator.
  y = max(x.slice<1>(0, 2), axis(1)) - max(view(elements.slice(2, 6), {2, 2}), axis(1)) +
      sum(x.slice<1>(0, 2), axis(1));
  CHECK(y.to_vector() == Floats{0, 200});
}

TEST_CASE("large: rows that are few and long are cut into parts, or shared by groups") {
  const Queue queue;
  check_softmax(queue, 2, 200'003, 1);
  check_softmax(queue, 100'003, 3, 0);
  const Array<float> tenths(queue, 3'000'000, 0.1F);
  for (const float total : sum(tenths, axis(1, {2, 1'500'000})).to_vector())
    CHECK(total == doctest::Approx(1'500'000 * double{0.1F}).epsilon(4e-6));
  const Array<int> peaks(queue, tabulate(150'000, [](int i) { return i % 70'001; }));
  CHECK(argmax(peaks, axis(0, {50'000, 3})).to_vector() == std::vector<std::size_t>{46'667, 23'333, 46'666});
}

TEST_CASE("fused statements share the reductions of their rows") {
  const Queue queue;
  const Array<int> elements = counting(queue, 4 * 20);
  Array<int> centred(queue, 4 * 20), both(queue, 8);
  const auto x = view(elements, {4, 20});
  const auto least = min(x, axis(1).keep());
  const std::vector statements{assign(view(both, {4, 2}).slice<1>(1, 2), least),
                               assign(view(centred, {4, 20}), x - least)};
  CHECK(kernels_in(explain(statements)) == 1);
  fuse(statements);
  CHECK(both.to_vector() == Ints{0, 0, 0, 20, 0, 40, 0, 60});
  CHECK(centred.to_vector() == tabulate(80, [](int i) { return i % 20; }));

  Array<int> greatest(queue, 20);
  DeviceScalar<int> total(queue);
  CHECK(explain(statements[0], assign(greatest, max(x, axis(0))))
            .find("split: the statements run one by one") == 0);
  fuse(assign(greatest, max(x, axis(0))), assign_sum(total, greatest - min(x, axis(0))));
  CHECK(total.get() == 20 * 60);
}

TEST_CASE("a reduction may read its own target") {
  const Queue queue;
  Array<int> elements = counting(queue, 9);
  auto m = view(elements, {3, 3});
  m.at<0>(0) = max(m, axis(1));
  CHECK(elements.to_vector() == Ints{2, 5, 8, 3, 4, 5, 6, 7, 8});
  m = m - min(m, axis(0).keep()).transposed();
  CHECK(elements.to_vector() == Ints{0, 3, 6, -1, 0, 1, 1, 2, 3});
}

TEST_CASE("extremes show a NaN, and their indices are the first") {
  const Queue queue;
  const Array<float> elements(queue, {1, 7, 7, 0, 2, NAN, 9, NAN});
  const auto x = view(elements, {2, 2, 2});
  CHECK(argmax(elements, axis(1, {2, 4})).to_vector() == std::vector<std::size_t>{1, 1});
  CHECK(argmin(x.slice<0>(0, 1), axes({0, 1, 2})).to_vector() == std::vector<std::size_t>{3});
  const Floats greatest = max(x, axes({0, 1})).to_vector();
  CHECK((greatest[0] == 9 && std::isnan(greatest[1])));
  DeviceScalar<int> place(queue);
  argmax(elements.slice(0, 5), place);
  CHECK(place.get() == 1);
}

TEST_CASE("an operator that does not commute sees the elements in order") {
  const Queue queue;
  const int length = sized(5000, 40);
  const Array<int> x = counting(queue, 2 * length, 1);
  const auto last_odd = [](auto a, auto b) { return select((b & 1) != 0, b, a); };
  CHECK(reduce(x, -1, last_odd, axis(1, {2, length})).to_vector() == Ints{length - 1, 2 * length - 1});
  CHECK(reduce(x, -1, last_odd, axis(0, {length, 2})).to_vector() == Ints{2 * length - 1, -1});
}

TEST_CASE("sums are wide, and take complex numbers") {
  const Queue queue;
  const Array<half> ones(queue, 2 * 2100, half(1.0F));
  CHECK(sum(ones, axis(1, {2, 2100})).to_vector() == Floats{2100, 2100});
  const Array<int> large(queue, 4, 2'000'000'000);
  CHECK(sum(large, axis(0)).to_vector() == std::vector<std::int64_t>{8'000'000'000});
  using Complex = std::complex<float>;
  const Array<Complex> z(queue, {{1, 2}, {3, 4}, {5, 6}, {7, 0}});
  CHECK(mean(z, axis(0, {2, 2})).to_vector() == std::vector<Complex>{{3, 4}, {5, 2}});
}

TEST_CASE("distances and kernel sums keep no array of pairs") {
  const Queue queue;
  const int n = sized(45, 9), m = sized(70, 11);
  for (const int depth : {3, 9}) {
    const auto at = [](int i) { return i * 7 % 11; };
    const Array<int> a(queue, tabulate(n * depth, at)),
        b(queue, tabulate(m * depth, [&](int i) { return at(i * i); }));
    const auto difference = view(a, {n, 1, depth}) - view(b, {1, m, depth});
    const auto squares = sum(difference * difference, axis(2));
    const auto wanted = [&](int i, int j) {
      std::int64_t total = 0;
      for (int k = 0; k < depth; ++k)
        total += (at(i * depth + k) - at((j * depth + k) * (j * depth + k))) *
                 std::int64_t{at(i * depth + k) - at((j * depth + k) * (j * depth + k))};
      return total;
    };
    CHECK(squares.to_vector() == tabulate(n * m, [&](int i) { return wanted(i / m, i % m); }));
    Array<std::int64_t> sums(queue, n);
    const Assignment weighted = assign(sums, sum(squares % 5, axis(1)));
    if (depth == 3) CHECK(kernels_in(explain(weighted)) == 1);
    fuse(weighted);
    const auto totals = tabulate(n, [&](int i) {
      std::int64_t total = 0;
      for (int j = 0; j < m; ++j) total += wanted(i, j) % 5;
      return total;
    });
    CHECK(sums.to_vector() == totals);
    CHECK(sum(squares % 5) == std::accumulate(totals.begin(), totals.end(), std::int64_t{0}));
  }
}

TEST_CASE("large: an operand that pairs read across its rows is transposed first") {
  const Queue queue;
  constexpr int n = 700, depth = 10;
  const Array<int> a = counting(queue, n * depth);
  Array<int> out(queue, n * n);
  const Assignment gaps =
      assign(view(out, {n, n}), max(view(a, {n, 1, depth}) - view(a, {1, n, depth}), axis(2)));
  CHECK(explain(gaps).find("is transposed first") != std::string::npos);
  fuse(gaps);
  CHECK((out.to_vector() == tabulate(n * n, [](int i) { return (i / n - i % n) * depth; })));
}

TEST_CASE("an empty axis gives the neutral result, or is refused") {
  const Queue queue;
  const Array<int> none(queue, 0);
  const auto x = view(none, {2, 0});
  CHECK(sum(x, axis(1)).to_vector() == std::vector<std::int64_t>{0, 0});
  CHECK(reduce(x, 7, Maximum(), axis(1).keep()).to_vector() == Ints{7, 7});
  CHECK(max(x, axis(0)).to_vector().empty());
  CHECK_THROWS_WITH_AS((void)max(x, axis(1)), Contains("max"), UsageError);
  CHECK_THROWS_WITH_AS((void)mean(x, axis(1)), Contains("mean"), UsageError);
}

TEST_CASE("bad axes and shapes are refused, with both sides named") {
  const Queue queue;
  Array<int> elements = counting(queue, 6), one(queue, 1), two(queue, 2);
  const auto x = view(elements, {2, 3});
  CHECK_THROWS_WITH_AS((void)sum(x, axis(2)), Contains("no axis 2 in a shape of 2 x 3"), UsageError);
  CHECK_THROWS_WITH_AS((void)sum(elements, axis(0, {4, 2})), Contains("4 x 2 does not fit an input of 6"),
                       UsageError);
  CHECK_THROWS_WITH_AS((void)axes({1, 1}), Contains("each once"), UsageError);
  CHECK_THROWS_WITH_AS((void)(x - max(x, axis(1))), Contains("2 x 3 elements and of 2 elements"), UsageError);
  CHECK_THROWS_WITH_AS((void)(elements + one), Contains("6 elements and of 1 elements"), UsageError);
  CHECK_THROWS_WITH_AS(two = max(x, axis(0)), Contains("3 elements to 2 elements"), UsageError);
  CHECK_THROWS_WITH_AS(two = max(x, axis(1).keep()),
                       Contains("2 x 1 elements to 2 elements; the shapes must be equal, so drop keep()"),
                       UsageError);
  CHECK_THROWS_WITH_AS(sum(elements, one, axes({0, 2}, {2, 1, 3})), Contains("are not neighbours"),
                       UsageError);
}

}  // namespace
