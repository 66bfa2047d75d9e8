#include "cublas_gemm.hpp"

#include <cublas_v2.h>

namespace bench::cuda {

void gemm(const Memory& c, const Memory& a, const Memory& b, int m, int n, int k, std::size_t element_bytes) {
  static const cublasHandle_t handle = [] {
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made), "cublasCreate");
    return made;
  }();
  const auto multiply = [&](auto one, cudaDataType type, cublasComputeType_t sums) {
    const decltype(one) zero = 0;
    // cuBLAS is column-major, so it computes the transpose.
    check(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.data(), type, n, a.data(), type, k,
                       &zero, c.data(), type, n, sums, CUBLAS_GEMM_DEFAULT),
          "cublasGemmEx");
  };
  if (element_bytes == sizeof(double)) return multiply(1.0, CUDA_R_64F, CUBLAS_COMPUTE_64F);
  multiply(1.0F, element_bytes == sizeof(float) ? CUDA_R_32F : CUDA_R_16F, CUBLAS_COMPUTE_32F);
}

}  // namespace bench::cuda
