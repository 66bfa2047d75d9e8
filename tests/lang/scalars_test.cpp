#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <limits>

#include "probe.hpp"

namespace kiln::test {
namespace {

template <class T>
void check_arithmetic(Probe& p, T a, T b) {
  const auto x = p.input(a);
  const auto y = p.input(b);
  p.equal(x + y, a + b);
  p.equal(x - y, a - b);
  p.equal(x * y, a * b);
  p.near(x / y, a / b, std::integral<T> ? 0 : 1e-6);
  p.equal(-x, -a);
  p.equal(+x, +a);
  p.equal(!x, !a);
  p.equal(x < y, a < b);
  p.equal(x <= y, a <= b);
  p.equal(x > y, a > b);
  p.equal(x >= y, a >= b);
  p.equal(x == y, a == b);
  p.equal(x != y, a != b);
}

template <class T>
void check_integer(Probe& p, T a, T b) {
  check_arithmetic(p, a, b);
  auto x = p.input(a);
  const auto y = p.input(b);
  p.equal(x % y, a % b);
  p.equal(x & y, a & b);
  p.equal(x | y, a | b);
  p.equal(x ^ y, a ^ b);
  p.equal(x << y, a << b);
  p.equal(x >> y, a >> b);
  p.equal(~x, ~a);
  p.equal(x *= y, a *= b);
}

template <class T>
void check_constants(Probe& p) {
  using Limits = std::numeric_limits<T>;
  for (const T value : {Limits::lowest(), Limits::min(), Limits::max(), T{0}, T{1}}) {
    p.equal(Val<T>(value), value);
  }
  if constexpr (std::floating_point<T>) {
    for (const T value :
         {std::nextafter(T{1}, T{2}), T{1} / 3, -T{0}, T{1} / 10, T{1234567}, Limits::denorm_min(),
          Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), -Limits::quiet_NaN()}) {
      p.equal(Val<T>(value), value);
    }
  }
}

template <class T>
Val<T> long_sum(const Val<T>& term, int count) {
  return count == 1 ? term : long_sum(term, count - 1) + term;
}

}  // namespace

TEST_CASE("every operator gives the type and the value that C++ gives") {
  on_device([](Builder&, Probe& p) {
    check_integer<std::int8_t>(p, -100, 7);
    check_integer<std::uint8_t>(p, 200, 7);
    check_integer<std::int16_t>(p, -30000, 7);
    check_integer<std::uint16_t>(p, 60000, 7);
    check_integer<std::int32_t>(p, -1000001, 7);
    check_integer<std::uint32_t>(p, 4000000000, 7);
    check_integer<std::int64_t>(p, -50000000000, 7);
    check_integer<std::uint64_t>(p, 0xf000000000000001, 7);
    check_arithmetic(p, 1.5f, -0.25f);
    p.equal(p.input('a') + p.input(1LL), 'a' + 1LL);

    auto x = p.input(100);
    p.equal(x += 5, 105);
    p.equal(x -= 6, 99);
    p.equal(x /= 2, 49);
    p.equal(x %= 20, 9);
    p.equal(x <<= 3, 72);
    p.equal(x >>= 1, 36);
    p.equal(x |= 3, 39);
    p.equal(x &= 13, 5);
    p.equal(x ^= 6, 3);

    const auto yes = p.input(true);
    const auto no = p.input(false);
    p.equal(yes + yes, 2);
    p.equal(-yes, -1);
    p.equal(yes ^ no, 1);
    p.equal(yes && no, false);
    p.equal(no || yes, true);
    p.equal((!no) == yes, true);
    p.equal(p.input(2) && p.input(0.5f), true);
    auto flag = no;
    p.equal(flag |= yes, true);
    p.equal(flag &= no, false);
  });
}

