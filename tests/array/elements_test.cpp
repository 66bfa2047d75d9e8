// What expressions compute for each element.
#include <complex>
#include <cstdint>

#include <numbers>

#include "array/support.hpp"

namespace {

struct Ball {
  kiln::Vec<float, 2> where;
  int bounces;
};

enum class Colour : std::uint8_t { red, green };

}  // namespace

KILN_STRUCT(Ball, where, bounces);

namespace {

using namespace kiln;
using namespace kiln::test;

TEST_CASE("a statement is right at awkward lengths and offsets") {
  const Queue queue;
  for (const int n : {0, 1, 3, 255, 1024, 1025, 4099}) {
    for (const int skip : {0, 1}) {
      CAPTURE(n);
      const Floats host = tabulate(n + 2, [](int i) { return 0.01F * static_cast<float>(i); });
      const Array<float> xs(queue, host), ys(queue, host);
      Array<float> zs(queue, n + 2, -1.0F);
      const auto x = xs.slice(skip, n + skip);
      const auto y = ys.slice(0, n);
      auto z = zs.slice(skip, n + skip);
      z = 2.0f * x + sin(y);
      CHECK(are_close(zs.to_vector(), tabulate(n + 2, [&](int i) {
                        return i < skip || i >= n + skip ? -1 : 2 * host[i] + std::sin(host[i - skip]);
                      })));
    }
  }
}

TEST_CASE("operators and conversions are those of a kernel's body") {
  const Queue queue;
  const Array<int> a(queue, {7, -3, 0, 12}), b(queue, {2, 0, 5, -4});
  const Array<float> x(queue, {0.5F, -1.5F, 2, 8});
  Array<std::uint8_t> bytes(queue, {250, 1, 129, 4});
  static_assert(std::same_as<decltype(x * 0.5), Expression<float>>);
  static_assert(std::same_as<decltype(a * 0.5), Expression<double>>);
  static_assert(std::same_as<decltype(bytes + bytes), Expression<int>>);
  static_assert(std::same_as<decltype(rotate(bytes, 1)), Expression<std::uint8_t>>);
  static_assert(std::same_as<decltype(x * boost::hana::int_c<2>), Expression<float>>);

  CHECK((select(b != 0, a / b, -a % 2) + ((a & 6) << 1) - min(a, b)).to_vector() == Ints{13, 12, 0, 9});
  CHECK(((a > 0 && x < 1) || !(b != 5)).to_vector() == std::vector{true, false, true, false});
  CHECK(
      are_close((clamp(x, -1, 4.0) * 0.5 + pown(x, 2) + cast<float>(a)).to_vector(), {7.5F, -1.25F, 5, 78}));
  bytes += 10;
  CHECK(rotate(bytes, 1).to_vector() == std::vector<std::uint8_t>{8, 22, 23, 28});
  CHECK_THROWS_WITH_AS(static_cast<void>(add_sat(bytes, 300)), doctest::Contains("300"), UsageError);

  Array<std::int64_t> wide(queue, 4);
  wide = a * b;
  wide -= a;
  CHECK(wide.to_vector() == std::vector<std::int64_t>{7, 3, 0, -60});
}

TEST_CASE("complex numbers have their arithmetic") {
  using Z = std::complex<float>;
  const Queue queue;
  const std::vector<Z> host{{1, 2}, {-0.5F, 0.25F}};
  const Array<Z> z(queue, host);
  Array<Z> w(queue, 2);
  w = exp(z) * conj(z) / (z + std::complex<double>(0, 1)) - 0.5 * abs(z);
  const auto wanted = [&](int i) {
    return std::exp(host[i]) * std::conj(host[i]) / (host[i] + Z(0, 1)) - 0.5F * std::abs(host[i]);
  };
  CHECK(are_close(real(w).to_vector(), {wanted(0).real(), wanted(1).real()}));
  CHECK(are_close(imag(w).to_vector(), {wanted(0).imag(), wanted(1).imag()}));
  w = norm(z);
  CHECK(w[0] == Z(5, 0));
}

TEST_CASE("map takes structs, enums, vectors and control flow") {
  const Queue queue;
  Array<Ball> balls(queue, {Ball{{1, -2}, 0}, Ball{{3, 4}, 5}, Ball{{0, -1}, 9}});
  const Array<Colour> colours(queue, {Colour::green, Colour::green, Colour::red});
  const auto bounce = [](Builder& k, auto ball, auto floor) {
    k.if_(ball.where.y() < floor, [&] {
      ball.where.y() = 2 * floor - ball.where.y();
      ++ball.bounces;
    });
    return ball;
  };
  balls = select(colours == Colour::green, map(bounce, balls, 0.0F), Ball{{7, 7}, -1});
  CHECK(map([](const auto& ball) { return ball.bounces; }, balls).to_vector() == Ints{1, 5, -1});
  const auto places = map([](const auto& ball) { return ball.where; }, balls);
  CHECK(are_close(length(select(places > 3, places * 2, 0)).to_vector(), {0, 8, std::hypot(14.0F, 14.0F)}));
}

TEST_CASE("Philox gives its published test vectors") {
  using Words = Vec<std::uint32_t, 4>;
  using Key = Vec<std::uint32_t, 2>;
  const Queue queue;
  const Array<Words> counters(queue, {Words{0, 0, 0, 0}, Words{~0U, ~0U, ~0U, ~0U},
                                      Words{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}});
  const Array<Key> keys(queue, {Key{0, 0}, Key{~0U, ~0U}, Key{0xa4093822, 0x299f31d0}});
  const std::vector wanted{Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                           Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                           Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
  CHECK(map([](auto counter, auto key) { return philox(counter, key); }, counters, keys).to_vector() ==
        wanted);
  CHECK(random_bits(indices(queue, 1), 0).to_vector()[0] == wanted[0]);
}

TEST_CASE("random numbers have their distribution, and depend on the counter and the seed alone") {
  constexpr int n = 2000;
  const Queue queue;
  const auto moment = [](const Floats& values, int power) {
    double total = 0;
    for (const float value : values) total += std::pow(value, power);
    return total / n;
  };
  const Floats uniform = random_uniform(indices(queue, n), 1).to_vector();
  const Floats normal = random_normal(indices(queue, n), 1).to_vector();
  // Each bound is about four standard errors.
  CHECK(std::fabs(moment(uniform, 1) - 0.5) < 0.026);
  CHECK(std::fabs(moment(uniform, 2) - 1.0 / 3) < 0.027);
  CHECK(std::fabs(moment(normal, 1)) < 0.09);
  CHECK(std::fabs(moment(normal, 2) - 1) < 0.13);
  const auto words = random_bits(indices(queue, n), 1).to_vector();
  double worst = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const double u = (words[i][0] >> 8U) * 0x1p-24, v = (words[i][2] >> 8U) * 0x1p-24;
    const double exact = std::sqrt(-2 * std::log(1 - u)) * std::cos(2 * std::numbers::pi * v);
    worst = std::max(worst, std::fabs(normal[i] / exact - 1));
  }
  CHECK(worst < 6e-7);
  CHECK(random_uniform(indices(queue, 1) + 77, 1).to_vector()[0] == uniform[77]);
  CHECK(random_uniform(indices(queue, 1) + 77, (1ULL << 32) + 1).to_vector()[0] != uniform[77]);
}

}  // namespace
