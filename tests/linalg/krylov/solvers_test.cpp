// The solvers and the preconditioners, against residuals that the host computes. All matrices are
// tridiagonal, so that they share their kernels.
#include <doctest/doctest.h>

#include <kiln/linalg/preconditioners.hpp>
#include <kiln/linalg/solvers.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/drivers.hpp"
#include "support/messages.hpp"

namespace kiln::test {
namespace {

using Wide = std::complex<double>;
using Floats = std::vector<float>;

enum class Solver : std::uint8_t { cg, bicgstab, gmres };
constexpr std::array all_solvers{Solver::cg, Solver::bicgstab, Solver::gmres};
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

SolverResult solve(Solver solver, auto&&... arguments) {
  if (solver == Solver::cg) return conjugate_gradients(arguments...);
  return solver == Solver::bicgstab ? bicgstab(arguments...) : gmres(arguments...);
}

template <class T>
struct Tridiagonal {
  std::vector<T> diagonal;
  T below{}, above{};

  [[nodiscard]] SparseMatrix<T> on(const Queue& queue) const {
    std::vector<std::int64_t> starts{0}, columns;
    std::vector<T> values;
    const std::int64_t size = std::ssize(diagonal);
    for (std::int64_t row = 0; row < size; ++row) {
      for (std::int64_t column = std::max<std::int64_t>(row - 1, 0); column < std::min(row + 2, size);
           ++column) {
        columns.push_back(column);
        values.push_back(column == row ? diagonal[static_cast<std::size_t>(row)]
                                       : (column < row ? below : above));
      }
      starts.push_back(std::ssize(columns));
    }
    return {queue, size, size, starts, columns, values};
  }

