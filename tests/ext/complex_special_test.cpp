// The complex functions on a grid of zeros, subnormal and huge numbers, infinities and NaNs.

#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <limits>
#include <sstream>
#include <vector>

#include "support/drivers.hpp"
#include "support/run.hpp"

namespace kiln::test {
namespace {

template <class T>
using Numbers = std::vector<std::complex<T>>;

/// Every number whose parts are among `magnitudes` and their negatives.
template <class T>
Numbers<T> signed_grid(const std::vector<T>& magnitudes) {
  Numbers<T> points;
  for (const T x : magnitudes) {
    for (const T y : magnitudes) points.insert(points.end(), {{x, y}, {-x, y}, {x, -y}, {-x, -y}});
  }
  return points;
}

/// Zero, infinity, NaN and `more`, with the least subnormal number unless the device flushes those.
template <class T>
std::vector<T> special_values(std::vector<T> more) {
  using Limits = std::numeric_limits<T>;
  const auto doubled = kernel("doubled", [](Builder&, Span<T> x) { x[0] += x[0]; });
  if (run(doubled, grid(1), std::vector{Limits::denorm_min()})[0] != 0) more.push_back(Limits::denorm_min());
  more.insert(more.end(), {0, Limits::infinity(), Limits::quiet_NaN()});
  return more;
}

/// `error` is allowed on top of a few units in the last place.
template <class T>
bool is_same_part(T got, T wanted, T error) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(wanted)) return std::isnan(got);
  return got == wanted ||
         (std::isfinite(wanted) && std::abs(got - wanted) <= 32 * Limits::epsilon() * std::abs(wanted) +
                                                                 error + 4 * Limits::denorm_min());
}

/// Each part is close, and has the same sign unless a NaN leaves that open.
template <class T>
bool agrees_in_each_part(std::complex<T> got, std::complex<T> wanted, std::complex<T> z) {
  if (std::isnan(std::norm(z)) || !std::isfinite(z.imag()) || std::isnan(std::norm(wanted))) {
    const auto unsigned_zero_or_infinity = [&](T x) { return std::isfinite(x) && x != 0 ? x : std::abs(x); };
    return is_same_part(unsigned_zero_or_infinity(got.real()), unsigned_zero_or_infinity(wanted.real()),
                        T{}) &&
           is_same_part(unsigned_zero_or_infinity(got.imag()), unsigned_zero_or_infinity(wanted.imag()), T{});
  }
  return is_same_part(got.real(), wanted.real(), T{}) && is_same_part(got.imag(), wanted.imag(), T{}) &&
         std::signbit(got.real()) == std::signbit(wanted.real()) &&
         std::signbit(got.imag()) == std::signbit(wanted.imag());
}

/// As in C, a number with an infinite part is an infinity, whatever its other part is.
template <class T>
bool agrees_as_a_whole(std::complex<T> got, std::complex<T> wanted, T relative) {
  const auto is_infinite = [](std::complex<T> z) { return std::isinf(z.real()) || std::isinf(z.imag()); };
  if (is_infinite(wanted)) return is_infinite(got);
  const T error = relative * std::fmax(std::abs(wanted.real()), std::abs(wanted.imag()));
  return is_same_part(got.real(), wanted.real(), error) && is_same_part(got.imag(), wanted.imag(), error);
}

/// Runs `function` on each of `left` with each of `right`, and reports the first few that `agrees` rejects.
template <class A, class B>
void check_pairs(const char* name, const std::vector<A>& left, const std::vector<B>& right, auto function,
                 auto agrees) {
  using Z = std::conditional_t<std::is_arithmetic_v<A>, B, A>;
  const auto each = kernel("each", [&](Builder& k, Span<Z> out, Span<const A> a, Span<const B> b) {
    const auto i = k.global_id(0);
    out[i] = function(a[i / b.size()], b[i % b.size()]);
  });
  const std::size_t count = left.size() * right.size();
  const std::vector<Z> got = run(each, grid(count), std::vector<Z>(count), left, right);
  std::ostringstream first_few;
  int wrong = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const A a = left[i / right.size()];
    const B b = right[i % right.size()];
    if (!agrees(got[i], a, b) && ++wrong <= 8)
      first_few << '\n' << a << ", " << b << " gives " << got[i] << " and not " << function(a, b);
  }
  CHECK_MESSAGE(wrong == 0, doctest::String(name), first_few.str());
}

