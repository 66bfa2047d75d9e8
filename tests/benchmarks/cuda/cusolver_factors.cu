#include "cusolver_factors.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "handles.hpp"

namespace bench::cuda {
namespace {

cusolverDnHandle_t solver() {
  return shared_handle<cusolverDnHandle_t, cusolverDnCreate>("cusolverDnCreate");
}
cusolverDnParams_t defaults() {
  return shared_handle<cusolverDnParams_t, cusolverDnCreateParams>("cusolverDnCreateParams");
}

/// What the batched calls take. Nothing reads the statuses, since the factors themselves are checked.
struct Batch {
  int count;
  Memory matrices, addresses, statuses;
};

Batch batch_of(const Memory& matrices, std::size_t n) {
  std::vector<double*> addresses(matrices.bytes() / sizeof(double) / (n * n));
  for (std::size_t i = 0; i < addresses.size(); ++i) addresses[i] = matrices.data<double>() + i * n * n;
  return {static_cast<int>(addresses.size()), matrices, Memory(addresses),
          Memory(addresses.size() * sizeof(int))};
}

/// The newer interface takes a workspace on the GPU and another on the host. Either may be empty.
template <class Measure, class Factor>
std::function<void()> with_workspaces(Measure measure, Factor factor) {
  std::size_t on_device = 0, on_host = 0;
  check(measure(&on_device, &on_host), "asking cuSOLVER for its workspaces' sizes");
  return [=, device = Memory(on_device + 1), host = std::make_shared<std::vector<char>>(on_host + 1)] {
    check(factor(device.data(), on_device, host->data(), on_host), "cuSOLVER's factorization");
  };
}

}  // namespace

std::function<void()> plan_cholesky(const Memory& matrices, int n, bool is_upper) {
  const cublasFillMode_t triangle = is_upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  const Batch batch = batch_of(matrices, n);
  if (batch.count > 1) {
    return [=] {
      check(cusolverDnDpotrfBatched(solver(), triangle, n, batch.addresses.data<double*>(), n,
                                    batch.statuses.data<int>(), batch.count),
            "cusolverDnDpotrfBatched");
    };
  }
  return with_workspaces(
      [=](auto... sizes) {
        return cusolverDnXpotrf_bufferSize(solver(), defaults(), triangle, n, CUDA_R_64F, matrices.data(), n,
                                           CUDA_R_64F, sizes...);
      },
      [=](auto... workspaces) {
        return cusolverDnXpotrf(solver(), defaults(), triangle, n, CUDA_R_64F, matrices.data(), n, CUDA_R_64F,
                                workspaces..., batch.statuses.data<int>());
      });
}

std::function<void()> plan_lu(const Memory& matrices, int n, const Memory& pivots) {
  const Batch batch = batch_of(matrices, n);
  if (batch.count > 1) {
    return [=] {
      check(cublasDgetrfBatched(shared_handle<cublasHandle_t, cublasCreate>("cublasCreate"), n,
                                batch.addresses.data<double*>(), n, pivots.data<int>(),
                                batch.statuses.data<int>(), batch.count),
            "cublasDgetrfBatched");
    };
  }
  if (pivots.bytes() == n * sizeof(int)) {
    int elements = 0;
    check(cusolverDnDgetrf_bufferSize(solver(), n, n, matrices.data<double>(), n, &elements),
          "cusolverDnDgetrf_bufferSize");
    return [=, workspace = Memory(elements * sizeof(double) + 1)] {
      check(cusolverDnDgetrf(solver(), n, n, matrices.data<double>(), n, workspace.data<double>(),
                             pivots.data<int>(), batch.statuses.data<int>()),
            "cusolverDnDgetrf");
    };
  }
  return with_workspaces(
      [=](auto... sizes) {
        return cusolverDnXgetrf_bufferSize(solver(), defaults(), n, n, CUDA_R_64F, matrices.data(), n,
                                           CUDA_R_64F, sizes...);
      },
      [=](auto... workspaces) {
        return cusolverDnXgetrf(solver(), defaults(), n, n, CUDA_R_64F, matrices.data(), n,
                                pivots.data<std::int64_t>(), CUDA_R_64F, workspaces...,
                                batch.statuses.data<int>());
      });
}

}  // namespace bench::cuda
