#pragma once

#include "cuda.hpp"

namespace bench::cuda {

/// Queues `c = a * b`. It sums 16 bits in `float`, and uses TF32 only for that type.
void gemm(Type type, const Product& p, const Memory& c, const Memory& a, const Memory& b);

/// Queues a kernel that adds `bias`, of `float`, to each row of `c` and applies GELU.
void add_bias_and_gelu(Type type, const Memory& c, const Memory& bias);

/// The same product through `gemv`, for a product that `is_gemv`.
void gemv(Type type, const Product& p, const Memory& c, const Memory& a, const Memory& b);

}  // namespace bench::cuda
