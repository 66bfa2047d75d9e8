// Equal terms are all rounded alike, so a long chain of additions drifts soonest on them.
#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/array/fuse.hpp>

#include "algo/forms.hpp"
#include "support/drivers.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

namespace kiln::test {
namespace {

constexpr float tenth = 0.1F;

/// How many epsilons `sum` is from the sum of `count` times `term`.
double drift(float sum, std::size_t count, float term = tenth) {
  return std::abs(sum / (double{term} * static_cast<double>(count)) - 1) /
         std::numeric_limits<float>::epsilon();
}

/// Far below the manual's bound, which is for the worst terms.
constexpr double little = 32;

std::size_t long_length() { return default_device().target().ptx != 0 ? 100'000'032 : 4'000'032; }

TEST_CASE("long inputs of equal values are summed without drift") {
  for (const Queue& queue : queues_of_each_form()) {
    const std::size_t n = long_length();
    const Array<float> x(queue, n, tenth);
    CHECK(drift(sum(x), n) < little);
    CHECK(drift(sum(x.slice(0, 1023)), 1023) < little);
    CHECK(drift(dot(x, x), n, tenth * tenth) < little);
    CHECK(drift(reduce(x, 0.0F, [](auto a, auto b) { return a + b; }), n) < little);
    for (const std::size_t width : {2, 16}) {
      Array<float> out(queue, width);
      sum(x, out, axis(0, {n / width, width}));
      CHECK(drift(out[1], n / width) < little);
      sum(x, out, axis(1, {width, n / width}));
      CHECK(drift(out[1], n / width) < little);
    }
  }
}

TEST_CASE("long inputs of equal values are scanned without drift") {
  for (const Queue& queue : queues_of_each_form()) {
    Array<float> x(queue, long_length(), tenth);
    exclusive_scan(x, x, tenth);
    double worst = 0;
    std::size_t count = 0;
    for (const float sum : x.to_vector()) worst = std::max(worst, drift(sum, ++count));
    CHECK(worst < little);
  }
}

TEST_CASE("long inputs of complex numbers, and fused sums, do not drift") {
  const Queue queue;
  const std::size_t n = long_length();
  Array<std::complex<float>> z(queue, n, {tenth, -tenth});
  CHECK(drift(-sum(z).imag(), n) < little);
  inclusive_scan(z, z);
  CHECK(drift(std::complex<float>(z[n - 1]).real(), n) < little);

  Array<float> x(queue, n, tenth), total(queue, 1), greatest(queue, 1);
  x.set(5, 0.125F);
  fuse(assign_max(greatest, x), assign_sum(total, x));
  CHECK(greatest[0] == 0.125F);
  CHECK(drift(total[0], n) < little);
  CHECK_THROWS_WITH_AS(fuse(assign_min(total, x.slice(0, 0))),
                       doctest::Contains("assign_min was given no elements"), UsageError);
}

TEST_CASE("half is summed in float, and rounded once") {
  const Queue queue;
  const Array<half> x(queue, {half(40000), half(40000), half(1), half(-40000), half(-40000), half(2)});
  Array<half> one(queue, 1), all(queue, 6);
  const auto result = [&] { return static_cast<float>(one[0]); };
  sum(x, one);
  CHECK(result() == 3);
  sum(x.slice(0, 5), one, axis(0));
  CHECK(result() == 1);
  fuse(assign_sum(one, x));
  CHECK(result() == 3);
  dot(x.slice(0, 2), x.slice(2, 4), one);
  CHECK(result() == -std::numeric_limits<float>::infinity());
  dot(x.slice(0, 2), Array<half>(queue, {half(2), half(-2)}), one);
  CHECK(result() == 0);
  CHECK(static_cast<float>(reduce(x, half(4), Plus())) == 7);
  exclusive_scan(x, all, half(8));
  CHECK(static_cast<float>(all[5]) == 9);
}

TEST_CASE("integers are summed in 64 bits") {
  const Queue queue;
  const Array<int> x(queue, 3, -2'000'000'000);
  const Array<unsigned> y(queue, 3, 4'000'000'000U);
  CHECK(sum(x) == -6'000'000'000);
  CHECK(sum(y) == 12'000'000'000U);
  CHECK(dot(x.slice(0, 2), x.slice(0, 2)) == 8'000'000'000'000'000'000);
  CHECK(dot(x.slice(0, 1), y.slice(0, 1)) == -8'000'000'000'000'000'000);
  using Pixel = Vec<std::uint8_t, 2>;
  CHECK(sum(Array<Pixel>(queue, 3, Pixel(200, 1))) == Vec<std::uint64_t, 2>(600, 3));
}

TEST_CASE("a sum that its output cannot hold is an error at the next wait") {
  const Queue queue;
  const Array<int> x(queue, {2'000'000'000, 2'000'000'000, -2'000'000'000});
  const auto two = x.slice(0, 2);
  Array<int> out(queue, 1);
  sum(x, out);
  CHECK(out[0] == 2'000'000'000);
  const auto check_refused = [&] {
    CHECK_THROWS_WITH_AS(queue.finish(), doctest::Contains("give it integers of 64 bits"), KernelError);
  };
  sum(two, out);
  check_refused();
  sum(two, out, axis(0));
  check_refused();
  dot(two, two, out);
  check_refused();
  fuse(assign_sum(out, two));
  check_refused();
  Array<unsigned> word(queue, 1);
  reduce(Array<unsigned>(queue, 2, 0x8000'0001U), word, 0, Plus());
  CHECK(word[0] == 2);
}

}  // namespace
}  // namespace kiln::test
