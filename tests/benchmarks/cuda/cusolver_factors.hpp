// Cholesky and LU by cuSOLVER and cuBLAS, in place, of matrices of `n` rows of `double` that are stored by
// columns.
#pragma once

#include "cuda.hpp"

namespace bench::cuda {

/// Allocates any workspace, and returns the function that queues the factorization of all the `matrices`.
std::function<void()> plan_cholesky(const Memory& matrices, int n, bool is_upper);

/// The same for LU. Pivots count from 1, and are `int`. With one matrix they may have 64 bits, which chooses
/// cuSOLVER's newer interface.
std::function<void()> plan_lu(const Memory& matrices, int n, const Memory& pivots);

}  // namespace bench::cuda
