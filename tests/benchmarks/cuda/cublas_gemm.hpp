#pragma once

#include "cuda.hpp"

namespace bench::cuda {

/// Queues `c = a * b` for dense rows of `double`, `float`, or `half` with `float` sums. It does not use TF32.
void gemm(const Memory& c, const Memory& a, const Memory& b, int m, int n, int k, std::size_t element_bytes);

}  // namespace bench::cuda
