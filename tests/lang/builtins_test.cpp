#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "probe.hpp"

namespace kiln::test {

TEST_CASE("math built-ins agree with the host") {
  on_device([](Builder&, Probe& p) {
    constexpr float pi = std::numbers::pi_v<float>;
    const float a = 0.3f;
    const float b = 2.75f;
    const auto x = p.input(a);
    const auto y = p.input(b);
    p.near(acos(x), std::acos(a));
    p.near(asin(x), std::asin(a));
    p.near(asinh(x), std::asinh(a));
    p.near(atan(x), std::atan(a));
    p.near(atanh(x), std::atanh(a));
    p.near(cbrt(x), std::cbrt(a));
    p.near(cos(x), std::cos(a));
    p.near(cosh(x), std::cosh(a));
    p.near(erf(x), std::erf(a));
    p.near(erfc(x), std::erfc(a));
    p.near(exp(x), std::exp(a));
    p.near(exp2(x), std::exp2(a));
    p.near(expm1(x), std::expm1(a));
    p.near(lgamma(x), std::lgamma(a));
    p.near(log(x), std::log(a));
    p.near(log2(x), std::log2(a));
    p.near(log10(x), std::log10(a));
    p.near(log1p(x), std::log1p(a));
    p.near(sin(x), std::sin(a));
    p.near(sinh(x), std::sinh(a));
    p.near(sqrt(x), std::sqrt(a));
    p.near(tan(x), std::tan(a));
    p.near(tanh(x), std::tanh(a));
    p.near(tgamma(x), std::tgamma(a));
    p.near(acosh(y), std::acosh(b));
    p.near(acospi(x), std::acos(a) / pi);
    p.near(asinpi(x), std::asin(a) / pi);
    p.near(atanpi(x), std::atan(a) / pi);
    p.near(cospi(x), std::cos(a * pi));
    p.near(sinpi(x), std::sin(a * pi));
    p.near(tanpi(x), std::tan(a * pi));
    p.near(exp10(x), std::pow(10.0f, a));
    p.near(rsqrt(x), 1 / std::sqrt(a));
    p.near(atan2(x, y), std::atan2(a, b));
    p.near(atan2pi(x, y), std::atan2(a, b) / pi);
    p.near(hypot(x, y), std::hypot(a, b));
    p.near(pow(x, y), std::pow(a, b));
    p.near(powr(y, x), std::pow(b, a));
    p.near(pown(-y, 3), -b * b * b);
    p.near(rootn(y, p.input(3)), std::cbrt(b));
    p.near(mad(x, y, 1), a * b + 1);

    const auto ties = p.input(Vec<float, 4>{-2.5, -1.25, 1.75, 2.5});
    p.equal(ceil(ties), {-2, -1, 2, 3});
    p.equal(floor(ties), {-3, -2, 1, 2});
    p.equal(trunc(ties), {-2, -1, 1, 2});
    p.equal(rint(ties), {-2, -1, 2, 2});
    p.equal(round(ties), {-3, -1, 2, 3});
    p.equal(fabs(ties), {2.5, 1.25, 1.75, 2.5});
    p.equal(ldexp(ties, 2), {-10, -5, 7, 10});
    p.equal(logb(x), std::logb(a));
    p.equal(ilogb(x), std::ilogb(a));
    p.equal(copysign(x, -y), -a);
    p.equal(fdim(y, x), b - a);
    p.equal(fmax(x, -y), a);
    p.equal(fmin(x, y), a);
    p.equal(maxmag(x, -y), -b);
    p.equal(minmag(x, -y), a);
    p.equal(fmod(y, 1), 0.75f);
    p.equal(remainder(y, 1), -0.25f);
    p.equal(fma(x, y, x), std::fma(a, b, a));
    p.equal(nextafter(x, y), std::nextafter(a, b));
    p.equal(isnan(nan(p.input(1U))), true);
  });
}

TEST_CASE("built-ins with a second result store it") {
  on_device([](Builder& k, Probe& p) {
    const auto x = p.input(-2.75f);
    auto real = k.var(0.0f);
    auto integer = k.var(0);
    p.equal(fract(x, &real), 0.25f);
    p.equal(real, -3.0f);
    p.equal(modf(x, &real), -0.75f);
    p.equal(real, -2.0f);
    p.near(sincos(x, &real), std::sin(-2.75f));
    p.near(real, std::cos(-2.75f));
    p.equal(frexp(x, &integer), -0.6875f);
    p.equal(integer, 2);
    p.near(lgamma_r(p.input(-0.5f), &integer), std::lgamma(-0.5f));
    p.equal(integer, -1);
    p.equal(remquo(-x, 1, &integer), -0.25f);
    p.equal(integer, 3);

    auto memory = k.local<Vec<float, 2>, 1>();
    modf(p.input(Vec<float, 2>{1.5, -7.25}), &memory[0]);
    p.equal(memory[0], {1, -7});
  });
}

TEST_CASE("native_ and half_ built-ins are close to the host") {
  on_device([](Builder&, Probe& p) {
    const double rough = 2e-3;
    const float a = 0.3f;
    const float b = 2.75f;
    const auto x = p.input(a);
    const auto y = p.input(b);
    p.near(native_cos(x), std::cos(a), rough);
    p.near(native_exp(x), std::exp(a), rough);
    p.near(native_exp2(x), std::exp2(a), rough);
    p.near(native_exp10(x), std::pow(10.0f, a), rough);
    p.near(native_log(x), std::log(a), rough);
    p.near(native_log2(x), std::log2(a), rough);
    p.near(native_log10(x), std::log10(a), rough);
    p.near(native_recip(x), 1 / a, rough);
    p.near(native_rsqrt(x), 1 / std::sqrt(a), rough);
    p.near(native_sin(x), std::sin(a), rough);
    p.near(native_sqrt(x), std::sqrt(a), rough);
    p.near(native_tan(x), std::tan(a), rough);
    p.near(native_divide(x, y), a / b, rough);
    p.near(native_powr(x, y), std::pow(a, b), rough);
    p.near(half_cos(x), std::cos(a), rough);
    p.near(half_exp(x), std::exp(a), rough);
    p.near(half_exp2(x), std::exp2(a), rough);
    p.near(half_exp10(x), std::pow(10.0f, a), rough);
    p.near(half_log(x), std::log(a), rough);
    p.near(half_log2(x), std::log2(a), rough);
    p.near(half_log10(x), std::log10(a), rough);
    p.near(half_recip(x), 1 / a, rough);
    p.near(half_rsqrt(x), 1 / std::sqrt(a), rough);
    p.near(half_sin(x), std::sin(a), rough);
    p.near(half_sqrt(x), std::sqrt(a), rough);
    p.near(half_tan(x), std::tan(a), rough);
    p.near(half_divide(x, y), a / b, rough);
    p.near(half_powr(x, y), std::pow(a, b), rough);
  });
}

TEST_CASE("integer built-ins keep their arguments' width") {
  on_device([](Builder&, Probe& p) {
    using Byte = std::uint8_t;
    const auto byte = p.input(Byte{200});
    const auto n = p.input(-7);
    p.equal(clz(p.input(255)), 24);
    p.equal(clz(byte), Byte{0});
    p.equal(popcount(p.input(std::int8_t{-1})), std::int8_t{8});
    p.equal(add_sat(byte, 100), Byte{255});
    p.equal(sub_sat(100, byte), Byte{0});
    p.equal(hadd(byte, 101), Byte{150});
    p.equal(rhadd(byte, 101), Byte{151});
    p.equal(rotate(byte, 3), std::rotl(Byte{200}, 3));
    p.equal(mul_hi(byte, byte), Byte{200 * 200 >> 8});
    p.equal(mul_hi(p.input(std::uint64_t{1} << 63), 6), std::uint64_t{3});
    p.equal(mad_hi(byte, 4, 10), Byte{13});
    p.equal(mad_sat(byte, 2, 1), Byte{255});
    p.equal(abs_diff(n, 3), 10U);
    p.equal(mul24(n, 3), -21);
    p.equal(mad24(n, 3, 1), -20);
    p.equal(upsample(byte, 1), std::uint16_t{0xc801});
    p.equal(upsample(n, p.input(1U)), std::int64_t{-7} * 0x100000000 + 1);
    p.equal(bitselect(byte, 0x37, 0x0f), Byte{0xc7});
    p.equal(min(n, 3), -7);
    p.equal(max(n, 3), 3);
    p.equal(clamp(n, -2, 5), -2);
    p.equal(max(p.input(false), p.input(true)), true);
  });
}

TEST_CASE("common, geometric and relational built-ins agree with the host") {
  on_device([](Builder&, Probe& p) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
    const auto quarter = p.input(0.25f);
    p.near(degrees(p.input(std::numbers::pi_v<float>)), 180.0f);
    p.near(radians(p.input(180.0f)), std::numbers::pi_v<float>);
    p.equal(sign(-quarter), -1.0f);
    p.equal(step(0.1, quarter), 1.0f);
    p.near(mix(2, 6, quarter), 3.0f);
    p.near(smoothstep(0, 1, quarter), 0.15625f);
    p.equal(clamp(p.input(infinity), 0, quarter), 0.25f);
    p.equal(min(p.input(not_a_number), quarter), 0.25f);
    p.equal(max(quarter, p.input(not_a_number)), 0.25f);

    const auto u = p.input(Vec<float, 3>{2, 3, 6});
    const auto v = p.input(Vec<float, 3>{1, 1, 4});
    const Vec<float, 3> direction{2.0f / 7, 3.0f / 7, 6.0f / 7};
    p.equal(dot(u, v), 29.0f);
    p.equal(cross(u, v), {6, -2, -1});
    p.near(length(u), 7.0f);
    p.near(distance(u, v), 3.0f);
    p.near(normalize(u), direction);
    p.near(fast_length(u), 7.0f, 2e-3);
    p.near(fast_distance(u, v), 3.0f, 2e-3);
    p.near(fast_normalize(u), direction, 2e-3);

    for (const float a : {-0.0f, 1.0f, infinity, not_a_number}) {
      const float b = 1;
      const auto x = p.input(a);
      const auto y = p.input(b);
      p.equal(isfinite(x), std::isfinite(a));
      p.equal(isinf(x), std::isinf(a));
      p.equal(isnan(x), std::isnan(a));
      p.equal(isnormal(x), std::isnormal(a));
      p.equal(signbit(x), std::signbit(a));
      p.equal(isequal(x, y), a == b);
      p.equal(isnotequal(x, y), a != b);
      p.equal(isordered(x, y), !std::isunordered(a, b));
      p.equal(isgreater(x, y), std::isgreater(a, b));
      p.equal(isgreaterequal(x, y), std::isgreaterequal(a, b));
      p.equal(isless(x, y), std::isless(a, b));
      p.equal(islessequal(x, y), std::islessequal(a, b));
      p.equal(islessgreater(x, y), std::islessgreater(a, b));
      p.equal(isunordered(x, y), std::isunordered(a, b));
      p.equal(!(x < y), !(a < b));
    }
  });
}

}  // namespace kiln::test