template <class T>
void check_functions() {
  using Limits = std::numeric_limits<T>;
  const T overflows = std::log(Limits::max());
  const auto points = signed_grid(special_values<T>(
      {Limits::min(), T(1e-20), T(0.8), 1, T(1.5707964), 3, 50, overflows + T(0.25), overflows + T(0.9),
       overflows * T(1.4), overflows * T(1.9), T(1e30), Limits::max()}));
  const auto check = [&](const char* name, auto function) {
    check_pairs(
        name, points, std::vector{0}, [&](const auto& z, const auto& /*unused*/) { return function(z); },
        [&](std::complex<T> got, std::complex<T> z, int /*unused*/) {
          return agrees_in_each_part<T>(got, function(z), z);
        });
  };
  check("exp", [](const auto& z) { return exp(z); });
  check("log", [](const auto& z) { return log(z); });
  check("sqrt", [](const auto& z) { return sqrt(z); });
  check("sin", [](const auto& z) { return sin(z); });
  check("cos", [](const auto& z) { return cos(z); });
  check("abs and arg", []<class Z>(const Z& z) { return Z(abs(z), arg(z)); });
}

template <class T>
void check_quotients() {
  using Z = std::complex<T>;
  using Limits = std::numeric_limits<T>;
  const auto points = signed_grid(special_values<T>(
      sized<std::vector<T>>({Limits::min(), T(1e-25), T(0.75), 3, T(1e25), Limits::max()}, {3})));
  check_pairs(
      "quotient", points, points, [](const auto& z, const auto& w) { return z / w; },
      [](Z got, Z z, Z w) {
        // In its own precision the host overflows on the way to some quotients.
        using Wide = std::complex<long double>;
        return agrees_as_a_whole(got, Z(Wide(z) / Wide(w)), 8 * Limits::epsilon());
      });
}

template <class T>
void check_powers() {
  using Z = std::complex<T>;
  using Limits = std::numeric_limits<T>;
  const auto power = [](const auto& z, const auto& w) { return pow(z, w); };
  const auto agrees = [&](Z got, auto z, auto w) {
    if (Z(z) == Z() &&
        Z(static_cast<std::conditional_t<std::is_integral_v<decltype(w)>, T, decltype(w)>>(w)) == Z())
      return got == Z(1);
    // The logarithm of a huge number multiplies the rounding errors.
    return agrees_as_a_whole(got, Z(power(z, w)), 4000 * Limits::epsilon());
  };
  const auto bases = signed_grid(special_values<T>({T(1e-10), T(0.75), 5, T(1e10), Limits::max()}));
  check_pairs("integer power", bases, std::vector{0, 1, 2, 3, 7, 20, -1, -2, -20}, power, agrees);
  const std::vector<T> reals{0, T(0.5), T(-0.5), T(2.5), -3, Limits::quiet_NaN()};
  check_pairs("real power", bases, reals, power, agrees);
  const auto exponents = signed_grid<T>({0, T(0.5), T(2.25), Limits::infinity(), Limits::quiet_NaN()});
  check_pairs("complex power", bases, exponents, power, agrees);
  check_pairs("power of a real number", std::vector<T>{0, 2, -2, T(1e10)}, signed_grid<T>({0, T(0.5), 3}),
              power, agrees);
}

template <class T>
bool lacks_type() {
  return std::same_as<T, double> && lacks(&Target::fp64, "double");
}

}  // namespace

TEST_CASE_TEMPLATE("special values: complex functions agree with std::complex", T, float, double) {
  if (!lacks_type<T>()) check_functions<T>();
}

TEST_CASE_TEMPLATE("special values: complex quotients agree with std::complex", T, float, double) {
  if (!lacks_type<T>()) check_quotients<T>();
}

TEST_CASE_TEMPLATE("special values: complex powers agree with std::complex", T, float, double) {
  if (!lacks_type<T>()) check_powers<T>();
}

TEST_CASE("an array's integer powers are exact products") {
  using Z = std::complex<float>;
  const Queue queue;
  const Array<Z> z(queue, Numbers<float>{{-5, 0}, {1, 2}, {0, 0}, {1e10f, 1e10f}});
  CHECK(pow(z.slice(0, 3), 2).to_vector() == Numbers<float>{25, {-3, 4}, 0});
  const Numbers<float> inverses = pow(z, -20).to_vector();
  CHECK(std::isinf(inverses[2].real()));
  CHECK(inverses[3] == Z());
}

}  // namespace kiln::test
