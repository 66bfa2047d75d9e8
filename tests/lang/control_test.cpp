#include <doctest/doctest.h>

#include <cstdint>
#include <limits>

#include "probe.hpp"

namespace kiln::test {
namespace {

/// The counter's values in order, as the digits of one number.
template <class Loop>
Val<int> digits_of(Builder& k, const Loop& loop) {
  auto digits = k.var(0);
  for (auto i : loop) digits = digits * 10 + cast<int>(i);
  return digits;
}

template <int N>
constexpr Val<int> power_by_template(const Val<int>& x) {
  if constexpr (N == 0) {
    return 1;
  } else {
    return x * power_by_template<N - 1>(x);
  }
}

constexpr Val<int> power_by_function(const Val<int>& x, int n) {
  if (n == 1) return x;
  return n % 2 == 0 ? power_by_function(x * x, n / 2) : x * power_by_function(x, n - 1);
}

}  // namespace

TEST_CASE("branches run on the device, and their bodies once on the host") {
  on_device([](Builder& k, Probe& p) {
    for (const int value : {-5, 0, 5}) {
      auto x = p.input(value);
      auto sign = k.var(9);
      k.if_(x < 0, [&] { sign = -1; }).else_([&] { k.if_(x, [&] { sign = 1; }).else_([&] { sign = 0; }); });
      p.equal(sign, value / 5);
      k.if_(x < 0, [&] { x = 7; }).else_([&] { x += 1; });
      p.equal(x, value < 0 ? 7 : value + 1);
      k.if_(x == 7, [&] { k.nothing(); }).else_([&] { x = 0; });
      p.equal(x, value < 0 ? 7 : 0);
      k.if_(value > 0, [&] { x = 1; }).else_([&] { x = 2; });
      p.equal(x, value > 0 ? 1 : 2);
    }

    int recorded = 0;
    auto steps = k.var(0);
    k.if_(p.input(false), [&] { steps = ++recorded; });
    for ([[maybe_unused]] auto i : k.range(0, p.input(5))) {
      k.if_(p.input(true), [&] {
        steps += ++recorded;
        if (recorded != 0) return;
        steps = -1;
      });
      steps += 100;
    }
    CHECK(recorded == 2);
    p.equal(steps, 510);

    k.if_(p.input(false), [&] { k.return_(); });
    p.equal(steps, 510);
    for (auto i : k.range(0, p.input(5))) {
      p.equal(i, 3);
      k.if_(i == 3, [&] { k.return_(); });
    }
  });
}

TEST_CASE("device loops") {
  on_device([](Builder& k, Probe& p) {
    p.equal(digits_of(k, k.range(1, p.input(5))), 1234);
    p.equal(digits_of(k, k.range(1, p.input(8), 3)), 147);
    p.equal(digits_of(k, k.range(p.input(5), 1, -1)), 5432);
    p.equal(digits_of(k, k.range(p.input(3U), 0, -1)), 321);
    p.equal(digits_of(k, k.range(p.input(5), 1)), 0);
    p.equal(digits_of(k, k.range(1, p.input(std::size_t{4}))), 123);
    p.equal(digits_of(k, k.range(1, p.input(6)).unroll(2)), 12345);
    p.equal(digits_of(k, k.range(1, 4).unroll().named("digit")), 123);

    // The bounds are read once, and the loop's variable is a copy of the counter.
    auto end = p.input(3);
    auto rounds = k.var(0);
    for (auto i : k.range(0, end)) {
      end += 1;
      i += 100;
      ++rounds;
    }
    p.equal(rounds, 3);

    auto total = k.var(0);
    for (auto i : k.range(0, p.input(9))) {
      k.if_(i == 1, [&] { k.continue_(); });
      k.if_(i == 4, [&] { k.break_(); });
      Val<int> fresh;
      auto from_ten = k.var(10);
      for (auto j : k.range(0, 9)) {
        k.if_(j == i, [&] { k.break_(); });
        ++fresh;
        ++from_ten;
      }
      total += fresh * 100 + from_ten;
    }
    p.equal(total, 535);

    auto n = p.input(27);
    auto steps = k.var(0);
    k.while_([&] { return n > 1; },
             [&] {
               ++steps;
               k.if_(n % 2 == 0, [&] {
                 n /= 2;
                 k.continue_();
               });
               n = 3 * n + 1;
             });
    p.equal(steps, 111);

    auto tests = k.var(0);
    k.while_([&] { return ++tests < 4; }, [&] { k.continue_(); });
    p.equal(tests, 4);
    k.while_([] { return true; }, [&] { k.if_(++tests == 9, [&] { k.break_(); }); });
    p.equal(tests, 9);
  });
}

TEST_CASE("the sign of a traced step gives a loop its direction") {
  on_device([](Builder& k, Probe& p) {
    p.equal(digits_of(k, k.range(6, 1, p.input(0))), 0);
    p.equal(digits_of(k, k.range(1, 6, p.input(2))), 135);
    p.equal(digits_of(k, k.range(6, 1, p.input(-2))), 642);
    p.equal(digits_of(k, k.range(6, 1, cast<std::int64_t>(p.input(-2.0f)))), 642);
  });
}

TEST_CASE("unrolling and recursion happen while recording") {
  on_device([](Builder& k, Probe& p) {
    const auto x = p.input(3);
    p.equal(power_by_template<5>(x), 243);
    p.equal(power_by_function(x, 13), 1594323);

    auto terms = k.array<int, 4>();
    unroll<4>([&](auto i) { terms[i] = power_by_template<i>(x) * i + (i + boost::hana::int_c<1>); });
    unroll<0>([&](auto i) { terms[i] = -1; });
    p.equal(vload<4>(terms), {1, 5, 21, 85});
  });
}

TEST_CASE("a load or a division in a later operand happens only where it is needed") {
  on_device([](Builder& k, Probe& p) {
    // Reading this far beyond the buffer would end the process.
    const auto far = p.input(std::int64_t{1} << 42);
    const auto a = p.memory();
    const auto inside = far < 1;
    const std::uint64_t fallback = 7;
    p.equal(inside && a[far] > 0, false);
    p.equal(!inside || a[far] > 0, true);
    p.equal(select(inside, a[far], fallback), fallback);
    p.equal(select(!inside, fallback, a[a[far]]), fallback);
    p.equal(!inside && (inside && a[far] > 0), false);
    p.equal(select(!inside, a[0] + 7, a[far]), fallback);

    const auto used_twice = a[far];
    p.equal(select(inside, used_twice * used_twice, fallback), fallback);
    auto long_expression = a[far];
    p.equal(select(inside, power_by_function(cast<int>(long_expression), 1023), 7), 7);
    p.equal(select(inside, vload<2>(a + far), fallback), Vec<std::uint64_t, 2>(fallback));

    // A guarded load still sees memory as it was, and a load that something else needs is not guarded.
    auto cell = k.array<int, 1>();
    cell[0] = p.input(1);
    const auto before = cell[0];
    cell[0] = p.input(2);
    p.equal(select(!inside, before, 0), 1);
    const auto shared = cell[0];
    p.equal(select(inside, shared, 0) + shared, 2);
    const auto& place = a[far];
    p.equal(select(inside, place, fallback) + select(far == 3, place, fallback), 2 * fallback);

    auto i = k.var(far);
    k.while_([&] { return i < 1 && a[i] != 1; }, [&] { ++i; });
    p.equal(i == far, true);

    const auto zero = p.input(0);
    const auto least = p.input(std::numeric_limits<int>::min());
    const auto minus_one = p.input(-1);
    p.equal(zero != 0 && 10 / zero > 1, false);
    p.equal(select(minus_one == -1, 0, least % minus_one), 0);

    auto count = k.var(1);
    p.equal(inside && [&] { return ++count > 0; }, false);
    p.equal(!inside || [&] { return ++count > 0; }, true);
    p.equal(count, 1);
    p.equal(!inside && [&] { return ++count > 0; }, true);
    p.equal(select(inside, [&] { return count += 10; }, [&] { return count += 100; }), 102);
    p.equal(count, 102);
  });
}

}  // namespace kiln::test
