// A search from end to end: which candidate wins, and which are refused.
#include "race.hpp"
#include "support/files.hpp"

#include "runtime/opencl.hpp"
#include "support/capture.hpp"

#include <doctest/doctest.h>

#include <complex>
#include <cstdio>
#include <limits>
#include <string>
#include <vector>

struct Reading {
  float position;
  float mass;
  std::complex<float> wave;
};
KILN_STRUCT(Reading, position, mass, wave);

using namespace kiln;
using namespace tuning_test;

namespace {

constexpr auto greedy = kernel("greedy", [](Builder& k, Global<float> y) {
  auto tile = k.local<float, 1 << 26>();
  tile[k.local_id(0)] = 1.0f;
  k.barrier();
  y[k.global_id(0)] = tile[0];
});

/// Sets `y[i]` to 2, or adds 2 to it.
constexpr auto twos = kernel("twos", {"y", "adds"}, [](Builder& k, Span<float> y, Val<bool> adds) {
  auto i = k.global_id(0);
  y[i] = select(adds, y[i] + 2.0f, 2.0f);
});

constexpr auto set_readings =
    kernel("set_readings", {"out", "mass", "imaginary"},
           [](Builder& k, Global<Reading> out, Val<float> mass, Val<float> imaginary) {
             auto i = k.global_id(0);
             out[i].position = 1000.0f;
             out[i].mass = mass;
             auto size = select(i == 0, 1000.0f, 1.0f);
             out[i].wave = Val<std::complex<float>>(size, imaginary * size);
           });

constexpr auto triples =
    kernel("triples", {"out", "z"}, [](Builder& k, Global<Vec<float, 3>> out, Val<float> z) {
      out[k.global_id(0)] = Val<Vec<float, 3>>(1.0f, 2.0f, z);
    });

}  // namespace

TEST_CASE_FIXTURE(Arrays, "the kernels that are tuned here are valid") {
  CHECK(validate(affine<int>).ok());
  CHECK(validate(affine<float>).ok());
  CHECK(validate(affine<double>, queue.target()).ok());
  CHECK(validate(greedy).ok());
  CHECK(validate(triples).ok());
}

TEST_CASE_FIXTURE(Arrays, "the fastest candidate wins, and only its launch touches the caller's data") {
  constexpr int slow = 20'000;
  const auto best = race(queue, {}, scale(2, size, slow), scale(2), scale(2, size, slow));
  CHECK(statuses(best) == Statuses{ok, ok, ok});
  CHECK(best["entry"] == 1);
  CHECK(best.winner().seconds > 0);
  for (const Trial& trial : best.trials()) CHECK(best.winner().seconds <= trial.seconds);
  CHECK(best.source() == source(affine<float>, queue.target()));
  CHECK(y.to_vector() == all(0));
  best.launch();
  CHECK(y.to_vector() == all(2));
}

TEST_CASE_FIXTURE(Arrays, "a candidate that is wrong, writes nothing or stops early never wins") {
  const auto best = race(queue, {}, scale(2, size, 1000), scale(3), idle(), scale(2, size - 1));
  CHECK(statuses(best) == Statuses{ok, wrong_result, wrong_result, wrong_result});
  CHECK(best["entry"] == 0);
  CHECK(cause(best, 1) == doctest::Contains("y[0] is 3 but should be 2; 64 of 64 numbers differ"));
  CHECK(cause(best, 2) == doctest::Contains("writes nothing"));
  CHECK(cause(best, 3) == doctest::Contains("y[63] is nan but should be 2; 1 of 64"));
  CHECK(best.trials()[1].seconds == std::numeric_limits<double>::infinity());
}

TEST_CASE_FIXTURE(Arrays, "an output that already holds the result hides no idle candidate") {
  y.fill(2);
  const Statuses right{ok, wrong_result, wrong_result, ok};
  CHECK(statuses(race(queue, {}, scale(2), idle(), scale(2, size - 1), scale(2))) == right);
  CHECK(statuses(race(queue, {.expected = {Expected(y, all(2))}}, scale(2), idle(), scale(2, size - 1),
                      scale(2))) == right);
  CHECK(y.to_vector() == all(2));
}

TEST_CASE_FIXTURE(Arrays, "an update smaller than the tolerance hides no idle candidate") {
  const auto nudge = [&](int count) {
    return candidate(affine<float>, grid(size), x, x, 1.0f, 1e-6f, count, 1);
  };
  CHECK(statuses(race(queue, {}, nudge(size), nudge(0), nudge(size))) == Statuses{ok, wrong_result, ok});
}