TEST_CASE("conversions are those of C++, with the stated exceptions") {
  on_device([](Builder&, Probe& p) {
    p.equal(p.input(-1) < p.input(1U), false);
    p.equal(p.input(-1) + p.input(0U), 0xffffffffU);
    p.equal(p.input(std::int64_t{-1}) < p.input(1U), true);
    p.equal(p.input(1U << 31) * std::uint64_t{2}, std::uint64_t{1} << 32);
    p.equal(p.input(3) * 0.5f, 1.5f);
    p.equal(p.input(3) * p.input(0.5f), 1.5f);
    p.equal(select(p.input(true), 1, 2.5f), 1.0f);
    const Val<std::int64_t> widened = p.input(-5);
    p.equal(widened, std::int64_t{-5});
    p.equal(widened < std::int64_t{3}, true);
    p.equal(std::int64_t{-4} <= widened, false);
    p.equal(widened >= std::int64_t{1} << 31, false);
    p.equal(std::int64_t{1} << 31 > widened, true);

    // A host floating number is rounded to a traced floating operand's type.
    p.equal(p.input(3.0f) * 0.1, 3.0f * 0.1f);
    p.equal(p.input(0.1f) == 0.1, true);
    p.equal(fmax(p.input(0.0f), 0.1), 0.1f);

    p.equal(cast<int>(p.input(-2.75f)), -2);
    p.equal(cast<std::uint8_t>(p.input(300)), std::uint8_t{44});
    p.equal(cast<float>(p.input(16777217)), 16777216.0f);
    p.equal(cast<bool>(p.input(256)), true);
    p.equal(cast<bool>(p.input(0.25f)), true);
    p.equal(cast<float>(p.input(true)), 1.0f);
    p.equal(Val<int>(p.input(7.5f)), 7);
    p.equal(saturate_cast<std::uint8_t>(p.input(300)), std::uint8_t{255});
    p.equal(saturate_cast<std::int8_t>(p.input(-1e9f)), std::int8_t{-128});
    p.equal(bit_cast<std::uint32_t>(p.input(1.0f)), 0x3f800000U);

    p.equal(abs(p.input(-3)) - 4 < 0, true);
    p.equal(abs(p.input(std::int8_t{-3})), std::int8_t{3});
    p.equal(abs(p.input(3U)), 3U);
    p.equal(abs(p.input(-0.5f)), 0.5f);

    // Shift counts wrap, whether Kiln or the device computes them.
    p.equal(p.input(1) << p.input(33), 2);
    p.equal(p.input(1) << 33, 2);
    p.equal(Val<int>(1) << 33, 2);
    p.equal(p.input(-8) >> p.input(-31), -4);
    p.equal(p.input(std::uint64_t{1}) << p.input(65), std::uint64_t{2});
    p.equal(p.input(std::uint8_t{1}) << p.input(9), 512);

    const auto small = p.input(std::uint8_t{3});
    const auto large = p.input(std::uint8_t{200});
    p.equal(max(small, select(small < large, large, small)), std::uint8_t{200});
    p.equal(clz(select(small < large, small, large)), std::uint8_t{6});
  });
}

TEST_CASE("host values are baked in bit for bit") {
  on_device([](Builder&, Probe& p) {
    check_constants<bool>(p);
    check_constants<std::int8_t>(p);
    check_constants<std::uint8_t>(p);
    check_constants<std::int16_t>(p);
    check_constants<std::uint16_t>(p);
    check_constants<std::int32_t>(p);
    check_constants<std::uint32_t>(p);
    check_constants<std::int64_t>(p);
    check_constants<std::uint64_t>(p);
    check_constants<float>(p);
    // A float of each exponent, with a fraction that needs all its digits.
    for (std::uint32_t exponent = 1; exponent < 255; ++exponent) {
      const auto value = std::bit_cast<float>(exponent << 23 | (exponent * 2654435761U >> 9));
      p.equal(Val<float>(value), value);
    }
  });
}

