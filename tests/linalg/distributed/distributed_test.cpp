// A distributed matrix against the host, on any number of ranks. Of more than two, the second has no row.
#include <doctest/doctest.h>

#include <kiln/linalg/mpi.hpp>

#include <algorithm>
#include <cmath>

#include "support/messages.hpp"

namespace kiln::test {
namespace {

constexpr int unknowns = 37;

double diagonal_at(int row) { return 9 + 5 * std::sin(row); }
double solution_at(int row) { return std::cos(row * row); }

/// A rank's rows of a symmetric matrix that joins each row to those 1 and 15 away around a ring, and of the
/// right side for `solution_at`. Without `has_gap` all ranks have rows.
struct Rows {
  explicit Rows(bool has_gap = true) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int gaps = has_gap && ranks > 2 ? 1 : 0;
    const auto first_of = [&](int each) {
      return unknowns * (each > 1 ? each - gaps : each) / (ranks - gaps);
    };
    first = first_of(rank);
    for (int row = first; row < first_of(rank + 1); ++row) {
      b.push_back(0);
      for (const int offset : {15, 0, -1, 1, -15}) {
        columns.push_back((row + offset + unknowns) % unknowns);
        values.push_back(offset == 0 ? diagonal_at(row) : -0.9);
        b.back() += values.back() * solution_at(columns.back());
      }
      starts.push_back(static_cast<int>(columns.size()));
      x.push_back(solution_at(row));
    }
  }

  [[nodiscard]] DistributedMatrix<double> on(const Queue& queue, int size = unknowns) const {
    return {MPI_COMM_WORLD, queue, size, starts, columns, values};
  }
  [[nodiscard]] bool is_last() const { return rank == ranks - 1; }

  int rank = 0, ranks = 1, first = 0;
  std::vector<int> starts{0}, columns;
  std::vector<double> values, x, b;
};

void check_near(const Array<double>& found, const std::vector<double>& wanted, double error) {
  CHECK(std::ranges::equal(found.to_vector(), wanted,
                           [&](double a, double b) { return std::abs(a - b) <= error; }));
}

void check_solvers(const Queue& queue, const Rows& rows) {
  const DistributedMatrix<double> a = rows.on(queue);
  CHECK(a.first_row() == rows.first);
  CHECK(a.local_rows() == rows.b.size());
  const Array<double> b(queue, rows.b);
  Array<double> x(queue, rows.x);
  a(x, x);
  check_near(x, rows.b, 1e-13);

  const auto steps_of = [&](const SolverResult& result) {
    CHECK(result.converged);
    check_near(x, rows.x, 1e-4);
    x = 0.0;
    return result.iterations;
  };
  const SolverOptions options{.tolerance = 1e-6, .restart = 9};
  x = 0.0;
  CHECK(steps_of(conjugate_gradients(a, b, x, jacobi(a), options)) == 10);  // However the rows are split.
  CHECK(steps_of(conjugate_gradients(a, b, x, chebyshev(a), options)) == 3);
  CHECK(steps_of(bicgstab(a, b, x, block_jacobi(a, 4), options)) < 8);
  CHECK(steps_of(gmres(a, b, x, jacobi(a), options)) == 10);

  // clang-format off
  const auto twice = distributed_operator<double>(MPI_COMM_WORLD, [&](const Slice<const double>& v, Slice<double> y) {
    a(v, y);
    y *= 2;
  });
  // clang-format on
  CHECK(gmres(twice, b, x, jacobi(a), options).converged);
  x *= 2;
  check_near(x, rows.x, 1e-4);
}

/// The last rank fails, and all must learn of it.
void check_failure(const Rows& rows, const auto& action, const std::string& cause) {
  check_error<RankError>(action, {"on rank " + std::to_string(rows.ranks - 1) + ": ", cause});
}

void check_bad_input(const Queue& queue, const Rows& rows) {
  const auto changed = [&](FunctionRef<void(Rows&)> change) {
    Rows copy = rows;
    if (rows.is_last()) change(copy);
    return copy.on(queue);
  };
  check_failure(
      rows, [&] { return changed([](Rows& r) { r.columns[6] = unknowns; }); }, "row 1 has the column 37");
  check_failure(
      rows, [&] { return changed([](Rows& r) { r.starts[3] = 2; }); }, "row 2 ends before it starts");
  check_failure(rows, [&] { return changed([](Rows& r) { r.starts[0] = 1; }); }, "row 0 starts at 1");
  check_failure(
      rows, [&] { return changed([](Rows& r) { r.values.pop_back(); }); }, "one of each for each entry");
  check_failure(
      rows, [&] { return rows.on(queue, rows.is_last() ? 38 : 37); }, "size 38, but its ranks have 37 rows");
  check_failure(rows, [&] { return jacobi(changed([](Rows& r) { r.values[6] = 0; })); }, "row 1 is 0");
}

void check_failing_solvers(const Queue& queue, const Rows& rows) {
  const DistributedMatrix<double> a = rows.on(queue);
  const Array<double> b(queue, rows.b);
  Array<double> x(queue, b.size()), wrong(queue, b.size() + (rows.is_last() ? 1 : 0));
  check_failure(rows, [&] { return gmres(a, b, wrong); }, "give vectors of one size");
  check_failure(rows, [&] { a(b, wrong); }, "make the sizes agree");
  if (rows.ranks > 1) {
    check_error<RankError>([&] { return gmres(a, b, x, {.max_iterations = 5 + rows.rank}); },
                           {"different solvers, types or options"});
  }
  const auto product = [&](const Slice<const double>& v, const Slice<double>& y) { a(v, y); };
  check_error<RankError>([&] { return gmres(product, b, x); }, {"distributed_operator"});

  int calls = 0;
  const auto fail_at_third = [&] {
    if (++calls == 3 && rows.is_last()) throw std::range_error("the third call");
  };
  // The other ranks are in the halo exchange by then.
  const auto failing =
      distributed_operator<double>(MPI_COMM_WORLD, [&](const Slice<const double>& v, const Slice<double>& y) {
        fail_at_third();
        a(v, y);
      });
  check_failure(rows, [&] { return bicgstab(failing, b, x); }, "the third call");

  calls = 0;
  const auto preconditioner = [&](const Slice<const double>& r, const Slice<double>& z) {
    fail_at_third();
    z.write(r);
  };
  try {
    static_cast<void>(conjugate_gradients(a, b, x, preconditioner));
    FAIL_CHECK("nothing was thrown");
  } catch (const RankError& error) {
    CHECK(error.rank() == rows.ranks - 1);
    if (rows.is_last())
      CHECK_THROWS_WITH_AS(std::rethrow_if_nested(error), "the third call", std::range_error);
  }

  if (rows.is_last()) x.set(0, std::nan(""));
  CHECK(gmres(a, b, x).status == SolverStatus::not_finite);
}

}  // namespace

TEST_CASE("a distributed matrix solves as one, and an error on one rank reaches all") {
  const Queue queue;
  check_error<UsageError>([] { return distributed_operator<double>(MPI_COMM_WORLD, std::identity()); },
                          {"MPI_Init"});
  MPI_Init(nullptr, nullptr);
  const Rows full(false);
  check_bad_input(queue, full);
  check_failing_solvers(queue, full);
  check_solvers(queue, Rows());
  MPI_Finalize();
}

}  // namespace kiln::test