TEST_CASE_FIXTURE(Arrays, "a first configuration that writes nothing is not the reference") {
  CHECK(statuses(race(queue, {}, idle(), scale(2), scale(3))) == Statuses{wrong_result, ok, wrong_result});
}

TEST_CASE_FIXTURE(Arrays, "the caller's reference or expected values overrule the first configuration") {
  const Statuses right{wrong_result, ok};
  CHECK(statuses(race(queue, {.reference = scale(3)}, scale(2), scale(3))) == right);
  CHECK(statuses(race(queue, {.expected = {Expected(y, all(3))}}, scale(2), scale(3))) == right);
  CHECK(y.to_vector() == all(0));
}

TEST_CASE_FIXTURE(Arrays, "arguments that share an array share its copy") {
  // In place, two repeats of doubling quadruple; on separate copies they would only double.
  const auto twice = candidate(affine<float>, grid(size), x, x, 2.0f, 0.0f, size, 2);
  const auto best = race(queue, {.expected = {Expected(x, all(4))}}, twice, twice);
  CHECK(statuses(best) == Statuses{ok, ok});
  CHECK(x.to_vector() == all(1));
  best.launch();
  CHECK(x.to_vector() == all(4));
}

TEST_CASE("slices keep their offsets, and integers must match exactly") {
  const Queue queue;
  Array<int> data(queue, {1, -2'000'000, 3, 4, 5, 6});
  const auto add = [&](int b) {
    return candidate(affine<int>, grid(2), data.slice(3, 5), data.slice(1, 3), 1, b, 2, 1);
  };
  const std::vector<int> right{1, -2'000'000, 3, -2'000'000, 3, 6};
  const auto best = race(queue, {.expected = {Expected(data, right)}}, add(1), add(0));
  CHECK(statuses(best) == Statuses{wrong_result, ok});
  CHECK(cause(best, 0) == doctest::Contains("[3] is -1999999 but should be -2000000"));
  best.launch();
  CHECK(data.to_vector() == right);
}

TEST_CASE_FIXTURE(Arrays, "the tolerance fits the type, unless the caller sets one") {
  CHECK(statuses(race(queue, {}, scale(1), scale(1.00001f), scale(1.01f))) == Statuses{ok, ok, wrong_result});
  CHECK(statuses(race(queue, {.tolerance = 0.1}, scale(1), scale(1.01f))) == Statuses{ok, ok});
  CHECK(statuses(race(queue, {.tolerance = 0.0}, scale(1), scale(1.00001f))) == Statuses{ok, wrong_result});

  Array<double> ones(queue, size, 1.0), out(queue, size);
  const auto times = [&](double a) {
    return candidate(affine<double>, grid(size), out, ones, a, 0.0, size, 1);
  };
  CHECK(statuses(race(queue, {}, times(1), times(1 + 1e-12), times(1.00001))) ==
        Statuses{ok, ok, wrong_result});
}

TEST_CASE_FIXTURE(Arrays, "cancellation is forgiven, and a huge element excuses no other") {
  const auto shift = [&](float b) { return candidate(affine<float>, grid(size), y, x, 1.0f, b, size, 1); };
  x.set(0, 0.0f);
  x.set(1, 1e30f);
  CHECK(statuses(race(queue, {}, shift(0), shift(1e-6f), shift(0.1f))) == Statuses{ok, ok, wrong_result});
}

TEST_CASE_FIXTURE(Arrays, "NaN and infinity match only themselves") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN(),
                  infinity = std::numeric_limits<float>::infinity();
  const Statuses right{ok, ok, wrong_result, wrong_result};
  CHECK(statuses(race(queue, {}, scale(1), scale(1), scale(nan), scale(infinity))) == right);
  // Results like these prove nothing, and are refused unless the caller insists.
  const TuneOptions as_given{.poison = false};
  CHECK(statuses(race(queue, as_given, scale(nan), scale(-nan), scale(1), scale(infinity))) == right);
  CHECK(statuses(race(queue, as_given, scale(infinity), scale(infinity), scale(-infinity), scale(1e38f))) ==
        right);
}

TEST_CASE("vectors are compared lane by lane, without their padding") {
  const Queue queue;
  Array<Vec<float, 3>> out(queue, 2);
  const auto with = [&](float z) { return candidate(triples, grid(2), out, z); };
  const auto best = race(queue, {}, with(3), with(3), with(4));
  CHECK(statuses(best) == Statuses{ok, ok, wrong_result});
  CHECK(cause(best, 2) == doctest::Contains("out[0][2] is 4 but should be 3; 2 of 6 numbers"));
}

