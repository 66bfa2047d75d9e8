// Products of a matrix and a few vectors.
#include <kiln/algo/scratch.hpp>
#include <kiln/lang/lang.hpp>

#include "algo/gemm/reference.hpp"
#include "support/drivers.hpp"

namespace kiln::test {
namespace {

constexpr GemmPolicy in_teams{
    .form = GemmForm::vectors, .rows = 16, .columns = 2, .depth = 16, .group = 16, .lanes = 4};

TEST_CASE("a matrix times vectors is read in place, whichever way it lies") {
  const Queue queue;
  const bool has_form = !queue.device().name().starts_with("llvmpipe");
  for (const bool column_major : {false, true}) {
    CHECK((check_product<float>(queue, {52, 1, 36, 1, {column_major}}).form == GemmForm::vectors) ==
          has_form);
    check_product<float>(queue, {3, 43, 41, 2, {false, 1}, {column_major, 2, 1}, {false, 3}},
                         {.alpha = 2, .beta = -1});
  }
  check_product<std::complex<float>>(queue, {45, 2, 27}, {.conjugate_a = true});
  if (has_form) CHECK(scratch_statistics(queue).needed == 0);
}

TEST_CASE("teams share the sums of vectors, also in many parts") {
  const Queue queue;
  GemmPolicy in_parts = in_teams;
  in_parts.splits = 40;
  check_product<float>(queue, {20, 3, 700}, {.beta = 2, .policy = in_parts});
  check_product<half>(queue, {24, 2, 75, 1, {true}}, {.policy = in_teams});
  check_product<std::complex<float>>(queue, {2, 19, 21}, {.conjugate_b = true, .policy = in_teams});
}

TEST_CASE("large: a very long sum of vectors keeps its last terms") {
  const Queue queue;
  // That device takes tiles, and refuses sums as long as this.
  const std::size_t k = queue.device().name().starts_with("llvmpipe") ? 1 << 16 : 3 << 26;
  const Array<float> one(queue, 1, 1.0F);
  Array<float> c(queue, 1);
  gemm(view(c, {1, 1}), view(one, {1, k}, {0, 0}), view(one, {k, 1}, {0, 0}));
  CHECK(c[0] == k);
}

TEST_CASE("a vector may be overwritten by its product, and keeps its side in a semiring") {
  const Queue queue;
  const Array<float> matrix(queue, {1, 2, 3, 4});
  Array<float> x(queue, {10, 100});
  const auto row = view(x, {1, 2});
  gemm(row, row, view(matrix, {2, 2}), {.policy = in_teams});
  CHECK(x.to_vector() == std::vector<float>{310, 420});
  gemm(Semiring{-INFINITY, Maximum(), [](auto a, auto b) { return a - b; }}, row, row, view(matrix, {2, 2}));
  CHECK(x.to_vector() == std::vector<float>{417, 416});
}

TEST_CASE("a policy for vectors that breaks a rule is refused") {
  const Queue queue;
  Array<float> x(queue, 4);
  const auto m = view(x, {2, 2});
  GemmPolicy wide = in_teams, tall = in_teams;
  wide.columns = 5;
  tall.rows = 32;
  CHECK_THROWS_WITH_AS(gemm(m, m, m, {.policy = wide}), doctest::Contains("columns are 1 to 4"), UsageError);
  CHECK_THROWS_WITH_AS(gemm(m, m, m, {.policy = tall}), doctest::Contains("1 to 4 for each team"),
                       UsageError);
}

// Nearly each of these builds a kernel of its own. Run them with --no-skip.
TEST_CASE_TEMPLATE("sweep: random shapes of vectors of " * doctest::skip(), T, half, float, double,
                   std::complex<float>, std::complex<double>) {
  const Queue queue;
  std::mt19937 random(sizeof(T));
  const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
  for (int i = 0; i < 24; ++i) {
    const int unit = i % 2 == 0 ? 4 : 1, bits = below(13);
    const auto storage = [&] { return Storage{below(2) == 0, unit * below(2), unit * below(2)}; };
    Product p{unit * (1 + below(2 << bits)),
              1 + below(4),
              unit * (1 + below(1 << (16 - bits))),
              1 + below(2),
              storage(),
              storage(),
              storage()};
    if (below(2) == 0) std::swap(p.m, p.n);
    check_product<T>(queue, p,
                     {.alpha = 2, .beta = 0.5, .conjugate_a = i % 3 == 0, .conjugate_b = i % 5 < 2});
  }
}

}  // namespace
}  // namespace kiln::test
