// The dense factorizations and solves against LAPACK's residual bounds, on bad input, and inside a kernel.
#include <kiln/runtime/queue.hpp>

#include "linalg/dense/residuals.hpp"
#include "support/drivers.hpp"
#include "support/messages.hpp"

namespace kiln::test {
namespace {

template <class T>
void check_both_methods(std::initializer_list<Trial> trials) {
  const Queue queue;
  for (const Trial& trial : trials) {
    for (const bool is_lu : {false, true}) check_factorization<T>(queue, is_lu, trial);
  }
}

/// A size that takes panels. A CPU's work-item takes much larger matrices by itself than a GPU's team.
int panelled_size() { return default_device().target().kind == DeviceKind::cpu ? 260 : 36; }

/// A size for each form: a work-item's registers, a team or a CPU's loops, and panels.
std::vector<int> size_of_each_form() { return sized<std::vector<int>>({3, 12, panelled_size()}, {3, 12}); }

/// Five matrices, of which the second fails at column 2, and the fourth has a NaN in its last row.
HostBatch<float> batch_with_failures(int n, bool is_lu) {
  HostBatch<float> a(5, n, n, Storage::rows);
  if (!is_lu) a.make_definite();
  for (int i = 2 * int{!is_lu}; i < n; ++i) a(1, i, 2) = 0;
  a(3, n - 1, n - 1) = std::numeric_limits<float>::quiet_NaN();
  if (is_lu) {
    for (int i = 0; i < n - 1; ++i) a(3, i, n - 1) = 0;
  }
  return a;
}

constexpr auto solve_each =
    kernel("solve_each", [](Builder& k, Span<float> x, Span<const float> a, Span<int> info) {
      const auto m = k.global_id(0);
      auto matrix = make_items<9>([&](std::size_t e) { return a[9 * m + e]; });
      auto b = make_items<3>([&](std::size_t i) { return x[3 * m + i]; });
      Items<int, 3> pivots;
      info[m] = lu(k, matrix, pivots);
      lu_solve(k, matrix, pivots, b);
      for (std::size_t i = 0; i < 3; ++i) x[3 * m + i] = b[i];
    });

}  // namespace

TEST_CASE("the manual's batch is factored and solved") {
  const Queue queue;
  const std::size_t count = 2, n = 3;
  const std::vector<float> host{4, 2, 0, 2, 5, 2, 0, 2, 10, 1, 0, 0, 0, 4, 0, 0, 0, 16};
  Array<float> spd(queue, host), general(queue, host);
  Array<float> x(queue, {6, 9, 12, 1, 4, 16}), y(queue, {6, 9, 12, 1, 4, 16});

  cholesky(view(spd, {count, n, n}));
  cholesky_solve(view(spd, {count, n, n}), view(x, {count, n}));

  Array<int> pivots(queue, count * n);
  lu(view(general, {count, n, n}), pivots);
  lu_solve(view(general, {count, n, n}), pivots, view(y, {count, n}));

  CHECK(spd.to_vector() == std::vector<float>{2, 2, 0, 1, 2, 2, 0, 1, 3, 1, 0, 0, 0, 2, 0, 0, 0, 4});
  CHECK(x.to_vector() == std::vector<float>(6, 1));
  CHECK(y.to_vector() == std::vector<float>(6, 1));

  // One matrix, constant factors, and an array for the right side.
  Array<float> one(queue, {6, 9, 12});
  cholesky_solve(view(std::as_const(spd), {count, n, n}).at<0>(0), one);
  CHECK(one.to_vector() == std::vector<float>(3, 1));
}

TEST_CASE("small batches meet LAPACK's bounds in any storage") {
  check_both_methods<float>(
      {{3, 70}, {3, 2, 3, Storage::backwards}, {12, 5, 2, Storage::padded}, {9, 4, 5, Storage::columns}});
}

TEST_CASE("small batches of double meet LAPACK's bounds") {
  if (lacks(&Target::fp64, "double")) return;
  check_both_methods<double>({{sized(32, 17), 3}});
  check_both_methods<std::complex<double>>({{2, 33}});
}

TEST_CASE("elements whose squares do not fit are factored as well") {
  for (const float scale : {0x1p-90F, 0x1p90F})
    check_both_methods<std::complex<float>>({{.n = sized(19, 10), .count = 3, .scale = scale}});
}

TEST_CASE("matrices of several panels meet LAPACK's bounds") {
  check_both_methods<float>({{sized(260, 36), 2, 7, Storage::padded}});
}

TEST_CASE("complex matrices of several panels meet LAPACK's bounds") {
  const Queue queue;
  check_factorization<std::complex<float>>(queue, false, {sized(260, 36), 1, 1, Storage::columns});
  check_factorization<std::complex<float>>(queue, true, {36, 1, 1, Storage::columns});
}

TEST_CASE("a matrix that fails is named, and the others are still factored") {
  const Queue queue;
  for (const int n : size_of_each_form()) {
    for (const bool is_lu : {false, true}) {
      INFO(n, " rows, lu: ", is_lu);
      const HostBatch<float> a = batch_with_failures(n, is_lu);
      Array<int> pivots(queue, 5 * n), info(queue, 5, -1);
      const auto factors = a.on_device(queue);
      is_lu ? lu(factors, pivots, info) : cholesky(factors, info);
      CHECK(info.to_vector() == std::vector{0, 3, 0, n, 0});
      const HostBatch<float> f = a.after(!is_lu);
      // As in LAPACK, a singular matrix still gets its LU factors.
      for (const int m : {is_lu ? 1 : 0, 4})
        CHECK((is_lu ? lu_residual(a, f, pivots.to_vector(), m) : cholesky_residual(a, f, m)) <
              residual_limit);

      const auto three = a.on_device(queue).slice<0>(0, 3);
      is_lu ? lu(three, pivots.slice(0, 3 * n)) : cholesky(three);
      check_error<KernelError>([&] { queue.finish(); },
                               {is_lu ? "matrix 1 is singular" : "matrix 1 is not positive definite",
                                "at column 2", "info array"});
      CHECK(a.after(!is_lu).at(2, n - 1, 0) == f.at(2, n - 1, 0));
    }
  }
}

TEST_CASE("of equal pivots the first is chosen, and equal rows are singular") {
  const Queue queue;
  for (const int n : size_of_each_form()) {
    // Row 0 is displaced to the end, where it loses a tie. It equals row 1, and 41 times 1/41 is not 1.
    HostBatch<float> a(1, n, n, Storage::rows);
    a.each([&](int m, int i, int j) { a(m, i, j) = i == j && i > 1 && i < n - 1 ? 1 : 0; });
    a(0, n - 1, 0) = 1;
    a(0, 0, 1) = a(0, 1, 1) = 41;
    a(0, 0, n - 1) = a(0, 1, n - 1) = 3;
    Array<int> pivots(queue, n), info(queue, 1);
    lu(a.on_device(queue), pivots, info);
    CHECK((pivots[0] == n - 1 && pivots[1] == 1));
    CHECK(info[0] == n);
  }
}

TEST_CASE("a pivot out of range is reported, and nothing outside b is written") {
  const Queue queue;
  for (const int n : {3, 12, sized(260, 12)}) {
    const HostBatch<float> a(2, n, n, Storage::rows), b(2, n, 1, Storage::rows);
    const auto factors = a.on_device(queue), sides = b.on_device(queue);
    for (const int wrong : {-1, n}) {
      Array<int> pivots(queue, 2 * n, n - 1);
      pivots.set(n + 1, wrong);
      lu_solve(factors, pivots, sides);
      check_error<KernelError>([&] { queue.finish(); },
                               {"matrix 1 has the pivot " + std::to_string(wrong), "count from 0"});
    }
    CHECK(b.after().memory.back() == HostBatch<float>::filler);
  }
}

TEST_CASE("empty matrices and batches are fine") {
  const Queue queue;
  Array<float> none(queue, 0), identity(queue, {1, 0, 0, 1});
  Array<int> pivots(queue, 0), info(queue, 2, -1);
  lu(view(none, {2, 0, 0}), pivots, info);
  CHECK(info.to_vector() == std::vector{0, 0});
  cholesky(view(none, {0, 5, 5}));
  lu_solve(view(none, {0, 0}), pivots, none);
  cholesky_solve(view(identity, {2, 2}), view(none, {2, 0}));
  CHECK_NOTHROW(queue.finish());
}

TEST_CASE("misshapen and overlapping arguments are refused by name, before anything is written") {
  const Queue queue;
  Array<float> m(queue, 18, 1.0F), b(queue, 6, 1.0F);
  Array<int> pivots(queue, 6), three(queue, 3);
  const auto a = view(m, {2, 3, 3});
  const auto refused = [](const auto& action, const char* message) {
    check_error<UsageError>(action, {message});
  };
  refused([&] { cholesky(view(m, {3, 6})); }, "cholesky: the view is 3 x 6, but a matrix must be square");
  refused([&] { cholesky(view(m, {2, 3, 3}, {8, 3, 1})); }, "matrices of the view run into each other");
  refused([&] { cholesky(a, three); }, "info has 3 elements, but must have 2");
  refused([&] { lu(a, three); }, "lu: pivots has 3 elements, but must have 6");
  refused([&] { lu(a, pivots, pivots.slice(4, 6)); }, "info overlaps pivots");
  refused([&] { lu_solve(a, three, b); }, "lu_solve: pivots has 3 elements");
  refused([&] { lu_solve(a, pivots, view(b, {3, 2})); }, "the factors are 2 x 3 x 3 and b is 3 x 2 x 1");
  refused([&] { cholesky_solve(a, b.slice(0, 5)); }, "b is 5 x 1; give b as many matrices and rows");
  refused([&] { cholesky_solve(a, view(b, {2, 3}, {0, 1})); }, "matrices of b run into each other");
  refused([&] { cholesky_solve(a, m.slice(12, 18)); }, "cholesky_solve: b overlaps the factors");
  CHECK(m.to_vector() == std::vector<float>(18, 1));
  CHECK(b.to_vector() == std::vector<float>(6, 1));
}

TEST_CASE("one matrix and its pivots serve a batch of right sides") {
  const Queue queue;
  Array<float> a(queue, {0, 2, 0, 0, 0, 4, 1, 1, 1}), x(queue, {4, 12, 6, 2, 0, 1});
  Array<int> pivots(queue, 3);
  lu(view(a, {3, 3}), pivots);
  lu_solve(view(a, {2, 3, 3}, {0, 3, 1}), pivots, view(x, {2, 3}));
  CHECK(x.to_vector() == std::vector<float>{1, 2, 3, 0, 1, 0});
}

TEST_CASE("a user's kernel factors and solves in its registers") {
  const Queue queue;
  const Array<float> a(queue, {0, 2, 0, 0, 0, 4, 1, 1, 1, 1, 2, 3, 2, 4, 6, 0, 0, 1});
  Array<float> x(queue, {4, 12, 6, 0, 0, 0});
  Array<int> info(queue, 2);
  queue.launch(solve_each, grid(2), x, a, info);
  CHECK(x.slice(0, 3).to_vector() == std::vector<float>{1, 2, 3});
  CHECK(info.to_vector() == std::vector{0, 2});

  const auto misshapen = [](Builder& k, Global<int> out) {
    Items<float, 8> matrix;
    *out = cholesky(k, matrix);
  };
  check_error<UsageError>([&] { return source(kernel("misshapen", misshapen)); },
                          {"the matrix has 8 values", "n * n"});
}

}  // namespace kiln::test
