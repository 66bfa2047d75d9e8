#include <kiln/algo/gemm.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/group/operators.hpp>
#include <kiln/lang/lang.hpp>

#include <algorithm>

#include "algo/gemm/reference.hpp"
#include "support/drivers.hpp"

using namespace kiln;
using doctest::Contains;
using test::check_product;
using test::Product;

namespace {

constexpr GemmPolicy small_groups{.rows = 32, .columns = 16, .team_rows = 16, .team_columns = 16, .band = 2};
/// With `half`, this swizzles a factor that is dense along K, and the one of which a team takes 64.
constexpr GemmPolicy swizzled(int rows, int columns) {
  return {.rows = rows, .columns = columns, .depth = 64, .team_rows = rows, .team_columns = columns};
}
constexpr test::Storage padded_rows{false, 3, 1};
constexpr test::Storage padded_columns{true, 2, 5};

GemmPolicy changed(GemmPolicy policy, int splits, bool pack) {
  policy.splits = splits;
  policy.pack = pack;
  return policy;
}

/// Small integers, whose products and sums are exact.
std::vector<float> integers(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(static_cast<std::size_t>(count));
  for (float& x : values) x = static_cast<float>(random() % 9) - 4;
  return values;
}

/// `step` folded over the factors of each element of an `m x n` product.
std::vector<float> folded(const std::vector<float>& a, const std::vector<float>& b, std::size_t m,
                          std::size_t n, float zero, float (*step)(float, float, float)) {
  const std::size_t k = a.size() / m;
  std::vector<float> c(m * n, zero);
  for (std::size_t i = 0; i < c.size(); ++i) {
    for (std::size_t l = 0; l < k; ++l) c[i] = step(c[i], a[i / n * k + l], b[l * n + i % n]);
  }
  return c;
}

float plus_times(float sum, float a, float b) { return sum + a * b; }

template <class T>
void sweep(const Queue& queue, bool tf32 = false) {
  const GemmPolicy wide{
      .rows = 64, .columns = 64, .depth = sizeof(T) < 8 ? 32 : 8, .team_columns = 64, .stages = 3};
  const bool has_room = queue.target().local_memory > 65536 || queue.target().ptx == 90;
  for (int layout = 0; layout < 4; ++layout) {
    const bool a = layout % 2 != 0, b = layout / 2 != 0;
    check_product<T>(queue, {128, 192, 160, 2, {a}, {b}, {}},
                     {.tf32 = tf32, .policy = has_room ? wide : small_groups});
    // Aligned, but with edges that cut tiles, and in splits that leave the last with less.
    check_product<T, SumOf<T>>(
        queue, {72, 136, 104, 2, {a, 8, 8}, {b, 16}, {false, 2}},
        {.beta = 1, .tf32 = tf32, .policy = changed(has_room ? wide : small_groups, 1 + layout % 3, false)});
    check_product<T>(queue, {67, 130, 45, 1, {a, 1, 1}, {b, 2, 3}, {a != b, 1, 2}},
                     {.alpha = 2, .beta = -1, .tf32 = tf32});
  }
  check_product<T>(queue, {600, 520, 77, 1, padded_rows, padded_columns}, {.tf32 = tf32});
  // These fill a GPU, and so take its tuned tiles.
  if (queue.target().kind != DeviceKind::gpu) return;
  check_product<T>(queue, {2048, 2048, 256}, {.beta = 0.5, .tf32 = tf32});
  check_product<T>(queue, {2000, 2040, 200, 1, {true}, {true}}, {.tf32 = tf32});
  check_product<T>(queue, {1024, 1024, 1024}, {.tf32 = tf32});
}

constexpr auto tile_product =
    kernel("tile_product", [](Builder& k, Global<float> c, Global<const half> a, Global<const half> b) {
      k.require_local_size(32);
      auto left = aligned_local<half>(k, 16 * 16), right = aligned_local<half>(k, 16 * 16);
      auto mine = k.local_id<int>(0) * copy_width<half>;
      copy_async(k, left + mine, a + mine);
      copy_async(k, right + mine, b + mine);
      commit_copies(k);
      await_copies(k);

      MatrixTile<half> sums(k, 16, 16);
      sums.load(view<16, 16>(c));
      sums.multiply_add({left, 16, 1}, {right, 16, 1}, 16);
      sums.store(view<16, 16>(c));
    });

}  // namespace

