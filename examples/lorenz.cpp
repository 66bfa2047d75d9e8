// An ensemble of Lorenz systems, one a work-item, stepped by Boost.odeint's own runge_kutta4 in one launch.

#include <algorithm>
#include <array>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <cmath>
#include <cstdio>
#include <vector>

#include <kiln/ext/odeint.hpp>
#include <kiln/kiln.hpp>

using namespace kiln;
using boost::numeric::odeint::runge_kutta4;

namespace {

template <class T>
struct Lorenz {
  using State = std::array<T, 3>;
  T rho;

  void operator()(const State& x, State& rate, const T& /*time*/) const {
    rate[0] = 10 * (x[1] - x[0]);
    rate[1] = x[0] * (rho - x[2]) - x[1];
    rate[2] = x[0] * x[1] - 8.0 / 3 * x[2];
  }
};

using Point = std::array<float, 3>;

void advance(Builder& k, Span<Point> points, Span<float> peaks, Span<const float> rho, Val<float> dt,
             Val<int> steps) {
  using State = Lorenz<Val<float>>::State;
  auto i = k.global_id(0);
  State x{k.var(points[i][0], "x"), k.var(points[i][1], "y"), k.var(points[i][2], "z")};
  auto peak = k.var(0.0f, "peak");
  integrate_n_steps(k, TracedStepper<runge_kutta4, State>(), Lorenz<Val<float>>{rho[i]}, x, 0, dt, steps,
                    [&](const State& now, const Val<float>& /*time*/) { peak = max(peak, now[2]); });
  points[i] = x;
  peaks[i] = peak;
}

constexpr auto ensemble = kernel("ensemble", {"points", "peaks", "rho", "dt", "steps"}, advance);

constexpr int members = 64;
constexpr int step_count = 100;  // Chaos would amplify the difference in rounding over a longer run.
constexpr double step_size = 0.01;

bool agrees_with_host(float rho, const Point& end, float peak) {
  Lorenz<double>::State x{1, 2, 3};
  runge_kutta4<Lorenz<double>::State> stepper;
  double highest = x[2];
  for (int i = 0; i < step_count; ++i) {
    stepper.do_step(Lorenz<double>{rho}, x, i * step_size, step_size);
    highest = std::max(highest, x[2]);
  }
  return std::hypot(x[0] - end[0], x[1] - end[1], x[2] - end[2]) < 1e-3 && std::abs(highest - peak) < 1e-3;
}

}  // namespace

int main() {
  std::puts(source(ensemble).c_str());
  const Validation verdict = validate(ensemble);
  if (!verdict.ok()) throw Error(verdict.to_string());

  std::vector<float> rho(members);
  for (int i = 0; i < members; ++i) rho[i] = 0.5f * static_cast<float>(i);
  Queue queue;
  Array<Point> points(queue, members, Point{1, 2, 3});
  Array<float> peaks(queue, members);
  queue.launch(ensemble, grid(members), points, peaks, Array(queue, rho), step_size, step_count);

  const std::vector<Point> ends = points.to_vector();
  const std::vector<float> highest = peaks.to_vector();
  bool is_right = true;
  for (int i = 0; i < members; ++i) is_right = is_right && agrees_with_host(rho[i], ends[i], highest[i]);
  std::puts(is_right ? "Every member agrees with the host." : "The result is wrong.");
  return is_right ? 0 : 1;
}
