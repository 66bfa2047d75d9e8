#include <kiln/algo/gemm.hpp>

#include "bench.hpp"
#include "cuda/cublas_gemm.hpp"
#include "reference.hpp"

#ifdef KILN_BENCH_CLBLAST
#include <clblast_c.h>
#endif

namespace {

/// A product of dense rows of random numbers, on the host and on the device.
template <class T>
struct RandomProduct {
  kiln::Queue queue;
  std::size_t m, n, k;
  std::vector<T> host_a = bench::random_values<T>(m * k, 1), host_b = bench::random_values<T>(k * n, 2);
  kiln::Array<T> a{queue, host_a}, b{queue, host_b};

  void check(const std::vector<T>& c, const std::string& who) const {
    bench::require(bench::is_product({m, n, k}, host_a.data(), host_b.data(), c.data()),
                   who + "'s product is wrong");
  }

  /// Times Kiln in turns with a peer, which `enqueue`s its product and can `wait` for it.
  bench::Result against(const std::string& peer, const std::function<void()>& enqueue,
                        const std::function<void()>& wait) const {
    kiln::Array<T> c(queue, m * n);
    kiln::GemmPolicy policy;
    const auto multiply = [&] { policy = kiln::gemm(view(c, {m, n}), view(a, {m, k}), view(b, {k, n})); };
    const auto contender = [&](const std::function<void()>& queue_one, const std::function<void()>& finish) {
      const auto timed = bench::batched(bench::is_gpu(queue) ? 10 : 1, queue_one, finish);
      return bench::is_gpu(queue) ? timed : bench::after_a_rest(timed);
    };
    const auto times =
        bench::best_times(7, {contender(multiply, [&] { queue.finish(); }), contender(enqueue, wait)});
    check(c.to_vector(), "Kiln");
    const double gigaflop = 2e-9 * static_cast<double>(m * n * k);
    return {.peer = peer,
            .seconds = times[0],
            .peer_seconds = times[1],
            .figures = {{"GFLOP/s", gigaflop / times[0]}, {"peer GFLOP/s", gigaflop / times[1]}},
            .note = to_string(policy)};
  }
};

#ifdef KILN_BENCH_CUDA
template <class T>
bench::Function against_cublas(int m, int n, int k, std::optional<double> target) {
  return [=](const kiln::Queue& queue) {
    const auto size = [](int x) { return static_cast<std::size_t>(x); };
    const RandomProduct<T> p{queue, size(m), size(n), size(k)};
    const bench::cuda::Memory a(p.host_a), b(p.host_b), c(p.m * p.n * sizeof(T));
    const auto type = sizeof(T) == 2   ? bench::Type::f16
                      : sizeof(T) == 4 ? bench::Type::f32
                                       : bench::Type::f64;
    const auto result =
        p.against("cuBLAS", [&] { bench::cuda::gemm(type, {p.m, p.n, p.k}, c, a, b); }, bench::cuda::finish);
    p.check(c.to_vector<T>(), "cuBLAS");
    return target ? result.at_least(*target) : result;
  };
}

const bench::Add sgemm_row("gemm_float_4096", against_cublas<float>(4096, 4096, 4096, 0.9),
                           bench::Devices::gpu_only);
const bench::Add odd_gemm_row("gemm_float_odd", against_cublas<float>(4000, 3000, 1001, 0.8),
                              bench::Devices::gpu_only);
const bench::Add half_gemm_row("gemm_half_4096", against_cublas<kiln::half>(4096, 4096, 4096, 0.5),
                               bench::Devices::gpu_only);
const bench::Add dgemm_row("gemm_double_4096", against_cublas<double>(4096, 4096, 4096, std::nullopt),
                           bench::Devices::gpu_only);
#endif

#ifdef KILN_BENCH_CLBLAST
const bench::Add clblast_row("gemm_clblast", [](const kiln::Queue& queue) {
  const std::size_t n = bench::is_gpu(queue) ? 4096 : 1024;
  const RandomProduct<float> p{queue, n, n, n};
  const kiln::Array<float> c(queue, n * n);
  cl_command_queue native = queue.native();
  // With its temporary memory given, CLBlast allocates nothing while it is timed.
  std::size_t bytes = 0;
  CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 0, n, 0,
                             n, 0, n, &native, &bytes);
  const kiln::Array<std::uint8_t> temporary(queue, bytes);
  const auto multiply = [&] {
    const auto status = CLBlastSgemmWithTempBuffer(
        CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, p.a.native(), 0, n,
        p.b.native(), 0, n, 0, c.native(), 0, n, &native, nullptr, temporary.native());
    bench::require(status == CLBlastSuccess, "CLBlast failed with status " + std::to_string(status));
  };
  const auto result = p.against("CLBlast as shipped", multiply, [&] { queue.finish(); });
  p.check(c.to_vector(), "CLBlast");
  return result.at_least(bench::is_gpu(queue) ? 1.4 : 3);
});
#endif

