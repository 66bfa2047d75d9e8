#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

#include "support/run.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

template <class T>
T softened_force(const T& distance) {
  using std::max;
  T sum = 0;
  for (int i = 1; i <= 3; ++i) sum += rsqrt(distance * distance + cast<T>(i));
  return select(distance < 0, T(0), max(sum, std::numeric_limits<T>::epsilon()));
}

template <class T>
void natural_code(const T& x, const T& y, auto&& put) {
  using namespace std;
  const auto put_each = [&](const auto&... values) {
    static_assert((std::same_as<decltype(values), const T&> && ...));
    (put(values), ...);
  };
  T zero = 0;
  put_each(zero, T(2), T{}, softened_force(x), cast<T>(cast<int>(x * 3)), select(x > y && x != 1, x, 2));
  put_each(sin(x), exp(x), abs(x), sqrt(abs(y)), pow(abs(x), y), atan2(x, y), hypot(x, y), fma(x, y, x));
  put_each(floor(x), copysign(x, y), ldexp(x, 2), select(isnan(x) || !isfinite(y), x, y));
  put_each(min(x, y), max(x, T(0)), clamp(x, T(0), T(1)), min(x, 1), max(0, x), clamp(x, -1, 1));
  put_each(rsqrt(abs(x)), pown(x, 3), degrees(x), radians(x), sign(x), step(0, x), mad(x, y, 1));
  put_each(mix(x, y, T(0.25)), smoothstep(-1, 2, x), T(mix(x, y, 0.1)), T(max(x, 0.5)));
  put_each(numeric_limits<T>::epsilon() * 1000000,
           1 / numeric_limits<T>::max() * numeric_limits<T>::lowest());
}

namespace rival {

constexpr int sign(double /*x*/) { return 7; }
constexpr int min(long /*x*/, long /*y*/) { return 7; }

template <class T>
constexpr int mix(T /*x*/, T /*y*/, T /*weight*/) {
  return 7;
}

template <class T>
constexpr int select(bool /*condition*/, const T& /*x*/, const T& /*y*/) {
  return 7;
}

}  // namespace rival

template <class A, class B>
concept KilnTakesMinOf = requires(A a, B b) { kiln::min(a, b); };

}  // namespace

TEST_CASE("one generic function gives the same on the host and in a kernel") {
  const std::vector<float> points{-2.5f, 0.375f, 1.75f, -0.5f};
  std::vector<float> wanted;
  for (const float x : points) natural_code(x, 0.75f, [&](float value) { wanted.push_back(value); });

  const std::size_t each = wanted.size() / points.size();
  const auto generic = kernel("generic", [&](Builder& k, Span<float> out, Span<const float> x, Val<float> y) {
    auto i = k.global_id(0);
    int slot = 0;
    natural_code(x[i], y, [&](const Val<float>& value) { out[i * each + slot++] = value; });
  });
  const auto got = run(generic, grid(points.size()), std::vector<float>(wanted.size()), points, 0.75f);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    CHECK_MESSAGE(got[i] == doctest::Approx(wanted[i]), "value ", i % each, " at point ", i / each);
  }
}

TEST_CASE("host overloads keep the precision of double, and treat NaN as the device does") {
  static_assert(mix(0.0f, 1, 0.1) == 0.1 && max(0.1, 0) == 0.1 && clamp(0.1, 0, 1.0f) == 0.1);
  static_assert(!KilnTakesMinOf<int, long> && KilnTakesMinOf<int, float>);
  static_assert(select(false, std::complex(1.0), std::complex(2.0)) == 2.0);
  CHECK(rsqrt(3) == 1 / std::sqrt(3.0));
  const float missing = std::numeric_limits<float>::quiet_NaN();
  CHECK(min(missing, 1) == 1);
  CHECK(max(1, missing) == 1);
  CHECK(sign(missing) == 0);
}

TEST_CASE("host overloads give way to the user's and the standard library's") {
  using namespace rival;
  using namespace std;
  CHECK(sign(1.0f) == 7);
  CHECK(sign(1) == 7);
  CHECK(min(1, 2U) == 7);
  CHECK(mix(1.0f, 2.0f, 3.0f) == 7);
  CHECK(select(true, std::complex(1.0), std::complex(2.0)) == 7);
  const float low = 1;
  const float high = 2;
  CHECK(&max(low, high) == &high);
}
