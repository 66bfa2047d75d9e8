// cuSPARSE's product, and conjugate gradients made of it and cuBLAS.
#pragma once

#include "cuda.hpp"

namespace bench::cuda {

/// A copy of a matrix on the GPU.
struct DeviceCsr {
  explicit DeviceCsr(const Csr& a)
      : rows(a.rows),
        columns(a.columns),
        row_starts(a.row_starts),
        column_indices(a.column_indices),
        values(a.values) {}

  std::size_t rows, columns;
  Memory row_starts, column_indices, values;
};

/// Preprocesses the matrix for cuSPARSE's CSR `algorithm`, which is 1 or 2, and returns the function that
/// queues `y = a * x`.
std::function<void()> plan_cusparse(const DeviceCsr& a, int algorithm, const Memory& x, const Memory& y);

/// The same for `steps` steps of conjugate gradients from `x = 0`. Scalars stay on the GPU, and nothing
/// waits.
std::function<void()> plan_cusparse_cg(const DeviceCsr& a, int algorithm, const Memory& b, const Memory& x,
                                       int steps);

}  // namespace bench::cuda
