#include <kiln/group/pipeline.hpp>
#include <kiln/group/work_group.hpp>
#include <kiln/lang/lang.hpp>
#include <kiln/runtime/queue.hpp>
#include <kiln/validate/validate.hpp>

#include <string>

#include "algo/gemm/pipeline_policy.hpp"
#include "algo/gemm/reference.hpp"
#include "runtime/programs/retarget.hpp"

namespace kiln::test {
namespace {

using doctest::Contains;

constexpr Target hopper_target{
    .kind = DeviceKind::gpu, .ptx = 90, .sm_90a = true, .compute_units = 132, .max_group_size = 1024};

constexpr auto fed_product =
    kernel("fed_product", [](Builder& k, View3<float> c, View3<const half> a, View3<const half> b) {
      Pipeline pipeline(k, 4, cast<int>(c.extent(0)));
      const auto steps = cast<int>(a.extent(2) + 15) / 16;
      const auto run = [&](const Val<int>& job) { return TileRun{.matrix = job, .count = steps}; };
      const auto left = pipeline.feed(a, {.rows = 64, .columns = 16, .direction = Direction::across}, run);
      const auto right = pipeline.feed(b, {.rows = 16, .columns = 16, .direction = Direction::down}, run);
      pipeline.run([&](const Val<int>& job) {
        MatrixTile<half> sums(k, 16, 16);
        sums.multiply_add(left, right);
        sums.store(c.at<0>(job).block<16, 16>(k.local_id<int>(0) / 32 * 16, 0));
      });
    });

constexpr auto two_hops = kernel("two_hops", [](Builder& k, View3<float> c, View3<const float> a,
                                                View3<const float> b) {
  Pipeline pipeline(k, 2);
  const auto terms = cast<int>(a.extent(2));
  const auto run = [&](const Val<int>& job) { return TileRun{.matrix = job, .count = (terms + 7) / 8}; };
  const auto left = pipeline.feed(
      a, {.rows = 16, .columns = 8, .direction = Direction::across, .layout = StageLayout::columns}, run);
  const auto right = pipeline.feed(b, {.rows = 8, .columns = 32, .layout = StageLayout::rows}, run);
  pipeline.run([&](const Val<int>& job) {
    MatrixTile<float> shortest(k, 16, 16);
    shortest += INFINITY;
    shortest.multiply_add(left, right, [](auto least, auto x, auto y) { return fmin(least, x + y); }, terms);
    shortest.store(c.at<0>(job).block<16, 16>(0, k.local_id<int>(0) / 32 * 16));
  });
});

GemmPolicy pipelined(int rows, int columns, int depth, int team_rows = 16, int splits = 1) {
  return {.form = GemmForm::pipeline,
          .rows = rows,
          .columns = columns,
          .depth = depth,
          .team_rows = team_rows,
          .splits = splits};
}

}  // namespace

TEST_CASE("the manual's pipeline takes any strides, and reads nothing beyond its views") {
  const Queue queue;
  // Aligned, with edges that cut tiles; then with lines that the copy engine cannot take.
  for (const Storage storage : {Storage{false, 8, 8}, Storage{false, 3, 1}}) {
    const Product p{64, 16, 24, 3};
    std::mt19937 random(1);
    const Operand<half> a(queue, p.batches, p.m, p.k, storage, random),
        b(queue, p.batches, p.k, p.n, storage, random);
    const Operand<float> c(queue, p.batches, p.m, p.n, {}, random);
    queue.launch(fed_product, grid(2 * Pipeline::group_size(queue.target(), 4)), c.matrices, a.matrices,
                 b.matrices);
    const auto expected = blas_product(p, 1, a.values, b.values, 0, c.values);
    CHECK(std::ranges::equal(c.matrices.to_vector(), expected,
                             [](float x, Exact y) { return std::abs(x - y.real()) < 1e-4; }));
  }
}

TEST_CASE("a job may skip tiles, have none, and use collectives") {
  // Job j has j tiles from its row of tiles on, and sums the first row of up to two of them.
  constexpr auto first_rows = kernel("first_rows", [](Builder& k, Global<int> sums, View3<const int> x) {
    Pipeline pipeline(k, 1, 7);
    const auto tiles =
        pipeline.feed(x, {8, 32, 3}, [](Val<int> job) { return TileRun{.row = job, .count = job}; });
    pipeline.run([&](Val<int> job) {
      auto sum = k.var(0);
      for ([[maybe_unused]] auto i : k.range(min(job, 2))) sum += tiles.next()(0, k.local_id<int>(0));
      const auto total = WorkGroup(k).reduce(sum);
      k.barrier();
      k.if_(k.local_id(0) == 0, [&] { atomic_add(sums[job], total + 1); });
    });
  });
  const Queue queue;
  std::vector<int> numbers(std::size_t{56} * 20);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<int>(i / 160);
  const Array<int> x(queue, numbers);
  Array<int> sums(queue, 7, -1);
  // Groups in further dimensions share the jobs too. The 1 cancels the -1 only if a job runs exactly once.
  queue.launch(first_rows, grid(Pipeline::group_size(queue.target(), 1), 2), sums, view(x, {1, 56, 20}));
  CHECK(sums.to_vector() == std::vector{0, 20, 100, 140, 180, 220, 120});
  CHECK(source(first_rows, hopper_target).find("bar.sync 1, 32;") != std::string::npos);
}

TEST_CASE("the manual's pipeline of one job for each group leaves out the terms beyond its views") {
  const Queue queue;
  for (const std::size_t pitch : {32U, 33U}) {
    constexpr std::size_t terms = 20;
    // A term of the zeros beyond the edges would be shorter than any path.
    std::vector<float> lengths(2048), expected(1024, INFINITY);
    for (std::size_t i = 0; i < lengths.size(); ++i) lengths[i] = static_cast<float>(i * i % 101 + 1);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      for (std::size_t j = 0; j < terms; ++j) {
        const float* const first = &lengths[i / 512 * 1024];
        expected[i] = std::min(expected[i], first[i / 32 % 16 * pitch + j] + first[j * pitch + i % 32]);
      }
    }
    const Array<float> x(queue, lengths);
    Array<float> c(queue, 1024);
    queue.launch(two_hops, grid(128), view(c, {2, 16, 32}), view(x, {2, 16, terms}, {1024, pitch, 1}),
                 view(x, {2, terms, 32}, {1024, pitch, 1}));
    CHECK(c.to_vector() == expected);
  }
  CHECK(source(two_hops, hopper_target).find("reqd_work_group_size(64") != std::string::npos);
}

