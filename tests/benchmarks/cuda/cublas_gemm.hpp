#pragma once

#include "cuda.hpp"

namespace bench::cuda {

/// Queues `c = a * b`. It sums `half` in `float`, and does not use TF32.
void gemm(Type type, const Product& p, const Memory& c, const Memory& a, const Memory& b);

/// The same through `gemv`, for a product that `is_gemv`.
void gemv(Type type, const Product& p, const Memory& c, const Memory& a, const Memory& b);

}  // namespace bench::cuda
