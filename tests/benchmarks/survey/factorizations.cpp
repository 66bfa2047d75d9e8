// The survey's Cholesky and LU factorizations, against cuSOLVER and cuBLAS, or OpenBLAS's LAPACK.
#include <kiln/linalg/factorizations.hpp>

#include "../cuda/cusolver_factors.hpp"
#include "trial.hpp"

#ifdef KILN_BENCH_OPENBLAS
#include <f77blas.h>
#endif

namespace bench::survey {
namespace {

/// Random matrices to factor in place. A peer takes the same bytes by columns, so it needs no transpose.
struct DenseProblem {
  explicit DenseProblem(const Shape& shape)
      : n(shape.extents[0]), batch(shape.batch), is_lu(shape.operation == Operation::lu) {
    const auto bytes = random_input<double>(batch * n * n, shape.seed, value_from<double>);
    // A symmetric matrix whose diagonal outweighs the rest is positive definite.
    for (std::size_t row = 0; !is_lu && row < batch * n; ++row) {
      double* const a = &as_writable<double>(*bytes)[row / n * n * n];
      const std::size_t i = row % n;
      for (std::size_t j = 0; j < i; ++j) a[i * n + j] = a[j * n + i];
      a[i * n + i] += static_cast<double>(n + 1);
    }
    matrices = bytes;
  }

  /// Freivalds's check of one matrix, that L (U s) is P A s for a vector of signs, within the bound of
  /// rounding. `pivots` count from 0. Partial pivoting leaves no element of L above 1.
  [[nodiscard]] bool is_factoring(const double* a, const double* factors, const std::int64_t* pivots,
                                  bool by_columns) const {
    const auto at = [&](std::size_t i, std::size_t j) { return factors[by_columns ? j * n + i : i * n + j]; };
    std::vector<double> signs(n), upper(n), upper_bound(n);
    for (std::size_t j = 0; j < n; ++j) signs[j] = scrambled(j + 1) % 2 == 0 ? 1 : -1;
    std::vector<double> wanted = times_vector(a, n, by_columns, signs);
    const double tolerance = 8 * std::sqrt(n) * std::numeric_limits<double>::epsilon();
    for (std::size_t i = 0; i < n; ++i) {
      if (is_lu && (std::cmp_less(pivots[i], i) || std::cmp_greater_equal(pivots[i], n))) return false;
      if (is_lu) std::swap(wanted[i], wanted[pivots[i]]);
      for (std::size_t j = i; j < n; ++j) {
        const double u = is_lu ? at(i, j) : at(j, i);
        upper[i] += u * signs[j];
        upper_bound[i] += std::abs(u);
      }
      double sum = 0, bound = 0;
      for (std::size_t j = 0; j <= i; ++j) {
        const double l = is_lu && j == i ? 1 : at(i, j);
        if (is_lu && std::abs(l) > 1 + tolerance) return false;
        sum += l * upper[j];
        bound += std::abs(l) * upper_bound[j];
      }
      if (!std::isfinite(bound) || std::abs(sum - wanted[i]) > tolerance * bound) return false;
    }
    return true;
  }

  /// The check of a contender's factors and of any pivots, which count from 1 if it stores `by_columns`.
  template <class Pivot = int>
  [[nodiscard]] std::function<bool(const Outputs&)> check(bool by_columns) const {
    return [*this, by_columns](const Outputs& out) {
      std::vector<std::int64_t> pivots(n);
      for (std::size_t m = 0; m < batch; ++m) {
        for (std::size_t i = 0; is_lu && i < n; ++i)
          pivots[i] = as<Pivot>(out[1])[m * n + i] - (by_columns ? 1 : 0);
        if (!is_factoring(&as<double>(*matrices)[m * n * n], &as<double>(out[0])[m * n * n], pivots.data(),
                          by_columns))
          return false;
      }
      return true;
    };
  }

  std::size_t n, batch;
  bool is_lu;
  HostInput matrices;
};

// Peers may give either triangle of Cholesky. The upper one by columns is the lower one by rows.

#ifdef KILN_BENCH_OPENBLAS
void add_lapack(Trial& trial, const char* name, const DenseProblem& problem, bool is_upper = false) {
  Contender& peer = trial.peers.emplace_back(name);
  Bytes* const factors = &peer.add_host_output(problem.matrices->size());
  int* const pivots = as_writable<int>(peer.add_host_output(problem.batch * problem.n * sizeof(int))).data();
  peer.restore = [=] { std::ranges::copy(*problem.matrices, factors->begin()); };
  peer.enqueue = [=] {
    openblas_batch(problem.batch, [&](std::size_t m) {
      double* const a = &as_writable<double>(*factors)[m * problem.n * problem.n];
      int n = static_cast<int>(problem.n), status = 0;
      char triangle = is_upper ? 'U' : 'L';
      problem.is_lu ? dgetrf_(&n, &n, a, &n, pivots + m * problem.n, &status)
                    : dpotrf_(&triangle, &n, a, &n, &status);
    });
  };
  peer.is_right = problem.check(!is_upper);
  trial.needs_rests = true;
}
#endif

#ifdef KILN_BENCH_CUDA
template <class Pivot = int>
void add_nvidia(Trial& trial, const char* name, const DenseProblem& problem, bool is_upper = false) {
  Contender& peer = trial.peers.emplace_back(name);
  const cuda::Memory factors = peer.add_cuda_output(problem.matrices->size());
  const auto n = static_cast<int>(problem.n);
  peer.restore = [factors, input = cuda::Memory(*problem.matrices)] { factors.copy_from(input); };
  peer.enqueue = problem.is_lu
                     ? cuda::plan_lu(factors, n, peer.add_cuda_output(problem.batch * n * sizeof(Pivot)))
                     : cuda::plan_cholesky(factors, n, is_upper);
  peer.is_right = problem.check<Pivot>(!is_upper);
}
#endif

}  // namespace

Trial factorization_trial(const kiln::Queue& queue, const Shape& shape, [[maybe_unused]] Peers peers) {
  const DenseProblem problem(shape);
  const std::size_t n = problem.n, batch = problem.batch;
  Trial trial(queue);
  trial.is_right = problem.check(false);
  const auto factors = trial.kiln.add_output<double>(queue, batch * n * n);
  trial.kiln.restore = [factors, input = upload<double>(queue, *problem.matrices)] { factors.write(input); };
  const auto all = view(factors, {batch, n, n});
  if (problem.is_lu) {
    trial.kiln.enqueue = [all, pivots = trial.kiln.add_output<int>(queue, batch * n)] {
      kiln::lu(all, pivots);
    };
  } else {
    trial.kiln.enqueue = [all] { kiln::cholesky(all); };
  }
#ifdef KILN_BENCH_OPENBLAS
  if (peers == Peers::host) {
    add_lapack(trial, problem.is_lu ? "OpenBLAS" : "OpenBLAS, lower", problem);
    if (!problem.is_lu) add_lapack(trial, "OpenBLAS, upper", problem, true);
  }
#endif
#ifdef KILN_BENCH_CUDA
  if (peers == Peers::nvidia && problem.is_lu) {
    add_nvidia(trial, batch > 1 ? "cuBLAS" : "cuSOLVER Dgetrf", problem);
    if (batch == 1) add_nvidia<std::int64_t>(trial, "cuSOLVER Xgetrf", problem);
  } else if (peers == Peers::nvidia) {
    add_nvidia(trial, "cuSOLVER, lower", problem);
    add_nvidia(trial, "cuSOLVER, upper", problem, true);
  }
#endif
  return trial;
}

}  // namespace bench::survey
