#include "cusparse_product.hpp"

#include <cublas_v2.h>
#include <cusparse.h>

#include <utility>

#include "handles.hpp"

namespace bench::cuda {
namespace {

auto describe(const Memory& vector) {
  return owned<cusparseDnVecDescr_t>("cusparseCreateDnVec", cusparseDestroyDnVec, cusparseCreateDnVec,
                                     vector.bytes() / sizeof(double), vector.data(), CUDA_R_64F);
}

/// cuBLAS cannot divide two scalars on the GPU.
__global__ void find_step(double* alpha, double* minus_alpha, const double* rr, const double* pq) {
  *alpha = *rr / *pq;
  *minus_alpha = -*alpha;
}

/// cuBLAS would take two passes for `p = r + beta * p`, and a launch for `beta`.
__global__ void turn_direction(double* __restrict__ p, const double* __restrict__ r, const double* rr,
                               const double* last_rr, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) p[i] = r[i] + *rr / *last_rr * p[i];
}

}  // namespace

std::function<void()> plan_cusparse(const DeviceCsr& a, int algorithm, const Memory& x, const Memory& y) {
  // cuSPARSE does not promise that a zero beta hides a NaN in y. So y starts as bytes of 0x7F, or 1.4e306.
  check(cudaMemset(y.data(), 0x7F, y.bytes()), "cudaMemset");
  // What preprocessing finds is kept with the descriptor, so each plan has its own.
  const auto matrix = owned<cusparseSpMatDescr_t>(
      "cusparseCreateCsr", cusparseDestroySpMat, cusparseCreateCsr, a.rows, a.columns,
      a.values.bytes() / sizeof(double), a.row_starts.data(), a.column_indices.data(), a.values.data(),
      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  // The descriptors do not own the memory, so this holds it.
  const auto call = [a, x, y, algorithm, matrix, in = describe(x), out = describe(y)](
                        auto function, auto* last, const char* action) {
    static const double one = 1, zero = 0;
    check(function(shared_handle<cusparseHandle_t, cusparseCreate>("cusparseCreate"),
                   CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix.get(), in.get(), &zero, out.get(),
                   CUDA_R_64F, algorithm == 1 ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2, last),
          action);
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes, "cusparseSpMV_bufferSize");
  const Memory buffer(bytes + 1);  // It may ask for none.
  call(cusparseSpMV_preprocess, buffer.data(), "cusparseSpMV_preprocess");
  return [=] { call(cusparseSpMV, buffer.data(), "cusparseSpMV"); };
}

std::function<void()> plan_cusparse_cg(const DeviceCsr& a, int algorithm, const Memory& b, const Memory& x,
                                       int steps) {
  const auto blas = owned<cublasHandle_t>("cublasCreate", cublasDestroy, cublasCreate);
  check(cublasSetPointerMode(blas.get(), CUBLAS_POINTER_MODE_DEVICE), "cublasSetPointerMode");
  const auto n = static_cast<int>(a.rows);
  const Memory r(b.bytes()), p(b.bytes()), q(b.bytes()), scalars(5 * sizeof(double));
  return [=, multiply = plan_cusparse(a, algorithm, p, q)] {
    const auto dot = [&](const Memory& u, const Memory& v, double* result) {
      check(cublasDdot(blas.get(), n, u.data<double>(), 1, v.data<double>(), 1, result), "cublasDdot");
    };
    const auto axpy = [&](const double* factor, const Memory& u, const Memory& v) {
      check(cublasDaxpy(blas.get(), n, factor, u.data<double>(), 1, v.data<double>(), 1), "cublasDaxpy");
    };
    double *rr = scalars.data<double>(), *last_rr = rr + 1, *pq = rr + 2, *alpha = rr + 3,
           *minus_alpha = rr + 4;
    check(cudaMemsetAsync(x.data(), 0, x.bytes()), "cudaMemsetAsync");
    r.copy_from(b);
    p.copy_from(b);
    dot(r, r, rr);
    for (int step = 0; step < steps; ++step) {
      multiply();
      dot(p, q, pq);
      find_step<<<1, 1>>>(alpha, minus_alpha, rr, pq);
      axpy(alpha, p, x);
      axpy(minus_alpha, q, r);
      std::swap(rr, last_rr);
      dot(r, r, rr);
      turn_direction<<<(n + 255) / 256, 256>>>(p.data<double>(), r.data<double>(), rr, last_rr, n);
    }
    check(cudaGetLastError(), "a launch of conjugate gradients");
  };
}

}  // namespace bench::cuda