TEST_CASE("the manual's tile adds a product") {
  const Queue queue;
  const auto a = integers(256, 1), b = integers(256, 2);
  const auto halves = [](const std::vector<float>& x) { return std::vector<half>(x.begin(), x.end()); };
  Array<float> c(queue, 256, 5.0F);
  queue.launch(tile_product, grid(32), c, Array<half>(queue, halves(a)), Array<half>(queue, halves(b)));
  CHECK(c.to_vector() == folded(a, b, 16, 16, 5, plus_times));

  Target ampere;
  ampere.ptx = 80;
  for (const char* instruction : {"cp.async.cg", "ldmatrix", "mma.sync"}) {
    CHECK(source(tile_product, ampere).find(instruction) != std::string::npos);
    CHECK(source(tile_product).find(instruction) == std::string::npos);
  }
}

TEST_CASE("double takes tensor cores only on request, and only where they exist") {
  const auto uses_them = [](TensorCores allowed, int capability) {
    const auto square = kernel("square", [=](Builder& k, Global<double> c) {
      k.require_local_size(32);
      const LocalMatrix<double> m{aligned_local<double>(k, 16 * 16), 16, 1};
      MatrixTile<double> sums(k, 16, 16, allowed);
      sums.multiply_add(m, m, 8);
      sums.store(view<16, 16>(c));
    });
    return source(square, {.fp64 = true, .ptx = capability}).find("mma.sync") != std::string::npos;
  };
  CHECK(uses_them(TensorCores::fp64, 90));
  CHECK_FALSE(uses_them(TensorCores::fp64, 80));
  CHECK_FALSE(uses_them(TensorCores::exact, 90));
}

TEST_CASE("a tile refuses odd extents and broken teams") {
  const auto record = [](int items, int rows) {
    return source(kernel("bad", [=](Builder& k) {
      k.require_local_size(items);
      const MatrixTile<float> sums(k, rows, 16);
    }));
  };
  CHECK_THROWS_WITH_AS(record(32, 24), Contains("multiples of 16"), UsageError);
  CHECK_THROWS_WITH_AS(record(48, 16), Contains("a multiple of 32"), UsageError);
}

TEST_CASE("a tile refuses an element that it lacks") {
  const auto record = [](int i) {
    return source(kernel("element", [=](Builder& k) {
      k.require_local_size(32);
      MatrixTile<float> sums(k, 16, 16);
      sums[i] = 1;
    }));
  };
  CHECK_NOTHROW(record(7));
  for (const int i : {-1, 8}) CHECK_THROWS_WITH_AS(record(i), Contains("from 0 to size() - 1"), UsageError);
}

TEST_CASE("a tile refuses the factors of another shape") {
  const auto mixed = kernel("mixed", [](Builder& k) {
    k.require_local_size(32);
    MatrixTile<float> small(k, 16, 16);
    small.multiply_add(MatrixTile<float>(k, 32, 16).zero_factors());
  });
  CHECK_THROWS_WITH_AS(source(mixed), Contains("a tile of the same shape"), UsageError);
}

TEST_CASE("odd shapes, strides and batches, in both forms") {
  const Queue queue;
  for (const auto& policy : {std::optional<GemmPolicy>(), {changed(small_groups, 1, false)}}) {
    for (const auto& [m, n, k] : {std::array{1, 1, 1}, {33, 17, 35}, {5, 50, 16}, {70, 3, 9}}) {
      check_product<float>(queue, {m, n, k, 2, padded_rows, padded_columns, padded_rows},
                           {.alpha = 0.5, .beta = -2, .policy = policy});
    }
  }
  check_product<float>(queue, {13, 19, 7, 3, padded_columns, padded_rows, padded_columns},
                       {.alpha = 3, .beta = 1});
}