TEST_CASE("a job may take tiles before and after a product of feeds, and then reuse their stages") {
  // Tile t of 5 holds t + 1, and the left run starts one tile before the view.
  const auto mixed = [](bool takes_first) {
    return kernel("mixed", [takes_first](Builder& k, Global<float> out, View3<const float> x) {
      Pipeline pipeline(k, 1);
      const auto left =
          pipeline.feed(x, {.rows = 16, .columns = 16, .stages = 3, .alignment = Alignment::elements},
                        [](const Val<int>& /*job*/) { return TileRun{0, -1, 0, 6}; });
      const auto right = pipeline.feed(x,
                                       {.rows = 16,
                                        .columns = 16,
                                        .stages = 3,
                                        .layout = StageLayout::rows,
                                        .padding_bytes = 32,
                                        .alignment = Alignment::chunks,
                                        .whole_tiles = true},
                                       [](const Val<int>& /*job*/) { return TileRun{.count = 3}; });
      pipeline.run([&](const Val<int>& /*job*/) {
        const auto item = k.local_id<int>(0);
        auto sum = k.var(0.0F);
        if (takes_first) sum += left.next()(item / 2, 15);
        MatrixTile<float> sums(k, 16, 16);
        sums.multiply_add(left, right);
        for ([[maybe_unused]] auto i : k.range(2)) sum += 1000 * left.next()(item / 2, 15);
        CHECK(!pipeline.reuse_stages<float>(4096));
        const Local<float> reused = pipeline.reuse_stages<float>(2048).value_or(k.local<float>(1));
        reused[item * 64] = sum + sums[0];
        k.barrier();
        out[item] = reused[(31 - item) * 64];
      });
    });
  };
  const Queue queue;
  std::vector<float> numbers;
  for (const float x : {1.0F, 2.0F, 3.0F, 4.0F, 5.0F}) numbers.insert(numbers.end(), 256, x);
  const Array<float> x(queue, numbers);
  Array<float> out(queue, 32);
  queue.launch(mixed(false), grid(32), out, view(x, {1, 80, 16}));
  CHECK(out.to_vector() == std::vector<float>(32, 7000 + 16 * (1 * 2 + 2 * 3)));
  queue.launch(mixed(true), grid(32), out, view(x, {1, 80, 16}));
  CHECK(out.to_vector() == std::vector<float>(32, 9000 + 16 * (1 + 2 * 2 + 3 * 3)));
}

