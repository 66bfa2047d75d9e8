#include "cublas_gemm.hpp"

#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "handles.hpp"

namespace bench::cuda {
namespace {

cublasHandle_t handle() { return shared_handle<cublasHandle_t, cublasCreate>("cublasCreate"); }

cublasOperation_t operation(const BlasMatrix& matrix) {
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/// A thread takes 16 bytes, which may span rows.
template <class T>
__global__ void bias_and_gelu(T* c, const float* __restrict__ bias, unsigned size, unsigned columns) {
  constexpr unsigned width = 16 / sizeof(T);
  const unsigned first = (blockIdx.x * blockDim.x + threadIdx.x) * width;
  const auto finished = [](float x) {
    return __fdividef(x, 1 + exp2f(x * (gelu_linear + gelu_cubic * x * x)));
  };
  if (first + width > size) {
    for (unsigned i = first; i < size; ++i) c[i] = T(finished(float(c[i]) + bias[i % columns]));
    return;
  }
  alignas(16) T run[width];
  alignas(16) float offsets[width];
  *reinterpret_cast<uint4*>(run) = *reinterpret_cast<const uint4*>(c + first);
  const unsigned column = first % columns;
  if (column % 4 == 0 && column + width <= columns) {
    for (unsigned i = 0; i < width; i += 4)
      *reinterpret_cast<float4*>(offsets + i) = *reinterpret_cast<const float4*>(bias + column + i);
  } else {
    for (unsigned i = 0; i < width; ++i)
      offsets[i] = bias[column + i < columns ? column + i : column + i - columns];
  }
  for (unsigned i = 0; i < width; ++i) run[i] = T(finished(float(run[i]) + offsets[i]));
  *reinterpret_cast<uint4*>(c + first) = *reinterpret_cast<const uint4*>(run);
}

}  // namespace

void add_bias_and_gelu(Type type, const Memory& c, const Memory& bias) {
  const auto launch = [&](auto* elements) {
    bias_and_gelu<<<c.bytes() / (16 * 256) + 1, 256>>>(
        elements, bias.data<float>(), c.bytes() / sizeof *elements, bias.bytes() / sizeof(float));
    check(cudaGetLastError(), "launching bias_and_gelu");
  };
  if (type == Type::f16) return launch(c.data<__half>());
  if (type == Type::bf16) return launch(c.data<__nv_bfloat16>());
  launch(c.data<float>());
}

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
  if (type == Type::tf32) return multiply(1.0F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  if (type == Type::bf16) return multiply(1.0F, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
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