#ifdef KILN_BENCH_OPENBLAS
const bench::Add openblas_row("gemm_openblas", [](const kiln::Queue& queue) {
  constexpr int n = 1024;
  const RandomProduct<float> p{queue, n, n, n};
  std::vector<float> c(p.host_a.size());
  const auto multiply = [&] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, p.host_a.data(), n, p.host_b.data(), n,
                0, c.data(), n);
  };
  const auto result = p.against("OpenBLAS", multiply, [] {});
  p.check(c, "OpenBLAS");
  return bench::is_gpu(queue) ? result : result.at_least(0.6);
});

/// A row-major matrix of `float`, or its transpose, times a vector, in batches as an iterative solver makes
/// them.
bench::Function gemv_against_openblas(int rows, int columns, bool is_transposed) {
  return [=](const kiln::Queue& queue) {
    const auto m = static_cast<std::size_t>(is_transposed ? columns : rows),
               k = static_cast<std::size_t>(is_transposed ? rows : columns);
    const RandomProduct<float> p{queue, m, 1, k};
    std::vector<float> stored = p.host_a, y(m);
    for (std::size_t i = 0; is_transposed && i < stored.size(); ++i) stored[i] = p.host_a[i % m * k + i / m];
    const kiln::Array<float> matrix(queue, stored);
    kiln::Array<float> c(queue, m);
    const auto a = is_transposed ? view(matrix, {k, m}).transposed() : view(matrix, {m, k});
    const auto by_kiln = [&] { kiln::gemm(view(c, {m, 1}), a, view(p.b, {k, 1})); };
    const auto by_peer = [&] {
      cblas_sgemv(CblasRowMajor, is_transposed ? CblasTrans : CblasNoTrans, rows, columns, 1, stored.data(),
                  columns, p.host_b.data(), 1, 0, y.data(), 1);
    };
    const auto times =
        bench::best_times(5, {bench::after_a_rest(bench::batched(10, by_kiln, [&] { queue.finish(); })),
                              bench::after_a_rest(bench::batched(10, by_peer, [] {}))});
    p.check(c.to_vector(), "Kiln");
    p.check(y, "OpenBLAS");
    const bench::Result result{.peer = "OpenBLAS",
                               .seconds = times[0],
                               .peer_seconds = times[1],
                               .figures = {{"GB/s", 4e-9 * static_cast<double>(m * k) / times[0]}}};
    return bench::is_gpu(queue) ? result : result.at_least(0.8);
  };
}

const bench::Add gemv_rows[] = {{"gemv 5000 x 6000", gemv_against_openblas(5000, 6000, false)},
                                {"gemv 5000 x 6000, transposed", gemv_against_openblas(5000, 6000, true)},
                                {"gemv 10^6 x 30", gemv_against_openblas(1000000, 30, false)},
                                {"gemv 10^6 x 30, transposed", gemv_against_openblas(1000000, 30, true)},
                                {"gemv 1000 x 1000", gemv_against_openblas(1000, 1000, false)},
                                {"gemv 1000 x 1000, transposed", gemv_against_openblas(1000, 1000, true)}};
#endif

}  // namespace
