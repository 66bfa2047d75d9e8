// The survey's matrix products, against cuBLAS or OpenBLAS.
#include <kiln/algo/gemm.hpp>
#include <kiln/lang/lang.hpp>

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

constexpr auto bias_and_gelu = [](kiln::Val<float> sum, const kiln::GemmIndex& at,
                                  kiln::Span<const float> bias) {
  const auto x = sum + bias[at.column];
  return native_divide(x, 1 + native_exp2(x * (gelu_linear + gelu_cubic * x * x)));
};

/// Whether all of `c` is written, and a sample of it is what `bias_and_gelu` makes of the product.
template <class T>
bool is_fused_product(const Product& p, const T* a, const T* b, const float* bias, std::span<const T> c,
                      double rounding) {
  bool is_right = std::ranges::none_of(c, [](float x) { return std::isnan(x); });
  for (std::size_t sample = 0; sample < 500; ++sample) {
    const std::size_t index = c.size() - 1 - scrambled(sample) % c.size();
    const std::size_t matrix = index / (p.m * p.n), i = index / p.n % p.m, j = index % p.n;
    double x = bias[j];
    for (std::size_t l = 0; l < p.k; ++l) {
      x += double{a[matrix * p.m * p.k + (p.transposed_a ? l * p.m + i : i * p.k + l)]} *
           b[matrix * p.k * p.n + (p.transposed_b ? j * p.k + l : l * p.n + j)];
    }
    const double expected =
        x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    is_right = is_right && std::abs(c[index] - expected) <= rounding * std::sqrt(p.k);
  }
  return is_right;
}

template <class T>
Trial tensor_trial_of(const kiln::Queue& queue, const Shape& shape, [[maybe_unused]] Peers peers) {
  const Product p = shape.product();
  const bool is_fused = shape.family == Family::fused;
  const HostInput a = random_input<T>(p.batch * p.m * p.k, shape.seed),
                  b = random_input<T>(p.batch * p.k * p.n, shape.seed + 1),
                  bias = random_input<float>(p.n, shape.seed + 2);
  const std::size_t results = p.batch * p.m * p.n;
  Trial trial(queue);
  trial.is_right = [=, rounding = shape.type == Type::bf16 ? 1.6e-2 : 2e-3](const Outputs& c) {
    if (!is_fused) return is_product(p, as<T>(*a).data(), as<T>(*b).data(), as<T>(c[0]).data(), rounding);
    return is_fused_product(p, as<T>(*a).data(), as<T>(*b).data(), as<float>(*bias).data(), as<T>(c[0]),
                            rounding);
  };
  trial.kiln.enqueue = [is_fused, c = matrices(trial.kiln.add_output<T>(queue, results), p.m, p.n, false),
                        left = matrices(upload<T>(queue, *a), p.m, p.k, p.transposed_a),
                        right = matrices(upload<T>(queue, *b), p.k, p.n, p.transposed_b),
                        offsets = upload<float>(queue, *bias)] {
    is_fused ? kiln::gemm(c, left, right, {.tf32 = true}, bias_and_gelu, offsets)
             : kiln::gemm(c, left, right, {.tf32 = true});
  };
#ifdef KILN_BENCH_CUDA
  if (peers == Peers::nvidia) {
    Contender& peer = trial.peers.emplace_back(is_fused ? "cuBLAS, a kernel" : "cuBLAS gemm");
    peer.enqueue = [=, type = shape.type, c = peer.add_cuda_output(results * sizeof(T)),
                    left = cuda::Memory(*a), right = cuda::Memory(*b), offsets = cuda::Memory(*bias)] {
      cuda::gemm(type, p, c, left, right);
      if (is_fused) cuda::add_bias_and_gelu(type, c, offsets);
    };
  }
#endif
  return trial;
}

}  // namespace

Trial tensor_trial(const kiln::Queue& queue, const Shape& shape, Peers peers) {
  if (shape.type == Type::f16) return tensor_trial_of<kiln::half>(queue, shape, peers);
  if (shape.type == Type::bf16) return tensor_trial_of<kiln::bfloat16>(queue, shape, peers);
  return tensor_trial_of<float>(queue, shape, peers);
}

Trial gemm_trial(const kiln::Queue& queue, const Shape& shape, Peers peers) {
  return with_blas_type(shape.type, [&]<class T>(T) { return gemm_trial_of<T>(queue, shape, peers); });
}

}  // namespace bench::survey