TEST_CASE_FIXTURE(Arrays, "a candidate beyond a limit, or one that cannot be recorded, costs only itself") {
  const auto best = tune(queue, search_space(param<"case", 0, 1, 2, 3>()), [&](auto which) {
    if (which() == 0) return candidate(affine<float>, grid(size).local(1 << 20), y, x, 2.0f, 0.0f, size, 1);
    if (which() == 1) return candidate(greedy, grid(size), y);
    if (which() == 2)
      return candidate(kernel("stray", [](Builder& k, Global<float>) { k.break_(); }), grid(1), y);
    return scale(2);
  });
  CHECK(statuses(best) == Statuses{unsupported, unsupported, build_failed, ok});
  CHECK(cause(best, 0) == doctest::Contains("1048576"));
  CHECK(cause(best, 1) == doctest::Contains("local memory"));
  CHECK(cause(best, 2) == doctest::Contains("break_"));
  CHECK(best["case"] == 3);
}

TEST_CASE("when nothing passes, the error gives the causes") {
  const Queue queue(QueueOptions{.build = {.flags = "-Dget_global_id=no_such_function"}});
  Array<Vec<float, 3>> out(queue, 2);
  try {
    static_cast<void>(race(queue, {}, candidate(triples, grid(2), out, 1.0f)));
    FAIL("tune did not throw");
  } catch (const TuneError& error) {
    CHECK(statuses(error.trials()) == Statuses{build_failed});
    CHECK(error.what() ==
          doctest::Contains("none of the 1 configurations passed\n  entry=0: build failed: "));
    CHECK(error.what() == doctest::Contains("no_such_function"));
  }
}

TEST_CASE_FIXTURE(Arrays, "a candidate that writes to another array is told so") {
  Array<float> other(queue, size);
  const auto best =
      race(queue, {}, scale(2), candidate(affine<float>, grid(size), other, x, 2.0f, 0.0f, size, 1));
  CHECK(cause(best, 1) == doctest::Contains("pass the same arrays to all candidates"));
}

TEST_CASE("tuning works without profiling and on empty arrays, and the result outlives its arrays") {
  const Queue queue(QueueOptions{.profiling = false});
  const auto on_new_arrays = [&](int count) {
    Array<float> data(queue, count, 1.0f);
    return race(queue, {}, candidate(affine<float>, grid(count), data, data, 2.0f, 0.0f, count, 1));
  };
  CHECK(on_new_arrays(0).winner().ok());
  const auto best = on_new_arrays(size);
  CHECK(best.winner().seconds > 0);
  CHECK_NOTHROW(best.launch().wait());
}

TEST_CASE_FIXTURE(Arrays, "bad options are refused") {
  using doctest::Contains;
  CHECK_THROWS_WITH_AS(race(queue, {.repetitions = 0}, scale(2)), Contains("at least 1"), UsageError);
  CHECK_THROWS_WITH_AS(race(queue, {.trials = 0}, scale(2)), Contains("trials is 0"), UsageError);
  CHECK_THROWS_WITH_AS(race(queue, {.seconds = -1}, scale(2)), Contains("seconds must be"), UsageError);
  CHECK_THROWS_WITH_AS(race(queue, {.workers = 0}, scale(2)), Contains("workers is 0"), UsageError);
  CHECK_THROWS_WITH_AS(race(queue, {.tolerance = -1.0}, scale(2)), Contains("0 or more"), UsageError);
  CHECK_THROWS_WITH_AS(race(queue, {.reference = scale(2), .expected = {Expected(y, all(2))}}, scale(2)),
                       Contains("keep one"), UsageError);
  CHECK_THROWS_WITH_AS(race(queue, {.reference = idle()}, scale(2)), Contains("writes nothing"), UsageError);
  CHECK_THROWS_WITH_AS(Expected(y.slice(0, 3), all(2)), Contains("64 values for an array of 3"), UsageError);
}

TEST_CASE_FIXTURE(Arrays, "progress is reported only when asked for") {
  CHECK(test::written_to(stderr, [&] { race(queue, {}, scale(2), scale(3)); }).empty());
  const std::string text =
      test::written_to(stderr, [&] { race(queue, {.workers = 1, .progress = true}, scale(2), scale(3)); });
  CHECK(text.starts_with("tuning 1/2: best entry=0: "));
  CHECK(text.find("s\ntuning 2/2: entry=1: wrong result\ntuned in ") != std::string::npos);
  CHECK(text.ends_with("%\n"));
}

