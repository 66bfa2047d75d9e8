#include "cublas_gemm.hpp"

#include <cublas_v2.h>

namespace bench::cuda {

void gemm(const Memory& c, const Memory& a, const Memory& b, int m, int n, int k, bool is_half) {
  static const cublasHandle_t handle = [] {
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made), "cublasCreate");
    return made;
  }();
  const float one = 1, zero = 0;
  const cudaDataType type = is_half ? CUDA_R_16F : CUDA_R_32F;
  // cuBLAS is column-major, so it computes the transpose.
  check(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.data(), type, n, a.data(), type, k,
                     &zero, c.data(), type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
}

}  // namespace bench::cuda