TEST_CASE_TEMPLATE("a pipeline's feed conjugates ", T, std::complex<float>, std::complex<double>) {
  const Queue queue;
  if (sizeof(T) == 16 && !queue.target().fp64) return;
  const auto conjugated = kernel("conjugated", [](Builder& k, Global<T> out, View3<const T> x) {
    Pipeline pipeline(k, 1, 1);
    const auto feed = pipeline.feed(x, {.rows = 8, .columns = 32, .conjugate = true},
                                    [](const Val<int>& /*job*/) { return TileRun{}; });
    pipeline.run([&](const Val<int>& /*job*/) { out[k.local_id(0)] = feed.next()(3, k.local_id<int>(0)); });
  });
  std::mt19937 random(1);
  const Operand<T> x(queue, 1, 4, 30, {}, random);
  std::vector<T> expected(32);
  for (std::size_t i = 0; i < 30; ++i) expected[i] = T(std::conj(x.values[90 + i]));
  Array<T> out(queue, 32);
  queue.launch(conjugated, grid(Pipeline::group_size(queue.target(), 1)), out, x.matrices);
  CHECK(out.to_vector() == expected);
}

TEST_CASE("checked mode tests what a pipeline's feed promises") {
  constexpr auto promising = kernel("promising", [](Builder& k, Global<int> out, View3<const int> x) {
    Pipeline pipeline(k, 1);
    const auto feed =
        pipeline.feed(x, {.rows = 8, .columns = 8, .alignment = Alignment::chunks, .whole_tiles = true},
                      [](const Val<int>& /*job*/) { return TileRun{}; });
    pipeline.run([&](const Val<int>& /*job*/) { out[k.local_id(0)] = feed.next()(7, 7); });
  });
  const Queue queue(default_device(), {.build = {.checked = true}});
  const Array<int> x(queue, 128);
  Array<int> out(queue, 32);
  const auto feed = [&](int rows, int pitch) {
    queue.launch(promising, grid(32), out, view(x, {1, rows, 8}, {128, pitch, 1})).wait();
  };
  CHECK_NOTHROW(feed(8, 12));
  CHECK_THROWS_WITH(feed(8, 9), Contains("leave out Alignment::chunks"));
  CHECK_THROWS_WITH(feed(7, 8), Contains("not all inside its view: leave out whole_tiles"));
}

TEST_CASE("a pipeline's stages are reused only where no tile can follow") {
  using Body = FunctionRef<void(Builder&, Pipeline&, const Feed<int>&)>;
  const auto refused = [](const char* message, Body body) {
    const auto fed = kernel("fed", [&](Builder& k, View3<const int> x) {
      Pipeline pipeline(k, 1);
      const auto feed = pipeline.feed(x, {8, 32}, [](const Val<int>& /*job*/) { return TileRun{}; });
      pipeline.run([&](const Val<int>& /*job*/) { body(k, pipeline, feed); });
    });
    CHECK_THROWS_WITH_AS(source(fed), Contains(message), UsageError);
  };
  refused("before any reuse_stages", [](Builder& /*k*/, Pipeline& pipeline, const Feed<int>& feed) {
    static_cast<void>(pipeline.reuse_stages<int>(1));
    static_cast<void>(feed.next());
  });
  refused("outside its branches and loops", [](Builder& k, Pipeline& pipeline, const Feed<int>& /*feed*/) {
    k.if_(k.group_id(0) == 0, [&] { static_cast<void>(pipeline.reuse_stages<int>(1)); });
  });
}

TEST_CASE("a pipeline of one job needs a team, and columns of whole chunks") {
  const auto refused = [](const char* message, int teams) {
    const auto fed = kernel("fed", [&](Builder& k, View3<const std::int8_t> x) {
      static_cast<void>(Pipeline(k, teams).feed(x, {.rows = 8, .columns = 16, .layout = StageLayout::columns},
                                                [](const Val<int>& /*job*/) { return TileRun{}; }));
    });
    CHECK_THROWS_WITH_AS(source(fed), Contains(message), UsageError);
  };
  refused("has 0 teams: give 1 or more", 0);
  refused("8 rows and are stored by columns: give a multiple of 16", 1);
}

