#include "cublas_gemm.hpp"

#include <cublas_v2.h>

#include "handles.hpp"

namespace bench::cuda {
namespace {

cublasHandle_t handle() { return shared_handle<cublasHandle_t, cublasCreate>("cublasCreate"); }

cublasOperation_t operation(const BlasMatrix& matrix) {
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace

void gemm(Type type, const Product& p, const Memory& c, const Memory& a, const Memory& b) {
  const BlasMatrix left = p.blas_b(), right = p.blas_a();
  const auto multiply = [&](auto one, cudaDataType data, cublasComputeType_t sums) {
    const decltype(one) zero{};
    const auto status =
        p.batch == 1 ? cublasGemmEx(handle(), operation(left), operation(right), p.n, p.m, p.k, &one,
                                    b.data(), data, left.rows, a.data(), data, right.rows, &zero, c.data(),
                                    data, p.n, sums, CUBLAS_GEMM_DEFAULT)
                     : cublasGemmStridedBatchedEx(handle(), operation(left), operation(right), p.n, p.m, p.k,
                                                  &one, b.data(), data, left.rows, p.k * p.n, a.data(), data,
                                                  right.rows, p.m * p.k, &zero, c.data(), data, p.n,
                                                  p.m * p.n, p.batch, sums, CUBLAS_GEMM_DEFAULT);
    check(status, "cuBLAS's gemm");
  };
  if (type == Type::complex_f64) return multiply(double2{1, 0}, CUDA_C_64F, CUBLAS_COMPUTE_64F);
  if (type == Type::complex_f32) return multiply(float2{1, 0}, CUDA_C_32F, CUBLAS_COMPUTE_32F);
  if (type == Type::f64) return multiply(1.0, CUDA_R_64F, CUBLAS_COMPUTE_64F);
  multiply(1.0F, type == Type::f32 ? CUDA_R_32F : CUDA_R_16F, CUBLAS_COMPUTE_32F);
}

void gemv(Type type, const Product& p, const Memory& c, const Memory& a, const Memory& b) {
  const BlasMatrix shape = p.gemv_matrix();
  const Memory &matrix = p.m == 1 ? b : a, &vector = p.m == 1 ? a : b;
  const auto multiply = [&](auto one, auto function) {
    using T = decltype(one);
    const T zero{};
    check(function(handle(), operation(shape), shape.rows, shape.columns, &one, matrix.data<T>(), shape.rows,
                   vector.data<T>(), 1, &zero, c.data<T>(), 1),
          "cuBLAS's gemv");
  };
  if (type == Type::complex_f64) return multiply(double2{1, 0}, cublasZgemv);
  if (type == Type::complex_f32) return multiply(float2{1, 0}, cublasCgemv);
  if (type == Type::f64) return multiply(1.0, cublasDgemv);
  multiply(1.0F, cublasSgemv);
}

}  // namespace bench::cuda
