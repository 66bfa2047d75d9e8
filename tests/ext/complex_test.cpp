#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <limits>
#include <string>
#include <vector>

#include "support/run.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

using Single = std::complex<float>;
using Double = std::complex<double>;

/// Each formula runs on the device in single precision, and on the host in double.
template <class Z, class Real, class Constant>
constexpr void formulas(const Z& z, const Z& w, const Real& r, const Constant& c, auto&& put) {
  using namespace std;
  for (const Z& x : {z + w, z - w, z * w, z / w, z + r, z - r, z * r, z / r, r + z, r - z, r * z, r / z})
    put(x);
  for (const Z& x : {z + c, c - z, c * z, z / c, c / z, r * c, c - r, 2.0 * z, z / 4.0, 1.0 - z, -z, +z})
    put(x);
  for (const Z& x : {conj(z), exp(z), log(z), sqrt(z), sin(z), cos(z), polar(abs(w), r), polar(2.0, r)})
    put(x);
  for (const Z& x : {pow(z, w), pow(z, r), pow(2.0, z), pow(z, 5), pow(z, -2), pow(z, 0)}) put(x);
  for (const Real& x : {real(z), imag(z), norm(z), abs(z), arg(z)}) put(Z(x));
  Z x = z;
  put(x += w), put(x *= w), put(x -= c), put(x /= w), put(x *= x);
  put(x += r), put(x *= r), put(x -= 1.0), put(x /= r);
  x.real(r);
  put(x);
  x.imag(z.real());
  put(x);
}

bool is_close(const Double& got, const Double& wanted) {
  return std::abs(got - wanted) <= 1e-5 * std::abs(wanted);
}

/// What `device_function` gives on the device for each pair of `left` and `right`.
std::vector<Single> pairwise(auto function, const std::vector<Single>& left,
                             const std::vector<Single>& right) {
  const auto each = kernel("each", [&](Builder& k, Span<Single> z, Span<const Single> w) {
    auto i = k.global_id(0);
    z[i] = function(z[i], w[i]);
  });
  return run(each, grid(left.size()), left, right);
}

constexpr void add_conjugate(Builder& k, Global<Single> y, Global<const Single> x, Val<Single> a) {
  auto i = k.global_id(0);
  y[i] += a * conj(x[i]);
}

constexpr auto conjugate_axpy = kernel("conjugate_axpy", {"y", "x", "a"}, add_conjugate);

constexpr auto with_constants = kernel("with_constants", [](Builder& k, Global<Single> z) {
  const Val<Single> unit(0, 1);
  auto sum = k.var(Single());
  for (auto i : k.range(0, 3)) sum += z[i] * unit + z[i] / Double(3, 4);
  z[0] = select(sum == conj(unit), unit.imag(), sqrt(sum));
  z[1] = pow(z[1], -3) + pow(sin(sum), unit) + pow(2, cos(sum));
});

}  // namespace

TEST_CASE("complex operators and functions agree with the standard library") {
  const std::vector<Single> points{{1.5, 0.25}, {-0.75, 2}, {-3, -0.5},
                                   {0.125, -1}, {-2, 0},    {1.001f, 0.001f}};
  const Double constant(0.5, -1.25);
  const std::size_t count = points.size();
  std::vector<Double> wanted;
  for (std::size_t i = 0; i < count; ++i) {
    formulas(Double(points[i]), Double(points[(i + 1) % count]), 0.75, constant,
             [&](const Double& x) { wanted.push_back(x); });
  }

  const std::size_t each = wanted.size() / count;
  const auto all =
      kernel("all_formulas", [&](Builder& k, Span<Single> out, Span<const Single> in, Val<float> r) {
        auto i = k.global_id(0);
        int slot = 0;
        formulas(in[i], in[(i + 1) % count], r, constant,
                 [&](const Val<Single>& x) { out[i * each + slot++] = x; });
      });
  CHECK(source(all).find("double") == std::string::npos);
  const std::vector<Single> got = run(all, grid(count), std::vector<Single>(wanted.size()), points, 0.75f);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    CHECK_MESSAGE(is_close(got[i], wanted[i]), "formula ", i % each, " at point ", i / each);
  }
}