TEST_CASE("groups read aligned factors in place, and copies of others") {
  const Queue queue;
  GemmPolicy policy = small_groups;
  policy.stages = 3;
  check_product<float>(queue, {96, 32, 80, 1, {true}}, {.tf32 = true, .policy = policy});
  check_product<float>(queue, {70, 18, 50, 2, padded_rows, padded_columns}, {.policy = policy});
  check_product<half>(queue, {64, 32, 48}, {.policy = policy});
}

TEST_CASE("tiles need not be powers of two, and only the last ones may be split") {
  const Queue queue;
  const GemmPolicy policy{.rows = 48,
                          .columns = 16,
                          .depth = 8,
                          .team_rows = 16,
                          .team_columns = 16,
                          .splits = 3,
                          .pack = false,
                          .unsplit = 5};
  const Product p{53, 35, 29, 2, padded_rows, padded_rows, padded_rows};
  CHECK(check_product<float>(queue, p, {.alpha = 2, .beta = 3, .policy = policy}).unsplit == 5);

  // The second kernel must not read what the first has written.
  const auto host = integers(53 * 53, 3);
  Array<float> x(queue, host);
  const auto m = view(x, {53, 53});
  CHECK(gemm(m, m, m, {.policy = policy}).unsplit == 0);
  CHECK(x.to_vector() == folded(host, host, 53, 53, 0, plus_times));
}

TEST_CASE("groups store runs of 4, 2 or 1 elements, as the rows of C allow") {
  const Queue queue;
  const GemmPolicy policy{.rows = 16, .columns = 32, .depth = 8, .team_rows = 16, .pack = false};
  for (const int columns : {36, 38, 37})
    check_product<float>(queue, {19, columns, 9}, {.beta = 3, .policy = policy});
}

TEST_CASE("an asynchronous copy moves 4, 8 or 16 bytes, or zeros") {
  const auto copying = [](int count) {
    return kernel("copying", [=](Builder& k, Global<float> out, Global<const float> in) {
      k.require_local_size(2);
      const auto tile = aligned_local<float>(k, 8);
      const auto mine = k.local_id<int>(0) * count;
      copy_async(k, tile + mine, in + mine, mine != 0, count);
      commit_copies(k);
      await_copies(k);
      for (int i = 0; i < count; ++i) out[mine + i] = tile[mine + i];
    });
  };
  const Queue queue;
  Array<float> out(queue, 5, 9.0F);
  queue.launch(copying(2), grid(2), out, Array<float>(queue, {1, 2, 3, 4}));
  CHECK(out.to_vector() == std::vector<float>{0, 0, 3, 4, 9});
  CHECK_THROWS_WITH_AS(source(copying(3)), Contains("4, 8 or 16 bytes"), UsageError);
}

TEST_CASE("aligned factors whose edges cut tiles need no copies, and half may sum into float") {
  const Queue queue;
  check_product<half, float>(queue, {40, 24, 56, 2, {false, 8}, {false, 8, 8}},
                             {.beta = 2, .policy = small_groups});
  CHECK(scratch_statistics(queue).needed == 0);
}

TEST_CASE("large: swizzled tiles, by rows and by columns") {
  check_product<half>(Queue(), {16, 64, 128}, {.policy = swizzled(16, 64)});
}

TEST_CASE("items compute on vectors of any width") {
  const Queue queue;
  const GemmPolicy policy{.form = GemmForm::items, .rows = 3, .columns = 8, .depth = 1, .vector_bytes = 16};
  check_product<float>(queue, {7, 19, 5}, {.policy = policy});
}

TEST_CASE("an epilogue sees C as it was") {
  const Queue queue;
  const Array<float> ones(queue, 40, 1.0F);
  auto expected = integers(40 * 40, 9);
  Array<float> c(queue, expected);
  const auto plus_mirrored = [](const Val<float>& x, const GemmIndex& at, const Span<const float>& old) {
    return x + old[40 * 40 - 1 - (at.row * 40 + at.column)];
  };
  gemm(view(c, {40, 40}), view(ones, {40, 1}), view(ones, {1, 40}), {}, plus_mirrored, c);
  std::reverse(expected.begin(), expected.end());
  for (float& x : expected) x += 1;
  CHECK(c.to_vector() == expected);
}