TEST_CASE("a pipeline takes the form that its target has") {
  const auto has = [](Target target, const char* text) {
    return source(fed_product, target).find(text) != std::string::npos;
  };
  Target unchecked = hopper_target, checked = hopper_target;
  unchecked.sm_90a = false;
  checked.checked = true;
  for (const char* text :
       {"wgmma.mma_async", "cp.async.bulk.tensor", "mbarrier", "reqd_work_group_size(256"}) {
    CHECK(has(hopper_target, text));
    CHECK(!has(unchecked, text));
    CHECK(!has(checked, text));
  }
  CHECK(has(unchecked, "cp.async.cg"));
  CHECK(has(unchecked, "mma.sync"));
  CHECK(!has(checked, "mma.sync"));
  CHECK(validate(fed_product, hopper_target).diagnostics.empty());
}

TEST_CASE("retargeting puts the marked instructions in force") {
  const std::string marked = detail::matrix::on_sm_90a("setmaxnreg 40;");
  CHECK(detail::needs_retargeting(source(fed_product, hopper_target)));
  CHECK(!detail::needs_retargeting(source(fed_product)));
  CHECK(detail::retargeted("//\n.target sm_90, debug\n.reqntid 384\n" + marked + marked) ==
        "//\n.target sm_90a, debug\n.minnctapersm 1\n.reqntid 384\nsetmaxnreg 40;\nsetmaxnreg 40;\n");
  CHECK_THROWS_WITH_AS(detail::retargeted("\177ELF"), Contains("not PTX for sm_90"), DeviceError);
}

TEST_CASE("a pipeline that cannot work is refused while recording") {
  using Matrices = View3<const half>;
  const auto refused = [](const char* message, int teams, const FeedOptions& options,
                          FunctionRef<void(Builder&, const Feed<half>&)> body) {
    const auto fed = kernel("fed", [&](Builder& k, Matrices x) {
      Pipeline pipeline(k, teams, 1);
      const auto feed = pipeline.feed(x, options, [](const Val<int>& /*job*/) { return TileRun{}; });
      pipeline.run([&](const Val<int>& /*job*/) { body(k, feed); });
    });
    CHECK_THROWS_WITH_AS(source(fed), Contains(message), UsageError);
  };
  const auto idle = [](Builder& k, const Feed<half>& /*feed*/) { k.nothing(); };
  refused("needs groups of 512 work-items, and the device allows 256", 16, {64, 64}, idle);
  refused("needs 65536 bytes of local memory beside the kernel's other 0, and the device has 32768", 4,
          {256, 128}, idle);
  refused("have 60 rows: give a multiple of 8", 4, {60, 64}, idle);
  refused("have 36 columns: give a multiple of 8", 4, {64, 36}, idle);
  refused("has 0 stages", 4, {64, 64, 0}, idle);
  refused("has 8 bytes of padding: give a multiple of 16", 4, {.rows = 64, .columns = 64, .padding_bytes = 8},
          idle);
  refused("only a feed of float", 4, {.rows = 64, .columns = 64, .tf32 = true}, idle);
  refused("runs to its end", 4, {64, 64}, [](Builder& k, const Feed<half>& /*feed*/) { k.continue_(); });
  refused("Feed::next", 4, {64, 64}, [](Builder& k, const Feed<half>& feed) {
    k.if_(k.local_id(0) < 32, [&] { static_cast<void>(feed.next()); });
  });
  refused("has been given back", 4, {64, 64}, [](Builder& k, const Feed<half>& feed) {
    const auto stage = feed.next();
    feed.release();
    MatrixTile<half>(k, 16, 64).multiply_add(stage, stage);
  });
  refused("factors of 64 x 64 and 64 x 64 do not make these sums of 32 x 64", 2, {64, 64},
          [](Builder& k, const Feed<half>& feed) {
            const auto stage = feed.next();
            MatrixTile<half>(k, 16, 64).multiply_add(stage, stage);
          });
}