TEST_CASE_FIXTURE(Arrays, "poison exposes a candidate that relies on the zeros in its output") {
  const auto sets = candidate(twos, grid(size), y, false), adds = candidate(twos, grid(size), y, true);
  const auto best = race(queue, {}, sets, adds);
  CHECK(statuses(best) == Statuses{ok, wrong_result});
  CHECK(cause(best, 1) == doctest::Contains("y[0] is nan but should be 2"));
  CHECK(statuses(race(queue, {.poison = false}, sets, adds)) == Statuses{ok, ok});
}

TEST_CASE("poison exposes an integer that is skipped where the right value is 0") {
  const Queue queue;
  Array<int> in(queue, {3, 2, 1, 0}), out(queue, 4);
  const auto copy = [&](int count) { return candidate(affine<int>, grid(4), out, in, 1, 0, count, 1); };
  CHECK(cause(race(queue, {}, copy(4), copy(3)), 1) == doctest::Contains("y[3] is 1 but should be 0"));
}

TEST_CASE("each field has its own scale, and a complex number is judged as a whole") {
  const Queue queue;
  Array<Reading> out(queue, 3);
  const auto with = [&](float mass, float imaginary) {
    return candidate(set_readings, grid(3), out, mass, imaginary);
  };
  const auto best =
      race(queue, {}, with(1e-6f, 0), with(1.00001e-6f, 1e-5f), with(2e-6f, 0), with(1e-6f, 0.01f));
  CHECK(statuses(best) == Statuses{ok, ok, wrong_result, wrong_result});
  CHECK(cause(best, 2) == doctest::Contains("out[0].mass is 2e-06 but should be 1e-06"));
  CHECK(cause(best, 3) == doctest::Contains("out[0].wave[1] is 10 but should be 0"));
}

TEST_CASE_FIXTURE(Arrays, "a candidate must be right on every shape") {
  Array<float> odd_x(queue, 5, 1.0f), odd_y(queue, 5);
  const auto in_steps_of = [&](int step) {
    return scale(2).also_check(
        candidate(affine<float>, grid(5), odd_y, odd_x, 2.0f, 0.0f, 5 / step * step, 1));
  };
  const auto best = race(queue, {}, in_steps_of(1), in_steps_of(4));
  CHECK(statuses(best) == Statuses{ok, wrong_result});
  CHECK(cause(best, 1) == doctest::Contains("on the shape y[5] x[5]"));
  best.launch();
  CHECK(odd_y[0] == 0);
}

TEST_CASE_FIXTURE(Arrays, "a candidate may be several launches with scratch arrays of its own") {
  const auto best = tune(queue, search_space(param<"way">(0, 1, 2, 3)), [&](int way) {
    if (way == 0) return scale(2);
    Array<float> between(queue, size + way);
    const auto both = candidate(twos, grid(size), between, way != 1)
                          .then(candidate(affine<float>, grid(size), y, between, 1.0f, 0.0f, size, 1));
    return way == 2 ? both.with_zeroed_scratch(between) : both.with_scratch(between);
  });
  CHECK(statuses(best) == Statuses{ok, ok, ok, wrong_result});

  Array<float> sums(queue, size);
  const auto cleared = candidate(twos, grid(size), sums, true)
                           .then(candidate(affine<float>, grid(size), y, sums, 1.0f, 0.0f, size, 1))
                           .with_zeroed_scratch(sums);
  cleared.launch();
  cleared.launch();
  CHECK(y.to_vector() == all(2));
  CHECK(cleared.source() == source(twos, queue.target()) + "\n" + source(affine<float>, queue.target()));
}

TEST_CASE_FIXTURE(Arrays, "near ties are measured again, and clear losers are dropped early") {
  constexpr int slow = 2'000;
  const auto best = race(queue, {.repetitions = 9, .workers = 1}, scale(2, size, slow),
                         scale(2, size, slow + 1), scale(2, size, slow + 2), scale(2, size, 100 * slow));
  CHECK(best.trials()[0].runs == 9);
  CHECK(best.trials()[3].runs <= 2);
  double fastest = best.trials()[0].seconds;
  for (const Trial& trial : best.trials()) fastest = std::min(fastest, trial.seconds);
  std::size_t near = 0;
  for (const Trial& trial : best.trials()) near += trial.seconds <= 1.5 * fastest ? 1 : 0;
  REQUIRE(best.finalists().size() == near);
  CHECK(best.finalists()[0].configuration == best.winner().configuration);
  for (const Finalist& finalist : best.finalists()) {
    CHECK(finalist.runs >= 3);
    CHECK(finalist.fastest <= finalist.median);
    CHECK(finalist.median <= finalist.slowest);
    CHECK(finalist.median >= best.finalists()[0].median);
    CHECK(finalist.spread > 0);
  }
}