TEST_CASE("grouping is kept, and strict mode rounds every operation") {
  on_device(
      [](Builder&, Probe& p) {
        const auto a = p.input(10);
        const auto b = p.input(4);
        const auto c = p.input(3);
        p.equal(a - (b - c), 9);
        p.equal(a * (b / c), 10);
        p.equal(-(-a), 10);
        p.equal(a - -b - -1, 15);
        p.equal((a & b) == 0, true);
        p.equal((a + b) << (c & 1), 28);
        p.equal(select(select(a > b, b<c, b> c), a, b) * c, 12);
        p.equal(long_sum(c, 300), 900);
        p.equal(long_sum(p.input(0.5f), 300), 150.0f);

        const auto one = p.input(1.0f);
        p.equal((one + 1e8f) - 1e8f, 0.0f);
        p.equal(one + (p.input(1e8f) - 1e8f), 1.0f);
        const auto x = p.input(1 + 0x1p-13f);
        p.equal(x * x - (1 + 0x1p-12f), 0.0f);
        p.equal(fma(x, x, -(1 + 0x1p-12f)), 0x1p-26f);
      },
      {.math = Math::strict});
}

TEST_CASE("signed zeros and NaNs survive arithmetic that looks trivial") {
  on_device(
      [](Builder&, Probe& p) {
        p.equal(p.input(-0.0f) + 0.0f, 0.0f);
        p.equal(isnan(p.input(std::numeric_limits<float>::infinity()) * 0.0f), true);
        p.equal(saturate_cast<int>(p.input(std::nanf(""))), 0);
      },
      {.math = Math::strict});
}

TEST_CASE("half rounds after each operation, with or without native support") {
  on_device(
      [](Builder& k, Probe& p) {
        const auto big = p.input(half(2048));
        const auto one = p.input(half(1));
        p.equal(big + one + one, half(2048));
        p.equal(big + (one + one), half(2050));
        p.equal(big * 0.5 - 1, half(1023));
        p.equal(big + p.input(1.0f), 2049.0f);
        p.equal(-one, half(-1));
        p.equal(-big < -one, true);
        p.equal(p.input(half(-0.0)) == 0, true);
        p.equal(isinf(big * big), true);
        p.near(sqrt(big * 2), half(64), 1e-3);
        p.equal(max(-big, one), half(1));
        p.equal(select(one > 0, big, one), half(2048));
        p.equal(cast<int>(big), 2048);
        p.equal(cast<half>(p.input(3)), half(3));
        p.equal(cast<half>(p.input(0.1f)), half(0.1));
        p.equal(Val<half>(65504), half(65504));

        auto stored = k.array<half, 4>();
        const auto vector = p.input(Vec<half, 4>{1, 2, 3, 4});
        vstore(select(vector > 2, vector * vector, -vector), stored);
        stored[p.input(1)] += one;
        p.equal(cast<float>(vload<4>(stored)), {-1, -1, 9, 16});

        const auto later = stored + p.input(3);
        p.equal(later - stored, std::ptrdiff_t{3});
        p.equal(stored < later && stored != later, true);
        const auto with_bits = [&](std::uint16_t bits) { return p.input(std::bit_cast<half>(bits)); };
        p.equal(bit_cast<std::uint16_t>(bitselect(with_bits(0x3c00), with_bits(0x4155), with_bits(0x00ff))),
                std::uint16_t{0x3c55});
      },
      {.uses_half = true});
}

TEST_CASE("double computes in double, or is refused by the device's name") {
  on_device(
      [](Builder&, Probe& p) {
        check_constants<double>(p);
        check_arithmetic(p, 1.1, -0.3);
        p.equal(p.input(3) * 0.1, 3 * 0.1);
        p.equal(p.input(0.1f) + p.input(0.1), 0.1f + 0.1);
        p.equal(cast<float>(p.input(0.1)), 0.1f);
        p.equal(cast<half>(p.input(0.1)), half(0.1));
        p.equal(sqrt(p.input(5)), std::sqrt(5));
        p.near(sin(p.input(0.7)), std::sin(0.7), 1e-14);
        p.equal(isnan(nan(p.input(std::uint64_t{1}))), true);
        const auto v = p.input(Vec<double, 2>{1, -2});
        p.equal(select(v < 0, p.input(Vec<int, 2>{3, 4}), 0), {0, 4});
      },
      {.uses_double = true});
}

}  // namespace kiln::test
