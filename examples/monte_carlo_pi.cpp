// Estimates pi from random points in a square. One kernel draws, tests and counts them, and stores none.
#include <kiln/kiln.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>

using namespace kiln;

int main() {
  constexpr int points = 1 << 22;
  const Queue queue;
  const auto counters = indices(queue, points);
  const auto x = random_uniform(counters, 1);
  const auto y = random_uniform(counters, 2);
  const auto hits = static_cast<double>(sum(x * x + y * y < 1));

  const double estimate = 4 * hits / points;
  const double standard_error = std::sqrt(estimate * (4 - estimate) / points);
  std::printf("pi is %.5f +- %.5f\n", estimate, standard_error);
  return std::fabs(estimate - std::numbers::pi) < 4 * standard_error ? 0 : 1;
}
