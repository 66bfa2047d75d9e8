// Sparse matrices in each layout, against products on the host. All numbers are small integers, so sums are
// exact.
#include <kiln/algo/reduce.hpp>
#include <kiln/linalg/sparse_matrix.hpp>

#include <doctest/doctest.h>

#ifdef KILN_TEST_EIGEN
#include <Eigen/SparseCore>
#endif

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "support/drivers.hpp"
#include "support/messages.hpp"

namespace {

using namespace kiln;
using test::check_error;
using test::sized;
using Ints = std::vector<int>;
using Floats = std::vector<float>;

struct HostMatrix {
  int rows = 0;
  int columns = 0;
  Ints starts{0};
  Ints row_of;
  Ints column_of;
  Floats values;

  /// Columns outside the matrix are left out.
  HostMatrix(int height, int width, const std::function<Ints(int)>& columns_of)
      : rows(height), columns(width) {
    for (int row = 0; row < rows; ++row) {
      for (const int column : columns_of(row)) {
        if (column < 0 || column >= columns) continue;
        row_of.push_back(row);
        column_of.push_back(column);
        values.push_back(static_cast<float>(values.size() * 7 % 11 + 1));
      }
      starts.push_back(static_cast<int>(values.size()));
    }
  }

  [[nodiscard]] SparseMatrix<float> on(const Queue& queue,
                                       SparseLayout layout = SparseLayout::automatic) const {
    return {queue, rows, columns, starts, column_of, values, {layout}};
  }

  [[nodiscard]] Floats times(const Floats& x, int sides = 1, bool is_transposed = false) const {
    Floats y(static_cast<std::size_t>((is_transposed ? columns : rows) * sides));
    for (std::size_t e = 0; e < values.size(); ++e) {
      const auto to =
          y.begin() + static_cast<std::ptrdiff_t>(is_transposed ? column_of[e] : row_of[e]) * sides;
      const auto from =
          x.begin() + static_cast<std::ptrdiff_t>(is_transposed ? row_of[e] : column_of[e]) * sides;
      for (int side = 0; side < sides; ++side) to[side] += values[e] * from[side];
    }
    return y;
  }
};

Floats operand(int size) {
  Floats x(static_cast<std::size_t>(size));
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i * 5 % 13) - 6;
  return x;
}

Ints run_of(int first, int count, int step = 1) {
  Ints columns;
  for (int i = 0; i < count; ++i) columns.push_back(first + i * step);
  return columns;
}

/// Returns the layout that the matrix got.
SparseLayout check_product(const Queue& queue, const HostMatrix& host, SparseLayout wanted, int sides = 0) {
  const SparseMatrix<float> a = host.on(queue, wanted);
  const Floats x = operand(host.columns * std::max(sides, 1));
  const Array on_device(queue, x);
  CHECK((sides == 0 ? a * on_device : a * view(on_device, {host.columns, sides})).to_vector() ==
        host.times(x, std::max(sides, 1)));
  return a.layout();
}

SparseLayout with_loops(const Queue& queue, SparseLayout layout) {
  return queue.device().limits().loop_passes == SIZE_MAX ? layout : SparseLayout::balanced;
}

TEST_CASE("each layout multiplies as the host does") {
  const Queue queue;
  const HostMatrix band(70, 75,
                        [](int r) { return r % 9 == 8 ? Ints{} : Ints{r - 9, r - 1, r, r + 1, r + 9}; });
  CHECK(check_product(queue, band, SparseLayout::diagonals) == SparseLayout::diagonals);
  const HostMatrix wide_band(45, 60, [](int r) { return run_of(r - 17, 35); });
  CHECK(check_product(queue, wide_band, SparseLayout::diagonals, 3) == SparseLayout::diagonals);

  const HostMatrix blocks(67, 90, [](int r) {
    Ints columns;
    for (const int block : run_of(r % 4, r % 11, 2))
      columns.insert(columns.end(), {3 * block, 3 * block + 1, 3 * block + 2});
    return columns;
  });
  const HostMatrix far_and_long(
      37, 70'000, [](int r) { return r % 20 == 3 ? run_of(r, 600, 2) : Ints{r, 2 * r + 1, 69'000 + r}; });
  for (const SparseLayout layout : {SparseLayout::slices, SparseLayout::rows, SparseLayout::balanced}) {
    CAPTURE(static_cast<int>(layout));
    CHECK(check_product(queue, blocks, layout) == with_loops(queue, layout));
    CHECK(check_product(queue, far_and_long, layout, 2) == with_loops(queue, layout));
  }
}

