// The survey's matrix products, against cuBLAS or OpenBLAS.
#include <kiln/algo/gemm.hpp>

#include "../cuda/cublas_gemm.hpp"
#include "trial.hpp"

namespace bench::survey {
namespace {

template <class T>
kiln::ArrayView<T, 3> matrices(const kiln::Slice<T>& elements, std::size_t rows, std::size_t columns,
                               bool transposed) {
  const std::size_t batch = elements.size() / (rows * columns);
  if (transposed) return view(elements, {batch, columns, rows}).template permuted<0, 2, 1>();
  return view(elements, {batch, rows, columns});
}

#ifdef KILN_BENCH_OPENBLAS
/// One product of a batch.
template <class T>
void openblas_product(const Product& p, T* c, const T* a, const T* b) {
  const auto multiply = [&](auto gemm, auto gemv, auto one, auto zero) {
    const auto operation = [](const BlasMatrix& x) { return x.transposed ? CblasTrans : CblasNoTrans; };
    const BlasMatrix left = p.blas_b(), right = p.blas_a(), matrix = p.gemv_matrix();
    const auto m = static_cast<int>(p.m), n = static_cast<int>(p.n), k = static_cast<int>(p.k);
    if (p.is_gemv()) {
      gemv(CblasColMajor, operation(matrix), matrix.rows, matrix.columns, one, m == 1 ? b : a, matrix.rows,
           m == 1 ? a : b, 1, zero, c, 1);
    } else {
      gemm(CblasColMajor, operation(left), operation(right), n, m, k, one, b, left.rows, a, right.rows, zero,
           c, n);
    }
  };
  const T one = 1, zero = 0;
  if constexpr (std::same_as<T, float>) multiply(cblas_sgemm, cblas_sgemv, one, zero);
  if constexpr (std::same_as<T, double>) multiply(cblas_dgemm, cblas_dgemv, one, zero);
  if constexpr (std::same_as<T, std::complex<float>>) multiply(cblas_cgemm, cblas_cgemv, &one, &zero);
  if constexpr (std::same_as<T, std::complex<double>>) multiply(cblas_zgemm, cblas_zgemv, &one, &zero);
}
#endif

template <class T>
Trial gemm_trial_of(const kiln::Queue& queue, const Shape& shape, [[maybe_unused]] Peers peers) {
  const Product p = shape.product();
  const HostInput a = random_input<T>(p.batch * p.m * p.k, shape.seed),
                  b = random_input<T>(p.batch * p.k * p.n, shape.seed + 1);
  const std::size_t results = p.batch * p.m * p.n;
  Trial trial(queue);
  trial.is_right = [=](const Outputs& c) {
    return is_product(p, as<T>(*a).data(), as<T>(*b).data(), as<T>(c[0]).data());
  };
  trial.kiln.enqueue = [c = matrices(trial.kiln.add_output<T>(queue, results), p.m, p.n, false),
                        left = matrices(upload<T>(queue, *a), p.m, p.k, p.transposed_a),
                        right = matrices(upload<T>(queue, *b), p.k, p.n, p.transposed_b)] {
    kiln::gemm(c, left, right);
  };
#ifdef KILN_BENCH_OPENBLAS
  if (peers == Peers::host) {
    Contender& peer = trial.peers.emplace_back("OpenBLAS");
    T* const c = as_writable<T>(peer.add_host_output(results * sizeof(T))).data();
    peer.enqueue = [=] {
      openblas_batch(p.batch, [&](std::size_t i) {
        openblas_product(p, c + i * p.m * p.n, &as<T>(*a)[i * p.m * p.k], &as<T>(*b)[i * p.k * p.n]);
      });
    };
    trial.needs_rests = true;
  }
#endif
#ifdef KILN_BENCH_CUDA
  if (peers == Peers::nvidia) {
    const cuda::Memory left(*a), right(*b);
    const auto add = [&](const char* name, auto multiply) {
      Contender& peer = trial.peers.emplace_back(name);
      peer.enqueue = [=, type = shape.type, c = peer.add_cuda_output(results * sizeof(T))] {
        multiply(type, p, c, left, right);
      };
    };
    add("cuBLAS gemm", cuda::gemm);
    if (p.is_gemv()) add("cuBLAS gemv", cuda::gemv);
  }
#endif
  return trial;
}

}  // namespace

Trial gemm_trial(const kiln::Queue& queue, const Shape& shape, Peers peers) {
  return with_blas_type(shape.type, [&]<class T>(T) { return gemm_trial_of<T>(queue, shape, peers); });
}

}  // namespace bench::survey