  [[nodiscard]] double residual(const std::vector<T>& b, const std::vector<T>& x) const {
    double squares = 0, b_squares = 0;
    for (std::size_t i = 0; i < b.size(); ++i) {
      Wide r = Wide(b[i]) - Wide(diagonal[i]) * Wide(x[i]);
      if (i > 0) r -= Wide(below) * Wide(x[i - 1]);
      if (i + 1 < b.size()) r -= Wide(above) * Wide(x[i + 1]);
      squares += std::norm(r);
      b_squares += std::norm(Wide(b[i]));
    }
    return std::sqrt(squares / b_squares);
  }
};

template <class T>
std::vector<T> waves(std::size_t size, double mean, double height) {
  std::vector<T> values(size);
  for (std::size_t i = 0; i < size; ++i) {
    const auto angle = static_cast<double>(i * i);
    if constexpr (std::floating_point<T>) {
      values[i] = static_cast<T>(mean + height * std::sin(angle));
    } else {
      values[i] = static_cast<T>(mean + std::polar(height, angle));
    }
  }
  return values;
}

/// Solves from 0, and checks what the result says against the host's residual.
template <class T>
SolverResult converge(Solver solver, const Tridiagonal<T>& host, const SparseMatrix<T>& a,
                      const std::vector<T>& b, const SolverOptions& options, const auto&... preconditioner) {
  CAPTURE(solver);
  Array<T> x(a.queue(), b.size());
  const SolverResult result = solve(solver, a, Array(a.queue(), b), x, preconditioner..., options);
  const double residual = host.residual(b, x.to_vector()), tolerance = options.tolerance.value_or(0);
  CHECK_MESSAGE(result.converged, describe(result.status));
  CHECK(residual <= 1.02 * tolerance);
  CHECK(std::abs(result.residual - residual) <= 0.02 * tolerance);
  return result;
}

/// The Hermitian matrix has `coupling` above its diagonal.
template <class T>
void check_solvers(const Queue& queue, std::size_t size, T coupling, T conjugate, double tolerance) {
  const auto diagonal = waves<float>(size, 6, 3.5);
  const Tridiagonal<T> hermitian{{diagonal.begin(), diagonal.end()}, conjugate, coupling};
  const Tridiagonal<T> general{waves<T>(size, 6, 3), coupling + coupling, -coupling};
  const SparseMatrix<T> a = hermitian.on(queue), g = general.on(queue);
  const std::vector<T> b = waves<T>(size, 0.5, 1);
  const SolverOptions options{.tolerance = tolerance, .restart = 5};

  const auto steps = [&](const auto&... m) {
    return converge(Solver::cg, hermitian, a, b, options, m...).iterations;
  };
  const std::size_t by_diagonal = steps(jacobi(a));
  CHECK(by_diagonal < steps());
  CHECK(steps(block_jacobi(a, 4)) < by_diagonal);
  CHECK(2 * steps(chebyshev(a)) < by_diagonal);
  const LinearOperator<T> blocks = block_jacobi(g, 4);
  for (const Solver solver : {Solver::bicgstab, Solver::gmres}) {
    CHECK(converge(solver, general, g, b, options, blocks).iterations <
          converge(solver, general, g, b, options).iterations);
  }
}

Tridiagonal<float> second_difference(std::size_t size, float diagonal) {
  return {Floats(size, diagonal), -1, -1};
}

}  // namespace

TEST_CASE("solvers and preconditioners reach the true residual in float") {
  const Queue queue;
  check_solvers<float>(queue, sized<std::size_t>(4501, 23), -1, -1, 1e-4);
}

TEST_CASE("solvers and preconditioners reach the true residual in complex numbers") {
  const Queue queue;
  check_solvers<std::complex<float>>(queue, sized<std::size_t>(1101, 23), {0.6F, 0.8F}, {0.6F, -0.8F}, 1e-4);
}

TEST_CASE("solvers take callables, and the manual's examples work") {
  const Queue queue;
  constexpr std::size_t side = 6;
  const SparseMatrix<float> a = second_difference(side * side, 3).on(queue);
  const Array<float> b(queue, side * side, 1);
  Array<float> x(queue, b.size());

  // clang-format off
  const SolverResult result = conjugate_gradients(a, b, x, jacobi(a), {.tolerance = 1e-5});
  if (!result.converged) throw std::runtime_error(std::string(describe(result.status)));

  const auto laplacian = [&](const Slice<const float>& v) {  // returns an expression, which fuses
    const auto u = view(v, {side, side});
    const auto zero = constant_edges(0.0F);
    return 4 * u - neighbour(u, {-1, 0}, zero) - neighbour(u, {1, 0}, zero) - neighbour(u, {0, -1}, zero) -
           neighbour(u, {0, 1}, zero);
  };
  const auto quarter = [](const Slice<const float>& r, Slice<float> z) { z = r / 4; };  // writes its output
  const SolverResult on_grid = conjugate_gradients(laplacian, b, x, quarter);
  // clang-format on

  CHECK(on_grid.converged);
  const Floats u = x.to_vector();
  CHECK(4 * u[0] - u[1] - u[side] == doctest::Approx(1).epsilon(3e-3));
  CHECK(4 * u[7] - u[1] - u[6] - u[8] - u[13] == doctest::Approx(1).epsilon(3e-3));
}

TEST_CASE("solvers count exactly, and take any scale, size and overlap") {
  const Queue queue;
  const Tridiagonal<float> host = second_difference(20, 5);
  const SparseMatrix<float> a = host.on(queue), empty = second_difference(0, 1).on(queue);
  const Floats b = waves<float>(20, 0.5, 1);
  const SolverOptions options{.tolerance = 1e-4};
  const Array<float> right_side(queue, b);
  for (const Solver solver : all_solvers) {
    CAPTURE(solver);
    Array<float> x(queue, 20), again(queue, 20);
    const std::size_t steps = solve(solver, a, right_side, x, options).iterations;
    const auto stopping_at = [&](std::size_t limit) {
      again = 0.0F;
      return solve(solver, a, right_side, again, SolverOptions{.tolerance = 1e-4, .max_iterations = limit});
    };
    CHECK(stopping_at(steps).converged);
    CHECK(again.to_vector() == x.to_vector());  // So the steps that were queued past the end did nothing.
    const SolverResult early = stopping_at(steps - 1);
    CHECK(early.status == SolverStatus::iteration_limit);
    CHECK(early.iterations == steps - 1);
    CHECK(early.residual == doctest::Approx(host.residual(b, again.to_vector())).scale(0).epsilon(0.01));
    CHECK(stopping_at(0).residual == 1);
    CHECK(solve(solver, a, right_side, x, options).iterations == 0);
    CHECK(solve(solver, a, right_side, again, SolverOptions{.tolerance = 0, .absolute_tolerance = 10})
              .converged);

    for (const double scale : {1e-30, 1e30})
      CHECK(converge(solver, host, a, waves<float>(20, 0.5 * scale, scale), options).iterations == steps);

    x = b;
    CHECK(solve(solver, a, x, x, options).converged);
    CHECK(host.residual(b, x.to_vector()) < 1.02e-4);

    const SolverResult zero = solve(solver, a, Array<float>(queue, 20), x, options);
    CHECK((zero.converged && zero.iterations == 0 && zero.residual == 0 && x.to_vector() == Floats(20)));
    CHECK(solve(solver, empty, x.slice(0, 0), x.slice(0, 0), jacobi(empty), options).converged);
  }
}

TEST_CASE("solvers say why they did not converge") {
  const Queue queue;
  const SparseMatrix<float> a = second_difference(8, 3).on(queue);
  const Array<float> b(queue, waves<float>(8, 0.5, 1));
  Array<float> x(queue, 8);
  const auto status_of = [&](Solver solver, auto&&... matrix_and_more) {
    x = 0.0F;
    const SolverResult result = [&](auto& matrix, auto&... more) {
      return solve(solver, matrix, b, x, more...);
    }(matrix_and_more...);
    CHECK(!result.converged);
    CHECK(std::ranges::all_of(x.to_vector(), [](float each) { return std::isfinite(each); }));
    return result.status;
  };

  const SparseMatrix<float> zero = Tridiagonal<float>{Floats(8)}.on(queue);
  for (const Solver solver : all_solvers) {
    CAPTURE(solver);
    CHECK(status_of(solver, a, SolverOptions{.tolerance = 1e-12}) == SolverStatus::stagnated);
    CHECK(second_difference(8, 3).residual(b.to_vector(), x.to_vector()) < 1e-6);
    CHECK(status_of(solver, zero) ==
          (solver == Solver::cg ? SolverStatus::indefinite_matrix : SolverStatus::breakdown));

    int products = 0;
    const auto fails_once = [&](const Slice<const float>& v, Slice<float> y) {
      y = a * v;
      if (++products == 4) y.set(2, not_a_number);
    };
    CHECK(status_of(solver, fails_once) == SolverStatus::not_finite);
    CHECK(solve(solver, a, Array<float>(queue, 8, not_a_number), x).status == SolverStatus::not_finite);
  }
  CHECK(status_of(Solver::cg, second_difference(8, 1).on(queue)) == SolverStatus::indefinite_matrix);
  CHECK(status_of(Solver::cg, a, jacobi(Array<float>(queue, 8, -1))) ==
        SolverStatus::indefinite_preconditioner);

  const SparseMatrix<float> singular = Tridiagonal<float>{{1, 1, 1, 0, 1, 1, 1, 1}}.on(queue);
  CHECK(status_of(Solver::cg, singular) == SolverStatus::indefinite_matrix);
  CHECK(status_of(Solver::gmres, singular) != SolverStatus::not_finite);
  // No residual shows what lies at an empty column.
  x = 0.0F;
  x.set(3, not_a_number);
  const auto first_row =
      SparseMatrix<float>::from_triplets(queue, 8, 8, std::vector{0}, std::vector{0}, Floats{1});
  CHECK(gmres(first_row, Array<float>(queue, {1, 0, 0, 0, 0, 0, 0, 0}), x).status ==
        SolverStatus::not_finite);

  // A skew matrix takes each vector to one at right angles, so no single step gains anything.
  const SparseMatrix<float> skew = Tridiagonal<float>{Floats(8), -1, 1}.on(queue);
  CHECK(status_of(Solver::bicgstab, skew) == SolverStatus::breakdown);
  CHECK(status_of(Solver::gmres, skew, SolverOptions{.restart = 1}) == SolverStatus::stagnated);
  CHECK(gmres(skew, b, x).iterations == 8);
  check_contains(std::string(describe(SolverStatus::breakdown)), {"broke down", "GMRES"});
}

TEST_CASE("preconditioners are the inverses that they stand for") {
  const Queue queue;
  const Floats b = waves<float>(4, 0.5, 1);
  const Array<float> r(queue, b);
  Array<float> z(queue, 4);

  // One block holds it all. Its first pivot is not on the diagonal.
  const Tridiagonal<float> general{{0, 1, 2, 3}, 2, -1};
  const SparseMatrix<float> g = general.on(queue);
  block_jacobi(g, 100)(r, z);
  CHECK(general.residual(b, z.to_vector()) < 1e-5);

  // The eigenvalues over the diagonal are within 1 +- 1/2, which leaves at most 1 / T4(2).
  const Tridiagonal<float> host = second_difference(4, 4);
  const SparseMatrix<float> a = host.on(queue);
  chebyshev(a, {.smallest = 0.5, .largest = 1.5})(r, z);
  CHECK(host.residual(b, z.to_vector()) < 1.0 / 97);
  chebyshev([a](const Slice<const float>& v, Slice<float> y) { y = a * v; }, Array<float>(queue, 4, 4),
            {.degree = 9})(r, z);
  CHECK(host.residual(b, z.to_vector()) < 2e-5);
}

TEST_CASE("solvers and preconditioners refuse bad input, and leave x alone") {
  const Queue queue;
  const SparseMatrix<float> a = second_difference(4, 3).on(queue);
  const Array<float> b(queue, 4, 1);
  Array<float> x(queue, 4, 7);
  const auto refused = [](const auto& action, std::initializer_list<std::string> parts) {
    check_error<UsageError>(action, parts);
  };
  refused([&] { return gmres(a, b.slice(0, 3), x); }, {"b has 3 elements", "x has 4"});
  refused([&] { return gmres(a, b.slice(0, 3), x.slice(0, 3)); },
          {"the matrix has 4 rows and 4 columns", "need 3"});
  refused([&] { return gmres(a, b, x, jacobi(Array<float>(queue, 2, 1))); },
          {"the preconditioner has 2 rows"});
  refused([&] { return bicgstab([](const auto& v) { return v.slice(0, 2); }, b, x); },
          {"returned 2 elements", "of 4"});
  refused([&] { return bicgstab(a, b, x, {.tolerance = not_a_number}); }, {"tolerance is negative or NaN"});
  refused([&] { return bicgstab(a, b, x, {.max_iterations = -1}); }, {"max_iterations is negative"});
  refused([&] { return gmres(a, b, x, {.restart = 0}); }, {"restart is 0"});
  refused([&] { jacobi(a)(b, x.slice(0, 3)); }, {"the operator has 4 rows", "need 3"});
  CHECK(x.to_vector() == Floats(4, 7));

  const SparseMatrix<float> holed = Tridiagonal<float>{{2, 2, 2, 2, 2, 0}, 0, 1}.on(queue);
  refused([&] { return jacobi(holed); }, {"diagonal", "row 5 is 0"});
  refused([&] { return block_jacobi(holed, 4); }, {"rows 4 to 5", "singular"});
  const SparseMatrix<float> tiny = Tridiagonal<float>{{2, 2, 2, 2, 1e-42F, 1e-42F}, 0, 0}.on(queue);
  refused([&] { return block_jacobi(tiny, 2); }, {"rows 4 to 5", "tiny"});
  refused([&] { return block_jacobi(a, 0); }, {"block size is 0"});
  refused([&] { return chebyshev(a, {.degree = 0}); }, {"degree is 0"});
  refused([&] { return chebyshev(a, {.smallest = 2, .largest = 1}); }, {"0 < smallest < largest"});
  refused([&] { return chebyshev(second_difference(4, 1).on(queue)); }, {"not positive definite"});
  const SparseMatrix<float> wide(queue, 1, 2, {0, 1}, {0}, {1});
  refused([&] { return jacobi(wide); }, {"1 rows and 2 columns", "square"});
}

}  // namespace kiln::test