TEST_CASE("half, double and complex elements") {
  const Queue queue;
  const Product p{19, 21, 23, 1, padded_rows, padded_rows, padded_rows};
  check_product<half>(queue, p, {.alpha = 0.5, .beta = 2});
  check_product<std::complex<float>>(
      queue, p,
      {.alpha = {1, 2}, .beta = {0, -1}, .conjugate_a = true, .policy = changed(small_groups, 1, false)});
  if (test::lacks(&Target::fp64, "double")) return;
  check_product<double>(queue, p, {.alpha = -1, .beta = 0.25});
  check_product<std::complex<double>>(queue, p, {.alpha = {0, 1}, .beta = 1, .conjugate_b = true});
}

TEST_CASE("bfloat16 sums in float, in every form") {
  const Queue queue;
  check_product<kiln::bfloat16>(queue, {19, 21, 37, 1, padded_rows}, {.beta = 1});
  check_product<kiln::bfloat16, float>(queue, {40, 24, 48}, {.policy = small_groups});
  check_product<kiln::bfloat16, float>(queue, {40, 1, 64});
}

TEST_CASE("bytes give exact sums of 32 bits") {
  const Queue queue;
  const auto check = [&](int m, int n, int k, bool by_columns, const std::optional<GemmPolicy>& policy) {
    std::mt19937 random(3);
    std::vector<std::int8_t> a(static_cast<std::size_t>(m * k)), b(static_cast<std::size_t>(k * n));
    // Sums of so many extreme bytes are beyond what a float holds.
    for (auto* factor : {&a, &b})
      std::ranges::generate(*factor,
                            [&] { return static_cast<std::int8_t>(random() % 8 == 0 ? random() : 128); });
    std::vector<int> expected(static_cast<std::size_t>(m * n), -7);
    for (int i = 0; i < m * n; ++i) {
      for (int l = 0; l < k; ++l)
        expected[i] += 3 * a[i / n * k + l] * b[by_columns ? i % n * k + l : l * n + i % n];
    }
    const Array<std::int8_t> left(queue, a), right(queue, b);
    Array<int> c(queue, expected.size(), 7);
    gemm(view(c, {m, n}), view(left, {m, k}),
         by_columns ? view(right, {n, k}).transposed() : view(right, {k, n}),
         {.alpha = 3, .beta = -1, .policy = policy});
    CHECK(c.to_vector() == expected);
  };
  check(7, 18, test::sized(1001, 21), false, std::nullopt);
  check(33, 17, 45, false, small_groups);
  check(32, 16, 48, true, small_groups);
  check(40, 1, test::sized(1008, 48), false, std::nullopt);

  const Array<std::int8_t> long_line(queue, 131'072);
  Array<int> sum(queue, 1);
  CHECK_THROWS_WITH_AS(gemm(view(sum, {1, 1}), view(long_line, {1, 131'072}), view(long_line, {131'072, 1})),
                       Contains("may not fit in 32 bits; multiply slices of up to 131071"), LimitError);
}

TEST_CASE("large: complex sums in tiles that Intel's CPU compiler would contract wrongly") {
  const GemmPolicy policy{.rows = 16, .columns = 64, .depth = 8, .team_rows = 16, .pack = false};
  check_product<std::complex<float>>(Queue(), {13, 41, 64, 1, {true}}, {.policy = policy});
}

TEST_CASE("skinny products split their sums") {
  const Queue queue;
  const Product p{6, 5, 700, 1, padded_rows, padded_rows, padded_rows};
  const GemmPolicy chosen = check_product<float>(queue, p, {.alpha = 2, .beta = 3});
  if (queue.target().compute_units > 1) CHECK(chosen.splits > 1);
  // The last of the 6 splits has nothing left to sum.
  check_product<float>(queue, {35, 5, 150, 2, padded_rows, padded_rows, padded_rows},
                       {.alpha = 2, .beta = 3, .policy = changed(small_groups, 6, false)});
}

TEST_CASE("large: long sums are whole, or refused where llvmpipe would cut them short") {
  const Queue queue;
  constexpr int depth = 140000;
  const Array<float> one(queue, 1, 1.0F);
  Array<float> c(queue, 48 * 16);
  const auto result = view(c, {48, 16});
  const auto a = view(one, {48, depth}, {0, 0}), b = view(one, {depth, 16}, {0, 0});
  GemmPolicy policy = gemm(result, a, b);
  if (queue.device().name().starts_with("llvmpipe")) {
    policy.splits = 1;
    CHECK_THROWS_WITH_AS(gemm(result, a, b, {.policy = policy}), Contains("needs longer loops"), LimitError);
  }
  CHECK(c.to_vector() == std::vector<float>(c.size(), depth));
}

TEST_CASE("what a zero multiplies is never read") {
  const Queue queue;
  const Array<float> ones(queue, 16, 1.0F), nans(queue, 16, NAN);
  Array<float> c = nans.clone();
  gemm(view(c, {4, 4}), view(ones, {4, 4}), view(ones, {4, 4}));
  CHECK(c.to_vector() == std::vector<float>(16, 4));
  gemm(view(c, {4, 4}), view(nans, {4, 4}), view(nans, {4, 4}), {.alpha = 0, .beta = 2});
  CHECK(c.to_vector() == std::vector<float>(16, 8));
  check_product<float>(queue, {4, 4, 0}, {.alpha = 0.5, .beta = 2});
  check_product<float>(queue, {0, 4, 4});
  check_product<float>(queue, {4, 4, 4, 0});
}

TEST_CASE("C may be a factor, and a factor may repeat") {
  const Queue queue;
  const auto host = integers(40 * 40, 3);
  const auto square = folded(host, host, 40, 40, 0, plus_times);
  Array<float> x(queue, host), batch(queue, 2 * host.size());
  const auto twice = view(x, {2, 40, 40}, {0, 40, 1});
  gemm(view(batch, {2, 40, 40}), twice, twice);
  CHECK(batch.slice(1600, 3200).to_vector() == square);
  const auto m = view(x, {40, 40});
  gemm(m, m, m, {.policy = changed(small_groups, 1, false)});
  CHECK(x.to_vector() == square);
}

TEST_CASE("the manual's epilogue and semiring") {
  const Queue queue;
  const int m = 18, n = 20, k = 21;
  const auto host_a = integers(m * k, 4), host_b = integers(k * n, 5), host_bias = integers(n, 6);
  const Array<float> a(queue, host_a), b(queue, host_b), bias(queue, host_bias);
  Array<float> c(queue, m * n);

  auto left = view(a, {m, k}), right = view(b, {k, n});
  auto result = view(c, {m, n}, column_major);
  gemm(result, left, right, {.alpha = 2});

  auto expected =
      folded(host_a, host_b, m, n, 0, [](float sum, float x, float y) { return sum + 2 * x * y; });
  CHECK(result.to_vector() == expected);

  auto relu = [](Val<float> x, const GemmIndex& at, Span<const float> offsets, Val<float> floor) {
    return max(x + offsets[at.column], floor);
  };
  gemm(result, left, right, {.alpha = 2}, relu, bias, 0.0F);

  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] = std::max(expected[i] + host_bias[i % n], 0.0F);
  CHECK(result.to_vector() == expected);

  gemm(Semiring{INFINITY, Minimum(), Plus()}, result, left, right);

  CHECK(result.to_vector() ==
        folded(host_a, host_b, m, n, INFINITY, [](float s, float x, float y) { return std::min(s, x + y); }));

  // The factors keep their order, although a column-major C makes the kernel transpose the product.
  const auto lopsided = [](const Val<float>& x, const Val<float>& y) { return x + 2 * y; };
  gemm(Semiring{INFINITY, Minimum(), lopsided}, result, left, right,
       {.policy = changed(small_groups, 2, false)});
  CHECK(result.to_vector() == folded(host_a, host_b, m, n, INFINITY,
                                     [](float s, float x, float y) { return std::min(s, x + 2 * y); }));
}