TEST_CASE("candidates may take images and views") {
  const Queue queue;
  const auto dim = kernel("dim", {"out", "sums", "in", "factor"},
                          [](Builder& k, Texture<float, 2> out, View2<float> sums, Texture<const float, 2> in,
                             Val<float> factor) {
                            const Val<Vec<int, 2>> at(k.global_id<int>(0), k.global_id<int>(1));
                            out.write(at, in.read(at) * factor);
                            sums(at.y(), at.x()) = in.read(at).x() + factor;
                          });
  const Image<float, 2> in(queue, {2, 1}, {}, std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8});
  Image<float, 2> out(queue, {2, 1});
  Array<float> sums(queue, 2);
  const auto by = [&](float factor) {
    return candidate(dim, grid(2, 1), out, view(sums, {1, 2}), in, factor);
  };
  const auto best = race(queue, {}, by(0.5f), by(0.50001f), by(0.25f));
  CHECK(statuses(best) == Statuses{ok, ok, wrong_result});
  CHECK(cause(best, 2) == doctest::Contains("out[0][0] is 0.25 but should be 0.5; 8 of 8"));
  CHECK(out.to_vector()[7] == 0);
}

TEST_CASE("a candidate may take an image that the host may not read") {
  const Queue queue;
  const cl_image_format format{CL_RGBA, CL_FLOAT};
  cl_image_desc description{};
  description.image_type = CL_MEM_OBJECT_IMAGE2D;
  description.image_width = 2;
  description.image_height = 1;
  cl_mem raw =
      clCreateImage(queue.native_context(), CL_MEM_HOST_NO_ACCESS, &format, &description, nullptr, nullptr);
  auto image = Image<float, 2>::adopt(queue, raw);
  clReleaseMemObject(raw);
  image.write(std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8});

  const auto pick = kernel("pick", {"out", "in", "x"},
                           [](Builder&, Span<float> out, Texture<const float, 2> in, Val<int> x) {
                             out[0] = in.read(Val<Vec<int, 2>>(x, 0)).x();
                           });
  Array<float> picked(queue, 1);
  const auto at = [&](int x) { return candidate(pick, grid(1), picked, image, x); };
  const auto best = race(queue, {}, at(0), at(1));
  CHECK(statuses(best) == Statuses{ok, wrong_result});
  CHECK(cause(best, 1) == doctest::Contains("out[0] is 5 but should be 1"));
}

TEST_CASE_FIXTURE(Arrays, "a journal serves as a prior, and a search with priors resumes") {
  const kiln::test::TemporaryFolder folder;
  const std::string earlier = folder.path + "/earlier.jsonl", own = folder.path + "/own.jsonl";
  const std::vector all{scale(2, size, 200'000), scale(3), scale(4), scale(2), scale(5)};
  CHECK(race(queue, {.isolation = Isolation::none, .journal = earlier}, all)["entry"] == 3);

  TuneOptions options{.trials = 2, .isolation = Isolation::none, .journal = own, .priors = {earlier}};
  CHECK(race(queue, options, all)["entry"] == 3);
  options.trials = 3;
  const TuneResult resumed = race(queue, options, all);
  CHECK(statuses(resumed) == Statuses{ok, ok, wrong_result});
  CHECK(resumed.trials()[1].resumed);

  CHECK_THROWS_WITH_AS(race(queue, {.priors = {folder.path + "/absent"}}, all), doctest::Contains("absent"),
                       Error);
  kiln::test::write_text(earlier, "entry,time_ms\n3,1\n");
  CHECK_THROWS_WITH_AS(race(queue, options, all),
                       doctest::Contains("neither a journal nor a file of records"), UsageError);
}

TEST_CASE_FIXTURE(Arrays, "a team that loses a message is refused") {
  struct Forgetful final : TuneTeam {
    [[nodiscard]] int rank() const override { return 0; }
    std::vector<std::string> all_gather(const std::string& message) override { return {message, ""}; }
  };
  CHECK_THROWS_WITH_AS(race(queue, {.team = std::make_shared<Forgetful>()}, scale(2), scale(2)),
                       doctest::Contains("no message for rank 1"), UsageError);
}