TEST_CASE("complex division and roots hold at both ends of the range") {
  const float huge = std::numeric_limits<float>::max();
  const std::vector<Single> left{{1e30f, 1e30f}, {1e-30f, 3e-30f}, {huge, huge},
                                 {-huge, huge},  {1, 2},           {0, 0}};
  const std::vector<Single> right{{2e30f, -1e30f}, {2e-30f, 1e-30f}, {huge, huge},
                                  {2, 2},          {1e-20f, 1e25f},  {0, 1}};
  const auto quotients = pairwise([](auto z, auto w) { return z / w; }, left, right);
  const auto roots = pairwise([](auto z, auto) { return sqrt(z); }, left, right);
  for (std::size_t i = 0; i < left.size(); ++i) {
    CAPTURE(i);
    CHECK(is_close(quotients[i], Double(left[i]) / Double(right[i])));
    CHECK(is_close(roots[i], std::sqrt(Double(left[i]))));
  }
}

TEST_CASE("complex zeros, infinities and branch cuts") {
  const float infinity = std::numeric_limits<float>::infinity();
  const auto special = kernel("special", [](Builder&, Span<Single> z) {
    const Val<Single> zero = z[0];
    z[0] = pow(zero, zero);
    z[1] = pow(zero, z[1]);
    z[2] /= zero;
    z[3] = 1 / z[3];
    z[4] *= 2;
    z[5] = sqrt(z[5]);
    z[6] = exp(z[6]);
  });
  const std::vector<Single> in{0, 2.5f, {1, -1}, infinity, {infinity, 1}, {-4, -0.0f}, 1000};
  CHECK(run(special, grid(1), in) ==
        std::vector<Single>{1, 0, {infinity, -infinity}, 0, {infinity, 2}, {0, -2}, infinity});
}

TEST_CASE("complex numbers compare and select") {
  const auto classify = [](auto z, auto w) {
    return select(z == w, Single(0, 7), select(z != 3, w, 2 * z)) + cast<float>(Single(1, 5) == z);
  };
  CHECK(pairwise(classify, {{1, 2}, {1, 5}, {3, 0}, {3, 1}}, {{1, 2}, {1, 3}, {4, 0}, {2, 1}}) ==
        std::vector<Single>{{0, 7}, {2, 3}, {6, 0}, {2, 1}});
}

TEST_CASE("a complex number has the bits of a vector of its parts") {
  const auto swapped = [](auto z, auto) {
    return bit_cast<Single>(bit_cast<Vec<float, 2>>(z).template swizzle<1, 0>());
  };
  CHECK(pairwise(swapped, {{1, 2}}, {{0, 0}}) == std::vector<Single>{{2, 1}});
}

TEST_CASE("complex precisions convert as real ones do") {
  static_assert(std::is_convertible_v<Val<Single>, Val<Double>> &&
                !std::is_convertible_v<Val<Double>, Val<Single>>);
  static_assert(!std::is_convertible_v<Val<double>, Val<Single>>);
  static_assert(std::same_as<decltype(Val<Single>() * Val<double>()), Val<Double>>);
  static_assert(std::same_as<decltype(Val<Single>() * Val<int>()), Val<Single>>);
  static_assert(std::same_as<decltype(Val<float>() * Double()), Val<Single>>);
  static_assert(cast<Single>(Double(1, 2)) == Single(1, 2) && cast<Double>(3) == Double(3, 0));

  const auto widened = kernel("widened", [](Builder&, Span<Single> z) {
    z[0] = cast<Single>(cast<Double>(z[0]) + Double(1e-10, 2e-10) - z[0]);
  });
  if (Queue().target().fp64) {
    CHECK(is_close(run(widened, grid(1), std::vector<Single>{{1, 1}})[0], {1e-10, 2e-10}));
  } else {
    CHECK_THROWS_WITH((void)Queue().compile(widened), doctest::Contains("double"));
  }
}

TEST_CASE("complex kernels print plainly, and the same at compile time") {
  CHECK(source(conjugate_axpy).find("y[i] += (float2)(") != std::string::npos);
  CHECK(source_v<conjugate_axpy> == source(conjugate_axpy));
  CHECK(source_v<with_constants> == source(with_constants));
  require_valid(with_constants);
  CHECK(run(conjugate_axpy, grid(1), std::vector<Single>{{1, 1}}, std::vector<Single>{{2, 3}},
            Single(0, 1)) == std::vector<Single>{{4, 3}});
}
