// A build with assertions would slow Eigen's inner loops.
#define EIGEN_NO_DEBUG

#include "eigen.hpp"

#include <Eigen/IterativeLinearSolvers>

namespace bench {
namespace {

// Eigen uses several threads only for a matrix that is stored by rows, and whole.
using ByRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

Eigen::Map<const ByRows> mapped(const Csr& a) {
  return {static_cast<Eigen::Index>(a.rows),
          static_cast<Eigen::Index>(a.columns),
          a.row_starts.back(),
          a.row_starts.data(),
          a.column_indices.data(),
          a.values.data()};
}

}  // namespace

void eigen_product(const Csr& a, const double* x, double* y) {
  const auto matrix = mapped(a);
  Eigen::VectorXd::Map(y, matrix.rows()).noalias() = matrix * Eigen::VectorXd::Map(x, matrix.cols());
}

void eigen_cg(const Csr& a, const double* b, double* x, int steps) {
  const auto matrix = mapped(a);
  Eigen::ConjugateGradient<ByRows, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner> solver(matrix);
  solver.setTolerance(0).setMaxIterations(steps);
  Eigen::VectorXd::Map(x, matrix.rows()) = solver.solve(Eigen::VectorXd::Map(b, matrix.rows()));
}

}  // namespace bench
