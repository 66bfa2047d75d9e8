// Solves Poisson's equation in the unit cube, over the ranks of an MPI program, each with a device:
//
//   mpirun -n 4 poisson [POINTS_ALONG_AN_EDGE]
#include <kiln/linalg/mpi.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

using namespace kiln;

namespace {

/// The ranks of one machine take turns at the devices that are as good as its best.
Device device_of_this_rank() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int place = 0;
  MPI_Comm_rank(machine, &place);
  MPI_Comm_free(&machine);
  std::vector<Device> alike = devices();
  std::erase_if(alike, [best = default_device()](const Device& each) { return each.name() != best.name(); });
  return alike[static_cast<std::size_t>(place) % alike.size()];
}

/// Some rows of the seven-point Laplacian, negated and times the square of the spacing. That formula is exact
/// for the solution x (1 - x) y (1 - y) z (1 - z), so only the solver leaves an error.
struct Rows {
  std::vector<std::int64_t> starts{0}, columns;
  std::vector<double> values, right_side, exact;

  void add(std::int64_t row, std::int64_t side) {
    const double spacing = 1 / static_cast<double>(side + 1);
    double solution = 1, curvature = 0;
    add_entry(row, 6);
    for (const std::int64_t stride : {std::int64_t{1}, side, side * side}) {
      const std::int64_t point = row / stride % side;
      if (point > 0) add_entry(row - stride, -1);
      if (point < side - 1) add_entry(row + stride, -1);
      const double place = static_cast<double>(point + 1) * spacing;
      solution *= place * (1 - place);
      curvature += 2 / (place * (1 - place));
    }
    starts.push_back(std::ssize(columns));
    right_side.push_back(solution * curvature * spacing * spacing);
    exact.push_back(solution);
  }

  void add_entry(std::int64_t column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }
};

bool solve(std::int64_t side) {
  int rank = 0, ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::int64_t size = side * side * side;
  Rows mine;
  for (std::int64_t row = size * rank / ranks; row < size * (rank + 1) / ranks; ++row) mine.add(row, side);

  const Queue queue(device_of_this_rank());
  const DistributedMatrix<double> a(MPI_COMM_WORLD, queue, size, mine.starts, mine.columns, mine.values);
  const Array<double> b(queue, mine.right_side);
  Array<double> x(queue, a.local_rows());
  const SolverResult result = conjugate_gradients(a, b, x, chebyshev(a), {.tolerance = 1e-10});

  double error = 0;
  const std::vector<double> found = x.to_vector();
  for (std::size_t i = 0; i < found.size(); ++i) error = std::max(error, std::abs(found[i] - mine.exact[i]));
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0) {
    std::printf("%zu iterations on %d ranks; the residual is %.1e, and the largest error %.1e\n",
                result.iterations, ranks, result.residual, error);
  }
  return result.converged && error < 1e-9;
}

}  // namespace

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  const bool is_right = solve(count > 1 ? std::max(std::atoi(arguments[1]), 1) : 24);
  MPI_Finalize();
  return is_right ? 0 : 1;
}