TEST_CASE("what a pipeline would drop, or would do otherwise on Hopper, is refused") {
  using Body = FunctionRef<void(Builder&, Pipeline&, const View3<const int>&)>;
  const auto refused = [](const char* message, Body body) {
    const auto fed = kernel("fed", [&](Builder& k, View3<const int> x) {
      Pipeline pipeline(k, 2, 3);
      body(k, pipeline, x);
    });
    for (const Target& target : {Target{}, hopper_target}) {
      CHECK_THROWS_WITH_AS(source(fed, target), Contains(message), UsageError);
      CHECK_THROWS_WITH(source(fed, target), Contains("pipeline_test.cpp"));
    }
  };
  refused("ends with its run", [](Builder& /*k*/, Pipeline& /*pipeline*/, const auto& /*x*/) {});
  refused("ends with its run", [](Builder& k, Pipeline& pipeline, const auto& /*x*/) {
    pipeline.run([&](const Val<int>& /*job*/) { k.nothing(); });
    k.barrier();
  });
  refused("has one pipeline",
          [](Builder& k, Pipeline& /*pipeline*/, const auto& /*x*/) { const Pipeline second(k, 2, 1); });
  refused("TileRun", [](Builder& k, Pipeline& pipeline, const auto& x) {
    const auto feed = pipeline.feed(
        x, {8, 32}, [&](const Val<int>& /*job*/) { return TileRun{.row = k.local_id<int>(0) / 32}; });
    pipeline.run([&](const Val<int>& /*job*/) { static_cast<void>(feed.next()); });
  });
  refused("changes a variable on which", [](Builder& k, Pipeline& pipeline, const auto& x) {
    auto row = k.var(0);
    const auto feed = pipeline.feed(x, {8, 32}, [&](const Val<int>& /*job*/) { return TileRun{.row = row}; });
    pipeline.run([&](const Val<int>& /*job*/) { k.if_(feed.next()(0, 0) > 0, [&] { row += 1; }); });
  });
}

TEST_CASE("checked mode tests the place of a stage's element") {
  constexpr auto beyond = kernel("beyond", [](Builder& k, Global<int> out, View3<const int> x) {
    Pipeline pipeline(k, 1, 1);
    const auto feed = pipeline.feed(x, {8, 16}, [](const Val<int>& /*job*/) { return TileRun{}; });
    pipeline.run([&](const Val<int>& /*job*/) { out[k.local_id(0)] = feed.next()(0, 16); });
  });
  const Queue queue(default_device(), {.build = {.checked = true}});
  Array<int> out(queue, 32);
  CHECK_THROWS_WITH(queue.launch(beyond, grid(32), out, view(Array<int>(queue, 128), {1, 8, 16})).wait(),
                    Contains("a stage's columns"));
}

TEST_CASE("gemm runs on a pipeline, with a copy of a factor that does not suit it") {
  const Queue queue;
  check_product<half>(queue, {21, 16, 67, 1, {false, 3, 1}, {false, 8}},
                      {.beta = 1, .policy = pipelined(16, 16, 64)});
  const Array<double> x(queue, 4);
  Array<double> y(queue, 4);
  CHECK_THROWS_WITH_AS(
      gemm(view(y, {2, 2}), view(x, {2, 2}), view(x, {2, 2}), {.policy = pipelined(64, 64, 64)}),
      Contains("pipeline only for half, bfloat16 and float"), UsageError);
}

TEST_CASE("a pipeline's model fits tiles to the shape, and copies only what pays") {
  using namespace detail::product;
  const Queue queue;
  const Array<half> memory(queue, 8);
  const auto dense = [&](int rows, int columns) {
    return Matrices{&detail::region_of(memory), 0, 1, rows, columns, 0, columns, 1};
  };
  const auto problem = [&](int m, int n, int k) {
    return oriented_for_pipeline({dense(m, n), dense(m, k), dense(n, k)}, 2);
  };
  const auto chosen = [&](int m, int n, int k) {
    return pipeline_policy(problem(m, n, k), {}, traits_of<half>(hopper_target, TensorCores::exact, false),
                           hopper_target);
  };
  CHECK(chosen(4096, 4096, 4096).rows * chosen(4096, 4096, 4096).columns == 128 * 256);
  CHECK(chosen(512, 512, 512).rows == 64);
  CHECK(chosen(8, 8192, 8192).columns == 16);
  CHECK(chosen(128, 128, 65536).splits > 1);
  CHECK(outruns_vectors(problem(1, 4096, 4096), 2));
  CHECK(!outruns_vectors(problem(1, 4096, 4095), 2));
  CHECK(wants_copy(problem(512, 512, 511), false, 2));
  CHECK(!wants_copy(problem(512, 512, 520), false, 2));
  CHECK(wants_copy(problem(8192, 8192, 2056), false, 2));
  CHECK(wants_copy(problem(1024, 3072, 4104), false, 2));
  CHECK(!wants_copy(problem(1024, 3072, 4112), false, 2));
}

