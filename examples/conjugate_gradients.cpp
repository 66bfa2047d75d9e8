// Solves Poisson's equation on the unit square by conjugate gradients. A step is three launches, and its
// scalars stay on the device: the host reads one only to see whether it may stop.
#include <kiln/kiln.hpp>

#include <cstdio>
#include <utility>

using namespace kiln;

namespace {

constexpr int side = 63;  // Points inside the boundary, where the solution is 0.
constexpr float spacing = 1.0F / (side + 1);

/// The five-point Laplacian, negated and times the square of the spacing.
Expression<float> laplacian(const Expression<float>& u) {
  const auto zero = constant_edges(0.0F);
  return 4 * u - neighbour(u, {-1, 0}, zero) - neighbour(u, {1, 0}, zero) - neighbour(u, {0, -1}, zero) -
         neighbour(u, {0, 1}, zero);
}

}  // namespace

int main() {
  const Queue queue;
  const auto field = [&] { return view(Slice<float>(Array<float>(queue, side * side)), {side, side}); };
  auto u = field(), r = field(), p = field(), q = field();
  DeviceScalar<float> rr(queue), old_rr(queue, 1), pq(queue);

  // The five-point formula is exact for this solution, so only the solver leaves an error.
  const auto x = (indices<float>(queue, {side, side}, 1) + 1) * spacing;
  const auto y = (indices<float>(queue, {side, side}, 0) + 1) * spacing;
  const auto exact = 16 * x * (1 - x) * y * (1 - y);
  const auto source = 32 * (x * (1 - x) + y * (1 - y));

  fuse(assign(r, source * spacing * spacing), assign_sum(rr, r * r));
  const float goal = 1e-10F * rr.get();
  int steps = 0;
  for (; steps < 1000 && (steps % 10 != 0 || rr.get() > goal); ++steps) {
    p = r + rr / old_rr * p;
    fuse(assign(q, laplacian(p)), assign_sum(pq, p * q));
    std::swap(rr, old_rr);
    const auto alpha = old_rr / pq;
    fuse(assign(u, u + alpha * p), assign(r, r - alpha * q), assign_sum(rr, r * r));
  }

  const float error = max(abs(u - exact));
  std::printf("%d steps on %d x %d points; the largest error is %.1e\n", steps, side, side, error);
  return steps < 1000 && error < 1e-4F ? 0 : 1;
}
