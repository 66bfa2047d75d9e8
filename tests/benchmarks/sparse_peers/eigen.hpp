// Eigen's sparse product and solver, on all of the host's cores. They link only where KILN_BENCH_EIGEN is
// defined.
#pragma once

#include "../problems.hpp"

namespace bench {

void eigen_product(const Csr& a, const double* x, double* y);

/// Takes `steps` steps of conjugate gradients from `x = 0`, with no preconditioner.
void eigen_cg(const Csr& a, const double* b, double* x, int steps);

}  // namespace bench