TEST_CASE_TEMPLATE("sweep: every layout in pipelines of " * doctest::skip(), T, half, bfloat16, float) {
  const Queue queue;
  constexpr int depth = 128 / sizeof(T);
  int layout = -1;
  SUBCASE("NN") { layout = 0; }
  SUBCASE("TN") { layout = 1; }
  SUBCASE("NT") { layout = 2; }
  SUBCASE("TT") { layout = 3; }
  const bool a = layout % 2 != 0, b = layout / 2 != 0;
  GemmPolicy in_place = pipelined(64, 64, 2 * depth, layout == 3 ? 32 : 16, 1 + layout % 2);
  in_place.pack = false;
  check_product<T>(queue, {72, 136, 104, 2, {a, 8, 8}, {b, 16}, {false, 8}},
                   {.tf32 = true, .policy = pipelined(128, 64, depth, layout == 1 ? 32 : 16)});
  check_product<T, float>(queue, {67, 130, 145, 2, {a, 1, 1}, {b, 2, 3}, {a != b, 1, 2}},
                          {.beta = -1, .tf32 = true, .policy = in_place});
  check_product<T>(queue, {24, 200, 264, 1, {a, 8}, {b, 8}},
                   {.tf32 = true, .policy = pipelined(64, 48, depth)});
}

TEST_CASE("sweep: the teams of both kinds of pipeline share out columns, also with a step" *
          doctest::skip()) {
  const Queue queue;
  const Product p{32, 64, 72, 3};
  std::mt19937 random(1);
  const Operand<half> a(queue, p.batches, p.m, p.k, {}, random), b(queue, p.batches, p.k, p.n, {}, random);
  for (int kind = 0; kind < 4; ++kind) {
    const bool has_jobs = kind % 2 != 0, has_step = kind / 2 != 0;
    const auto shared =
        kernel("shared", [&](Builder& k, View3<float> c, View3<const half> x, View3<const half> y) {
          Pipeline pipeline = has_jobs ? Pipeline(k, 4, 3) : Pipeline(k, 4);
          const auto run = [](const Val<int>& job) { return TileRun{.matrix = job, .count = 3}; };
          const auto left = pipeline.feed(x, {32, 32, 2, Direction::across}, run),
                     right = pipeline.feed(y, {32, 64, 2}, run);
          pipeline.run([&](const Val<int>& job) {
            MatrixTile<half> sums(k, 16, 32, has_step ? TensorCores::never : TensorCores::exact);
            has_step ? sums.multiply_add(left, right, add_product<float>, 72)
                     : sums.multiply_add(left, right);
            const auto team = k.local_id<int>(0) / 32;
            sums.store(c.at<0>(job).block<16, 32>(team / 2 * 16, team % 2 * 32));
          });
        });
    const Operand<float> c(queue, p.batches, p.m, p.n, {}, random);
    queue.launch(shared, grid(has_jobs ? 2 * Pipeline::group_size(queue.target(), 4) : 384), c.matrices,
                 a.matrices, b.matrices);
    CHECK(std::ranges::equal(c.matrices.to_vector(), blas_product(p, 1, a.values, b.values, 0, c.values),
                             [](float x, Exact y) { return std::abs(x - y.real()) < 1e-4; }));
  }
}

TEST_CASE("sweep: an epilogue on a pipeline sees each element's place" * doctest::skip()) {
  const Queue queue;
  const auto placed = [](const Val<float>& x, const GemmIndex& at, Span<const float> bias) {
    return x + bias[at.column] + at.row;
  };
  // The first has its factors exchanged, and the last has lines that are not aligned.
  for (const auto& [m, n] : {std::pair<std::size_t, std::size_t>(9, 200), {150, 200}, {70, 99}}) {
    std::vector<float> bias(n);
    std::vector<half> expected(m * n);
    for (std::size_t j = 0; j < n; ++j) bias[j] = static_cast<float>(3 * j);
    for (std::size_t i = 0; i < m; ++i) {
      for (std::size_t j = 0; j < n; ++j) expected[i * n + j] = half(static_cast<float>(72 + i) + bias[j]);
    }
    const Array<half> ones(queue, std::size_t{200} * 72, half(1));
    Array<half> c(queue, m * n);
    gemm(view(c, {m, n}), view(ones.slice(0, m * 72), {m, 72}), view(ones.slice(0, 72 * n), {72, n}),
         {.policy = pipelined(64, 96, 64)}, placed, Array<float>(queue, bias));
    CHECK(c.to_vector() == expected);
  }
}

}  // namespace kiln::test
