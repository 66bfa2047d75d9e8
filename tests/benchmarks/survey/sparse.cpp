// The survey's sparse products and conjugate gradients, against cuSPARSE or Eigen, and the analysis of a
// matrix.
#include <kiln/linalg/solvers.hpp>
#include <kiln/linalg/sparse_matrix.hpp>

#include <optional>

#include "../cuda/cusparse_product.hpp"
#include "../sparse_peers/eigen.hpp"
#include "matrices.hpp"
#include "trial.hpp"

namespace bench::survey {
namespace {

using Sparse = kiln::SparseMatrix<double>;

double host_dot(std::span<const double> x, std::span<const double> y) {
  return std::transform_reduce(x.begin(), x.end(), y.begin(), 0.0);
}

/// A shape's matrix, and a random vector with an element for each column.
struct SparseProblem {
  explicit SparseProblem(const Shape& shape)
      : a(std::make_shared<Csr>(generate_matrix(shape))),
        vector(random_input<double>(a->columns, shape.seed)) {}

  [[nodiscard]] Sparse on(const kiln::Queue& queue) const {
    return {queue, a->rows, a->columns, a->row_starts, a->column_indices, a->values};
  }

  /// Whether each element of `y` is that of the product, within the bound of its row's rounding.
  [[nodiscard]] bool is_product(std::span<const double> y) const {
    for (std::size_t row = 0; row < a->rows; ++row) {
      double sum = 0, bound = 0;
      for (int entry = a->row_starts[row]; entry < a->row_starts[row + 1]; ++entry) {
        const double term = a->values[entry] * as<double>(*vector)[a->column_indices[entry]];
        sum += term;
        bound += std::abs(term) * std::numeric_limits<double>::epsilon();
      }
      const bool is_close =
          std::abs(y[row] - sum) <= bound * (a->row_starts[row + 1] - a->row_starts[row] + 1);
      if (!is_close) return false;
    }
    return true;
  }

  /// Sets `y = a * x` on the host.
  void multiply(std::span<const double> x, std::vector<double>& y) const {
    const auto multiply_rows = [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        double sum = 0;
        for (int entry = a->row_starts[row]; entry < a->row_starts[row + 1]; ++entry)
          sum += a->values[entry] * x[a->column_indices[entry]];
        y[row] = sum;
      }
    };
    in_parallel(a->rows, multiply_rows, 10'000);
  }

  /// What each step of conjugate gradients lowers, with the vector as the right side. It starts at 0.
  [[nodiscard]] double energy(std::span<const double> x) const {
    std::vector<double> ax(x.size());
    multiply(x, ax);
    return host_dot(x, ax) / 2 - host_dot(x, as<double>(*vector));
  }

  /// The host's result of so many steps from 0.
  [[nodiscard]] std::vector<double> iterate(int steps) const {
    const auto b = as<double>(*vector);
    std::vector<double> x(b.size()), r(b.begin(), b.end()), p = r, q = x;
    double rr = host_dot(r, r);
    for (int step = 0; step < steps; ++step) {
      multiply(p, q);
      const double alpha = rr / host_dot(p, q), last_rr = rr;
      for (std::size_t i = 0; i < x.size(); ++i) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
      }
      rr = host_dot(r, r);
      for (std::size_t i = 0; i < x.size(); ++i) p[i] = r[i] + rr / last_rr * p[i];
    }
    return x;
  }

