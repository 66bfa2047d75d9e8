#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "lang/probe.hpp"
#include "support/run.hpp"

namespace kiln::test {

// The integers beside a tie, which a `double` would round onto it.
static_assert(bfloat16((std::int64_t{257} << 45) + 1) == 258 * 0x1p45F);
static_assert(bfloat16((std::int64_t{-257} << 45) - 1) == -258 * 0x1p45F);
static_assert(bfloat16((std::uint64_t{259} << 55U) - 1) == 258 * 0x1p55F);

TEST_CASE("a bfloat16 on the host is the nearest, and the even one at a tie") {
  const auto value = [](unsigned bits) {
    return double{std::bit_cast<bfloat16>(static_cast<std::uint16_t>(bits))};
  };
  const auto rounded = [](double x) -> unsigned { return std::bit_cast<std::uint16_t>(bfloat16(x)); };
  int wrong = 0;
  for (unsigned bits = 0; bits < 0x7f80; ++bits) {
    const double middle = (value(bits) + (bits == 0x7f7f ? 0x1p128 : value(bits + 1))) / 2;
    const bool is_right = rounded(-value(bits)) == (bits | 0x8000U) && rounded(middle) == bits + bits % 2 &&
                          rounded(std::nextafter(middle, 0)) == bits &&
                          rounded(std::nextafter(middle, INFINITY)) == bits + 1;
    wrong += is_right ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(rounded(1e300) == 0x7f80);
  CHECK(rounded(1e-300) == 0);
  CHECK(std::isnan(value(rounded(NAN))));
}

TEST_CASE("bfloat16 converts and computes on the device as on the host") {
  on_device(
      [](Builder& k, Probe& p) {
        for (const float x : {0x1.01p0F, 0x1.03p0F, -0x1.010002p100F, -0.0F, 0x1.ffp127F, -INFINITY})
          p.equal(cast<bfloat16>(p.input(x)), bfloat16(x));
        p.equal(isnan(cast<bfloat16>(p.input(std::bit_cast<float>(0x7f80'0001U)))), true);
        p.equal(isnan(cast<bfloat16>(p.input(std::bit_cast<float>(0xffff'ffffU)))), true);
        // Rounding these to float first would make ties of them.
        for (const int x :
             {0x101'0001, -0x205'ffff, std::numeric_limits<int>::max(), std::numeric_limits<int>::min()})
          p.equal(cast<bfloat16>(p.input(x)), bfloat16(x));
        p.equal(cast<bfloat16>(p.input(Vec<std::uint64_t, 2>(0x101'0001, ~std::uint64_t{0}))),
                Vec<bfloat16, 2>(0x102'0000, 0x1p64));
        for (const std::int64_t x : {0x101'0001LL, 0x101'0002LL, 0x102'fffeLL, -0x20'2000'0000'0001LL})
          p.equal(cast<bfloat16>(p.input(x)), bfloat16(x));
        p.equal(cast<bfloat16>(p.input(short{-259})), bfloat16(-260));

        const auto x = p.input(bfloat16(1 + 0x1p-7)), big = p.input(bfloat16(0x1p100));
        p.equal(cast<float>(x * x), 1 + 0x1p-6F);
        p.equal(cast<float>(x * (1 + 0x1p-10F)), (1 + 0x1p-7F) * (1 + 0x1p-10F));
        p.equal(sqrt(big), bfloat16(0x1p50));
        p.equal(cast<int>(-x * bfloat16(100)), -101);
        p.equal(cast<half>(x), half(1 + 0x1p-7));
        p.equal(cast<bfloat16>(p.input(half(1 + 0x1p-10))), bfloat16(1));
        p.equal(x + p.input(half(0x1p-10)), 1 + 0x1p-7F + 0x1p-10F);
        p.equal(x < big, true);
        Val<bfloat16> whole;
        p.equal(fract(p.input(bfloat16(-0.001)), &whole), bfloat16(1 - 0x1p-8));
        Val<Vec<half, 2>> wholes;
        p.equal(fract(p.input(Vec<half, 2>(-1e-4, 1.5)), &wholes), Vec<half, 2>(1 - 0x1p-11, 0.5));
        auto sum = k.var<bfloat16>(256);
        for (auto i : k.range(p.input(2))) sum += cast<bfloat16>(i);
        p.equal(sum, bfloat16(256));
        const auto vector = p.input(Vec<bfloat16, 3>(1, -2, 3));
        p.equal(select(vector < 0, -vector, vector * x), Vec<bfloat16, 3>(1 + 0x1p-7, 2, 3 + 0x1p-5));
        p.equal(k.constants(std::array{bfloat16(3), bfloat16(1e30)})[p.input(1)], bfloat16(1e30));
      },
      {.uses_half = true});
  on_device(
      [](Builder& /*k*/, Probe& p) {
        for (const double x : {1 + 0x1p-8 + 0x1p-40, -(1 + 0x3p-8 - 0x1p-40), 1e300, -1e-300})
          p.equal(cast<bfloat16>(p.input(x)), bfloat16(x));
        p.equal(cast<double>(p.input(bfloat16(0x1p100))), 0x1p100);
      },
      {.uses_double = true});
}

TEST_CASE("a bfloat16 argument is rounded, and refused if it would vanish") {
  constexpr auto scale =
      kernel("scale", [](Builder&, Global<bfloat16> x, Val<bfloat16> factor) { x[0] *= factor; });
  const Queue queue;
  Array<bfloat16> x(queue, {bfloat16(2)});
  queue.launch(scale, grid(1), x, 1e30);
  CHECK(x.to_vector()[0] == 2 * bfloat16(1e30));
  CHECK_THROWS_WITH_AS(queue.launch(scale, grid(1), x, 1e-42), doctest::Contains("bfloat16"), UsageError);
}

}  // namespace kiln::test