TEST_CASE("large: the layout suits the pattern") {
  const Queue queue;
  constexpr int n = 6000;
  const bool is_cpu = queue.target().kind == DeviceKind::cpu;
  const SparseLayout usual = with_loops(queue, is_cpu ? SparseLayout::rows : SparseLayout::slices);
  const auto layout_of = [&](const std::function<Ints(int)>& columns_of) {
    return check_product(queue, HostMatrix(n, n, columns_of), SparseLayout::automatic);
  };
  CHECK(layout_of([](int r) { return Ints{r - 9, r - 1, r, r + 1, r + 9}; }) == SparseLayout::diagonals);
  // The sample misses the one entry that is on no common diagonal.
  CHECK(layout_of([](int r) { return r == 1234 ? run_of(r - 9, 21) : run_of(r - 9, 20); }) !=
        SparseLayout::automatic);
  CHECK(layout_of([](int r) { return run_of(r / 2, 5 + r % 4, 1 + r % 97); }) == usual);
  CHECK(layout_of([](int r) { return run_of(0, r % 50 == 0 ? 2000 : 1, 3); }) == SparseLayout::balanced);
  // A GPU cuts the longest row into many pieces, of several batches each.
  const HostMatrix skewed(90, 300'000, [](int r) { return run_of(r, r == 40 ? 290'000 : r % 3 * r); });
  CHECK(check_product(queue, skewed, SparseLayout::automatic, 2) == SparseLayout::balanced);
  const Floats two_sides = operand(2 * skewed.columns);
  const Array on_device(queue, two_sides);
  CHECK((skewed.on(queue) * (1.0F * view(on_device, {skewed.columns, 2}))).to_vector() ==
        skewed.times(two_sides, 2));
}

TEST_CASE("entries may be unsorted or repeated, and take new values in the same order") {
  const Queue queue;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  HostMatrix host(40, 23, [&](int /*row*/) {
    Ints columns(random() % 9);
    std::ranges::generate(columns, [&] { return static_cast<int>(random() % 23); });
    return columns;
  });
  SparseMatrix<float> a = host.on(queue);
  const auto from_triplets =
      SparseMatrix<float>::from_triplets(queue, 23, 40, host.column_of, host.row_of, host.values);
  CHECK(a.entries() < host.values.size());
  const Array x(queue, operand(23)), y(queue, operand(40));
  CHECK((from_triplets * y).to_vector() == host.times(operand(40), 1, true));
  const Expression<float> product = a * x, transposed = a.transposed() * y;
  CHECK(product.to_vector() == host.times(operand(23)));

  std::ranges::reverse(host.values);
  a.set_values(host.values);
  CHECK(product.to_vector() == host.times(operand(23)));
  CHECK(transposed.to_vector() == host.times(operand(40), 1, true));
  CHECK((a.transposed().transposed() * x).to_vector() == host.times(operand(23)));
  Floats diagonal(23);
  for (std::size_t e = 0; e < host.values.size(); ++e) {
    if (host.row_of[e] == host.column_of[e])
      diagonal[static_cast<std::size_t>(host.row_of[e])] += host.values[e];
  }
  CHECK(a.diagonal().to_vector() == diagonal);
}

TEST_CASE("empty matrices, and infinities that a row does not use") {
  const Queue queue;
  for (const auto& [rows, columns] : {std::pair(0, 0), {0, 3}, {3, 0}, {3, 2}})
    check_product(queue, HostMatrix(rows, columns, [](int /*row*/) { return Ints{}; }),
                  SparseLayout::automatic);

  const HostMatrix host(70, 75,
                        [](int r) { return r % 9 == 8 ? Ints{} : Ints{r - 9, r - 1, r, r + 1, r + 9}; });
  Floats x = operand(75);
  x[0] = x[8] = INFINITY;
  for (const SparseLayout layout : {SparseLayout::diagonals, SparseLayout::slices})
    CHECK((host.on(queue, layout) * Array(queue, x)).to_vector() == host.times(x));
}

TEST_CASE("a product fuses with its statement, and reads its operand first") {
  const Queue queue;
  const int n = sized(1500, 600);
  for (const bool has_long_row : {false, true}) {
    const HostMatrix host(
        n, n, [&](int r) { return has_long_row && r == 5 ? run_of(0, 513) : Ints{r / 2, r + 1}; });
    const SparseMatrix<float> a = host.on(queue);
    Array<float> p(queue, operand(n)), q(queue, n);
    DeviceScalar<float> pq(queue);
    const std::string kernels = explain(assign(q, a * p), assign_sum(pq, p * q));
    const bool has_pieces = has_long_row || a.layout() == SparseLayout::balanced;
    const int launches = has_pieces && !test::joins_prologues(queue.device()) ? 2 : 1;
    CHECK(std::ranges::count(kernels, '\n') == launches);
    CHECK(std::ranges::count(explain(assign(q, p - a * p)), '\n') == launches);
    fuse(assign(q, a * p), assign_sum(pq, p * q));
    const Floats x = operand(n), once = host.times(x);
    CHECK(q.to_vector() == once);
    CHECK(pq.get() == std::inner_product(x.begin(), x.end(), once.begin(), 0.0F));
    q = 3.0F * (a * p) - a * (2.0F * p);
    CHECK(q.to_vector() == once);
    int runs = 0;
    const auto counted = deferred<float>(queue, n, [&](const Slice<float>& out) {
      ++runs;
      out.write(p);
    });
    q = a * counted;
    CHECK((runs == 1 && q.to_vector() == once));
    p = a * (a * p);
    CHECK(p.to_vector() == host.times(once));
  }
}