  std::shared_ptr<const Csr> a;
  HostInput vector;
};

/// Adds the peers that multiply by the vector, or with `steps`, that take as many of conjugate gradients.
void add_sparse_peers([[maybe_unused]] Trial& trial, [[maybe_unused]] const SparseProblem& problem,
                      [[maybe_unused]] Peers peers, [[maybe_unused]] int steps = 0) {
#ifdef KILN_BENCH_EIGEN
  if (peers == Peers::host) {
    Contender& peer = trial.peers.emplace_back("Eigen");
    double* const out = as_writable<double>(peer.add_host_output(problem.a->rows * sizeof(double))).data();
    peer.enqueue = [=, in = as<double>(*problem.vector).data()] {
      steps == 0 ? eigen_product(*problem.a, in, out) : eigen_cg(*problem.a, in, out, steps);
    };
    trial.needs_rests = true;
  }
#endif
#ifdef KILN_BENCH_CUDA
  if (peers == Peers::nvidia) {
    const cuda::DeviceCsr a(*problem.a);
    const cuda::Memory in(*problem.vector);
    for (const int algorithm : {1, 2}) {
      Contender& peer = trial.peers.emplace_back("cuSPARSE algorithm " + std::to_string(algorithm));
      const cuda::Memory out = peer.add_cuda_output(a.rows * sizeof(double));
      peer.enqueue = steps == 0 ? cuda::plan_cusparse(a, algorithm, in, out)
                                : cuda::plan_cusparse_cg(a, algorithm, in, out, steps);
    }
  }
#endif
}

/// Makes a contender multiply by the vector, `count` times.
void set_products(Contender& side, const kiln::Queue& queue, const SparseProblem& problem, int count) {
  side.enqueue = [count, a = problem.on(queue), x = upload<double>(queue, *problem.vector),
                  y = side.add_output<double>(queue, problem.a->rows)] {
    for (int i = 0; i < count; ++i) y.write(a * x);
  };
}

}  // namespace

Trial sparse_trial(const kiln::Queue& queue, const Shape& shape, Peers peers) {
  const SparseProblem problem(shape);
  Trial trial(queue);
  trial.is_right = [problem](const Outputs& y) { return problem.is_product(as<double>(y[0])); };
  set_products(trial.kiln, queue, problem, 1);
  add_sparse_peers(trial, problem, peers);
  return trial;
}

Trial analysis_trial(const kiln::Queue& queue, const Shape& shape, Peers /*peers*/) {
  const SparseProblem problem(shape);
  const Csr& a = *problem.a;
  Trial trial(queue);
  trial.is_right = [problem](const Outputs& y) { return problem.is_product(as<double>(y[0])); };
  set_products(trial.peers.emplace_back("30 products", queue), queue, problem, 30);

  const auto on_device = [&]<class T>(const std::vector<T>& host) {
    kiln::Array<T> array(queue, host);
    return kiln::Slice<const T>(array);
  };
  const auto made = std::make_shared<std::optional<Sparse>>();
  trial.kiln.restore = [made] { made->reset(); };
  trial.kiln.enqueue = [made, queue, rows = a.rows, columns = a.columns, starts = on_device(a.row_starts),
                        indices = on_device(a.column_indices), values = on_device(a.values)] {
    made->emplace(queue, rows, columns, starts, indices, values);
  };
  // The last matrix that was made is checked by its product.
  trial.kiln.outputs.emplace_back([made, x = upload<double>(queue, *problem.vector)] {
    const std::vector<double> y = (made->value() * x).to_vector();
    const auto bytes = std::as_bytes(std::span(y));
    return Bytes(bytes.begin(), bytes.end());
  });
  return trial;
}

Trial cg_trial(const kiln::Queue& queue, const Shape& shape, Peers peers) {
  const SparseProblem problem(shape);
  Trial trial(queue);
  // Rounding can delay the method by a step or two, so two right results differ too much to be compared. Each
  // must have come as far as the host's with five steps fewer.
  trial.is_right = [problem, wanted = problem.energy(problem.iterate(cg_steps - 5))](const Outputs& x) {
    return problem.energy(as<double>(x[0])) <= wanted * (1 - 1e-9);
  };
  trial.kiln.enqueue = [a = problem.on(queue), b = upload<double>(queue, *problem.vector),
                        x = trial.kiln.add_output<double>(queue, problem.a->rows)] {
    x.fill(0);
    const auto result = kiln::conjugate_gradients(a, b, x, {.tolerance = 0, .max_iterations = cg_steps});
    require(std::cmp_equal(result.iterations, cg_steps), "Kiln's solver stopped early");
  };
  add_sparse_peers(trial, problem, peers, cg_steps);
  return trial;
}

}  // namespace bench::survey