TEST_CASE("a semiring multiplies only the factors that exist") {
  const Queue queue;
  const Array<float> twos(queue, 20 * 16, 2.0F), threes(queue, 16 * 20, 3.0F);
  Array<float> c(queue, 20 * 20);
  const Semiring max_times{-INFINITY, Maximum(), [](auto x, auto y) { return x * y; }};
  const Semiring counting{0.0F, Plus(), [](auto x, auto y) { return x * y - 5; }};
  for (const std::optional<GemmPolicy>& policy :
       {std::optional<GemmPolicy>(), {changed(small_groups, 2, false)}}) {
    for (const std::size_t k : {5, 16}) {
      const auto a = view(twos, {20, k}, {1, 20}), b = view(threes, {k, 20}, {20, 1});
      gemm(max_times, view(c, {20, 20}), a, b, {.policy = policy});
      CHECK(c.to_vector() == std::vector<float>(c.size(), 6));
      gemm(counting, view(c, {20, 20}), a, b, {.policy = policy});
      CHECK(c.to_vector() == std::vector<float>(c.size(), static_cast<float>(k)));
    }
  }
}

TEST_CASE("with no terms, alpha is not used") {
  const Queue queue;
  const Array<float> none(queue, 0);
  Array<float> c(queue, 6, 2.0F);
  gemm(view(c, {2, 3}), view(none, {2, 0}), view(none, {0, 3}), {.alpha = INFINITY, .beta = 3});
  CHECK(c.to_vector() == std::vector<float>(6, 6));

  using Complex = std::complex<float>;
  const Array<Complex> no_complex(queue, 0);
  Array<Complex> z(queue, 1, Complex(INFINITY, 1));
  gemm(view(z, {1, 1}), view(no_complex, {1, 0}), view(no_complex, {0, 1}), {.alpha = NAN, .beta = 1});
  CHECK(z.to_vector() == std::vector{Complex(INFINITY, 1)});
}