TEST_CASE("values may be complex, and stored in a narrower type") {
  const Queue queue;
  if (test::lacks(&Target::fp64, "double")) return;
  using Z = std::complex<double>;
  SparseMatrix<Z, std::complex<float>> a(queue, 2, 2, {0, 2, 3}, {0, 1, 1}, {Z(0.1, 1), Z(2), Z(0, 3)});
  const Array<Z> x(queue, {Z(1), Z(0, 1)});
  const std::vector wanted{Z(0.1F, 3), Z(-3)};
  CHECK((a * x).to_vector() == wanted);
  for (const double lost : {1e50, 1e-50})
    check_error<UsageError>([&] { a.set_values({Z(1), Z(0, lost), Z(1)}); },
                            {"row 0 and column 1", "0 or infinite", "scale"});
  CHECK((a * x).to_vector() == wanted);
}

#ifdef KILN_TEST_EIGEN
TEST_CASE("a matrix comes from Eigen's") {
  const Queue queue;
  Eigen::SparseMatrix<float> host(2, 3);
  host.insert(1, 0) = 2;
  host.insert(0, 2) = 5;
  CHECK((SparseMatrix<float>(queue, host) * Array<float>(queue, {1, 2, 3})).to_vector() == Floats{15, 2});
}
#endif

TEST_CASE("a faulty matrix is refused, with its row") {
  const Queue queue;
  const auto refused = [&](int rows, const Ints& starts, const Ints& columns,
                           std::initializer_list<std::string> parts) {
    check_error<UsageError>([&] { return SparseMatrix<float>(queue, rows, 4, starts, columns, {1, 2, 3}); },
                            parts);
  };
  refused(3, {0, 2, 1, 3}, {0, 1, 2}, {"row 1 of", "starts at 2 and ends at 1", "must not fall"});
  refused(2, {1, 2, 4}, {1, 2, 3}, {"row 0 of", "starts at 1", "count from 0"});
  refused(2, {0, 1, 2}, {0, 1, 2}, {"row 1 of", "ends at 2", "there are 3 entries"});
  refused(2, {0, 9, 3}, {0, 1, 2}, {"row 0 of", "ends at 9"});
  refused(2, {0, 1, 3}, {0, 1, 4}, {"entry 2", "row 1 and column 4", "outside its 2 x 4"});
  refused(2, {0, 1, 3}, {-1, 1, 2}, {"row 0 and column -1"});
  refused(3, {0, 1, 3}, {0, 1, 2}, {"3 rows was given 3 row starts"});
  refused(2, {0, 1, 2}, {0, 1}, {"2 column indices and 3 values"});
  refused(-2, {0}, {}, {"size -2, which is negative"});
  check_error<UsageError>(
      [&] { return SparseMatrix<float>::from_triplets(queue, 2, 2, {0, 1LL << 32}, {0, 0}, {1, 2}); },
      {"entry 1", "row 4294967296"});
  check_error<LimitError>([&] { return SparseMatrix<float>::from_triplets(queue, 1LL << 31, 2, {}, {}, {}); },
                          {"2^31 - 1", "split"});

  SparseMatrix<float> a(queue, 1, 2, {0, 1}, {1}, {5});
  check_error<UsageError>([&] { return a * Array<float>(queue, 3); },
                          {"1 x 2 cannot multiply 3 elements", "for each column"});
  check_error<UsageError>([&] { a.set_values({1, 2}); }, {"given 2 values", "made from 1"});
  check_error<UsageError>([&] { a.transposed().set_values({1}); }, {"on a transpose", "the matrix itself"});
}

TEST_CASE("the manual's sparse matrix") {
  const Queue queue;
  const Array<float> x(queue, {1, 2, 3}), b(queue, {6, 7, 8});
  Array<float> r(queue, 3), y(queue, 6);
  DeviceScalar<float> xy(queue);

  const std::vector<int> row_starts{0, 2, 3, 5}, column_indices{0, 1, 1, 0, 2};
  const std::vector<float> values{4, 1, 3, -1, 2};
  SparseMatrix<float> a(queue, 3, 3, row_starts, column_indices, values);
  r = b - a * x;  // 0 1 3, in one kernel
  CHECK(r.to_vector() == Floats{0, 1, 3});

  fuse(assign(r, a * x), assign_sum(xy, x * r));             // one kernel
  r = a.transposed() * x;                                    // 1 7 6
  view(y, {3, 2}) = a * broadcast(view(x, {3, 1}), {3, 2});  // two right sides
  CHECK(xy.get() == 33);
  CHECK(r.to_vector() == Floats{1, 7, 6});
  CHECK(y.to_vector() == Floats{6, 6, 6, 6, 5, 5});
  CHECK(a.sorted_values().to_vector() == values);
}

}  // namespace
