#pragma once

#include <kiln/kiln.hpp>

#include <cmath>
#include <string>

#include "laplacian.hpp"
#include "solver.h"

namespace poisson {

struct Outcome {
  bool converged = false;
  std::string report;
};

template <std::floating_point T>
class ConjugateGradients {
 public:
  ConjugateGradients(const kiln::Queue& queue, const kiln::Records& records)
      : queue_(queue), laplacian_(tuned_laplacian<T>(queue, records)) {}

  Outcome solve(const SolverProblem& problem, cl_mem b_buffer, cl_mem x_buffer) const {
    // Adopting copies nothing. It refuses a buffer that is too small, or of another context.
    const std::size_t size = problem.rows * problem.columns;
    const auto b = kiln::Array<T>::adopt(queue_, b_buffer, size);
    auto x = kiln::Array<T>::adopt(queue_, x_buffer, size);

    kiln::Array<T> r(queue_, size), p(queue_, size), q(queue_, size);
    const kiln::ProblemShape shape{problem.rows, problem.columns};
    const auto field = [&](kiln::Array<T>& array) { return view(array, {problem.rows, problem.columns}); };

    laplacian_(shape, field(q), field(x));
    r = b - q;
    T rr = dot(r, r), old_rr = rr;
    const double goal = problem.tolerance * problem.tolerance * rr;
    int steps = 0;
    for (; steps < problem.max_steps && rr > goal; ++steps) {
      p = r + rr / old_rr * p;
      laplacian_(shape, field(q), field(p));
      const T alpha = rr / dot(p, q);
      fuse(assign(x, x + alpha * p), assign(r, r - alpha * q));
      old_rr = rr;
      rr = dot(r, r);
    }
    const kiln::Choice ran = laplacian_.choice(shape, field(q), field(p));
    return {std::isfinite(rr) && rr <= goal, std::to_string(steps) + " steps with " + ran.reason()};
  }

 private:
  kiln::Queue queue_;
  kiln::Tuned<kiln::View2<T>, kiln::View2<const T>> laplacian_;
};

}  // namespace poisson