TEST_CASE("a semiring's zero takes the type of the elements") {
  const Queue queue;
  if (test::lacks(&Target::fp64, "double")) return;
  Array<double> x(queue, {0, 5, 9, 7, 0, 1, 2, 8, 0});
  const auto paths = view(x, {3, 3});
  CHECK_THROWS_WITH_AS(gemm(Semiring{1.0F, Plus(), Plus()}, paths, paths, paths),
                       doctest::Contains("the zero of a semiring that adds is 0"), UsageError);
  gemm(Semiring{INFINITY, Minimum(), Plus()}, paths, paths, paths);
  CHECK(x.to_vector() == std::vector<double>{0, 5, 6, 3, 0, 1, 2, 7, 0});
}

TEST_CASE("bad shapes and policies are refused, and C is kept") {
  const Queue queue;
  Array<float> c(queue, 12, 1.0F);
  const Array<float> x(queue, 12);
  const auto a = view(x, {3, 4}), b = view(x, {4, 3});
  const auto square = view(c, {3, 3}, {3, 1});
  CHECK_THROWS_WITH_AS(gemm(square, a, a), Contains("A is 3 x 4, B is 3 x 4 and C is 3 x 3"), UsageError);
  CHECK_THROWS_WITH_AS(gemm(view(c, {3, 3}, {2, 1}), a, b), Contains("run into each other"), UsageError);
  CHECK_THROWS_WITH_AS(gemm(view(c, {3, 2, 2}), view(x, {2, 2, 3}), view(x, {2, 3, 2})),
                       Contains("have 2, 2 and 3 matrices"), UsageError);
  const auto breaks = [&](const GemmPolicy& policy, const char* rule) {
    CHECK_THROWS_WITH_AS(gemm(square, a, b, {.policy = policy}), Contains(rule), UsageError);
  };
  breaks({.stages = 1}, "that stages are 2 to 8; change that field");
  breaks({.rows = 48}, "that rows are a multiple of team_rows");
  breaks({.team_columns = 24}, "that team_columns are a multiple of 16");
  breaks({.form = GemmForm::items, .rows = 4, .depth = 17}, "that depth is 1 to 16");
  const GemmPolicy crowded{.rows = 256, .columns = 256, .team_rows = 16, .team_columns = 16};
  CHECK_THROWS_WITH_AS(gemm(square, a, b, {.policy = crowded}), Contains("needs groups of 8192"), LimitError);
  CHECK_THROWS_WITH_AS(gemm(square, a, b, {.policy = crowded}), Contains("raise team_rows"), LimitError);
  const GemmPolicy deep{.rows = 256,
                        .columns = 256,
                        .depth = 128,
                        .team_rows = 128,
                        .team_columns = 128,
                        .stages = 8,
                        .pack = false};
  if (queue.target().local_memory <= std::size_t{2} << 20U) {
    CHECK_THROWS_WITH_AS(gemm(square, a, b, {.policy = deep}),
                         Contains("lower stages, depth, rows or columns"), LimitError);
  }
  CHECK_THROWS_WITH_AS(gemm(square, view(x, {3, 1U << 31U}, {1, 0}), b), Contains("over the limit"),
                       LimitError);
  CHECK(c.to_vector() == std::vector<float>(12, 1));
}

