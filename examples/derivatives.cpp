// Forward differentiation by a dual-number template that knows nothing of Kiln.

#include <cmath>
#include <cstdio>
#include <vector>

#include <kiln/kiln.hpp>

namespace {
namespace autodiff {

using std::cos;
using std::exp;
using std::sin;

template <class T>
struct Dual {
  T value;
  T slope = 0;

  friend constexpr Dual operator+(const Dual& a, const Dual& b) {
    return {a.value + b.value, a.slope + b.slope};
  }
  friend constexpr Dual operator*(const Dual& a, const Dual& b) {
    return {a.value * b.value, a.slope * b.value + a.value * b.slope};
  }
  friend constexpr Dual operator/(const Dual& a, const Dual& b) {
    const T quotient = a.value / b.value;
    return {quotient, (a.slope - quotient * b.slope) / b.value};
  }
};

template <class T>
constexpr Dual<T> sin(const Dual<T>& x) {
  return {sin(x.value), cos(x.value) * x.slope};
}

template <class T>
constexpr Dual<T> exp(const Dual<T>& x) {
  const T power = exp(x.value);
  return {power, power * x.slope};
}

template <class T>
constexpr T derivative(const auto& function, const T& x) {
  return function(Dual<T>{x, 1}).slope;
}

}  // namespace autodiff

using namespace kiln;

constexpr auto wave = []<class T>(const T& x) { return exp(sin(x)) / (T{1} + x * x); };

constexpr auto slopes = kernel("slopes", {"out", "x"}, [](Builder& k, Span<float> out, Span<const float> x) {
  auto i = k.global_id(0);
  out[i] = autodiff::derivative(wave, named("point", x[i]));
});

constexpr std::string_view baked = source_v<slopes>;  // The C++ compiler differentiates.

double by_hand(double x) { return std::exp(std::sin(x)) / (1 + x * x) * (std::cos(x) - 2 * x / (1 + x * x)); }

}  // namespace

int main() {
  std::printf("%.*s\n", static_cast<int>(baked.size()), baked.data());
  const Validation verdict = validate(baked);
  if (!verdict.ok()) throw Error(verdict.to_string());

  std::vector<float> points(100);
  for (int i = 0; i < 100; ++i) points[i] = static_cast<float>(i - 50) / 10;
  Queue queue;
  Array<float> out(queue, points.size());
  queue.launch(slopes, grid(points.size()), out, Array(queue, points));

  const std::vector<float> got = out.to_vector();
  bool is_right = baked == source(slopes);
  for (int i = 0; i < 100; ++i) {
    const float on_host = autodiff::derivative(wave, points[i]);
    is_right = is_right && std::abs(got[i] - on_host) < 1e-5 && std::abs(got[i] - by_hand(points[i])) < 1e-5;
  }
  std::puts(is_right ? "Every derivative agrees with the host." : "The result is wrong.");
  return is_right ? 0 : 1;
}