TEST_CASE("large: 2000 x 2000 in tiles of 128") {
  const Queue queue;
  const auto a = integers(2000 * 9, 7), b = integers(9 * 2000, 8);
  Array<float> c(queue, 2000 * 2000, NAN);
  gemm(view(c, {2000, 2000}), view(Array<float>(queue, a), {2000, 9}),
       view(Array<float>(queue, b), {9, 2000}),
       {.policy = GemmPolicy{.rows = 128, .columns = 128, .depth = 8}});
  CHECK(c.to_vector() == folded(a, b, 2000, 2000, 0, plus_times));
}

// Each of these products builds kernels of its own, which takes minutes on a CPU. Run them with --no-skip.
TEST_CASE_TEMPLATE("sweep: every layout of " * doctest::skip(), T, half, kiln::bfloat16, float, double,
                   std::complex<float>, std::complex<double>) {
  sweep<T>(Queue());
}

TEST_CASE("sweep: every layout of swizzled tiles" * doctest::skip()) {
  const Queue queue;
  for (int layout = 0; layout < 4; ++layout) {
    const bool a = layout % 2 != 0, b = layout / 2 != 0;
    const GemmPolicy policy = a ? swizzled(64, 16) : swizzled(16, 64);
    check_product<half>(queue, {72, 72, 136, 1, {a}, {b}}, {.policy = policy});
    check_product<half>(queue, {67, 65, 70, 1, {a}, {b}}, {.policy = changed(policy, 1, b)});
  }
}

TEST_CASE_TEMPLATE("sweep: random shapes of " * doctest::skip(), T, half, float, double, std::complex<float>,
                   std::complex<double>) {
  const Queue queue;
  std::mt19937 random(sizeof(T));
  const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
  for (int i = 0; i < 16; ++i) {
    const int unit = i % 2 == 0 ? 8 : 1;
    const auto extent = [&](int bits) { return (5 + below(1 << bits) + unit - 1) / unit * unit; };
    const auto storage = [&] { return test::Storage{below(2) == 0, unit * below(2), unit * below(2)}; };
    const int rows = 3 + below(9), columns = 3 + below(9);
    const Product p{extent(rows), extent(columns), extent(std::min(27 - rows - columns, 14)),
                    1 + below(2), storage(),       storage(),
                    storage()};
    check_product<T>(queue, p,
                     {.alpha = 2,
                      .beta = SumOf<T>(i % 3 == 0 ? 0.5F : 0.0F),
                      .conjugate_a = i % 3 == 1,
                      .conjugate_b = i % 5 < 2});
  }
}

TEST_CASE("sweep: every layout of TF32" * doctest::skip()) { sweep<float>(Queue(), true); }
