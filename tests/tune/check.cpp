// What it takes for a search to believe that a candidate is right.
#include "race.hpp"

#include <doctest/doctest.h>

#include <array>
#include <limits>
#include <vector>

using namespace kiln;
using namespace tuning_test;

namespace {

/// Adds up the roots of the first `count` of every `stride`-th element, in each row of 8.
template <class In>
constexpr auto root_sums =
    kernel("root_sums", {"out", "in", "count", "stride"},
           [](Builder& k, Span<float> out, Span<In> in, Val<int> count, Val<int> stride) {
             auto row = k.global_id<int>(0);
             auto total = k.var(0.0f);
             for (auto j : k.range(0, count)) total += sqrt(cast<float>(in[row * 8 + j * stride]));
             out[row] = total;
           });

struct Rows : Arrays {
  template <class In = const float>
  Candidate sums(auto& in, int count = 8, int stride = 1) {
    return candidate(root_sums<In>, grid(8), totals, in, count, stride);
  }

  Array<float> totals{queue, 8};
};

const Statuses second_is_wrong{ok, wrong_result};

}  // namespace

TEST_CASE_FIXTURE(Rows, "inputs that hold mostly one value hide no dropped term and no wrong index") {
  for (const float value : {0.0f, 3.0f, -0.0f, std::numeric_limits<float>::quiet_NaN()}) {
    CAPTURE(value);
    x.fill(value);
    const auto best = race(queue, {}, sums(x), sums(x, 7), sums(x, 8, 0));
    CHECK(statuses(best) == Statuses{ok, wrong_result, wrong_result});
  }
  x.fill(0);
  x.set(0, 4.0f);
  CHECK(cause(race(queue, {}, sums(x), sums(x, 7)), 1) == doctest::Contains("the numbers in in were varied"));
  CHECK(x[1] == 0);
  CHECK(statuses(race(queue, {.poison = false}, sums(x), sums(x, 7))) == Statuses{ok, ok});
}

TEST_CASE_FIXTURE(Rows, "integers, writable inputs and the inputs of a given reference are varied too") {
  Array<int> zeros(queue, size), fives(queue, size, 5);
  CHECK(statuses(race(queue, {}, sums<const int>(zeros), sums<const int>(zeros, 7))) == second_is_wrong);
  CHECK(statuses(race(queue, {}, sums<const int>(fives), sums<const int>(fives, 8, 0))) == second_is_wrong);
  CHECK(statuses(race(queue, {}, sums<float>(y), sums<float>(y, 7))) == second_is_wrong);
  CHECK(statuses(race(queue, {.reference = sums(y)}, sums(y, 7), sums(y))) == Statuses{wrong_result, ok});
}

TEST_CASE_FIXTURE(Arrays, "varied numbers keep their sign, and their side of 1") {
  const auto clamped = kernel(
      "clamped", [](Builder& k, Span<float> out, Span<const float> in, Val<float> low, Val<float> high) {
        out[k.global_id(0)] = min(max(in[k.global_id(0)], low), high);
      });
  for (const auto& [value, low, high] :
       {std::array{1.0f, 1.0f, 2.0f}, {-0.9f, -1.0f, -0.45f}, {0.0f, 0.0f, 1.0f}}) {
    x.fill(value);
    CHECK(statuses(race(queue, {}, scale(1), candidate(clamped, grid(size), y, x, low, high))) ==
          Statuses{ok, ok});
  }
}

TEST_CASE_FIXTURE(Rows, "a constant table that each candidate makes anew is varied alike") {
  const auto best =
      tune(queue, search_space(param<"stride">(1, 0), param<"twin">(0, 1)).where([](int stride, int twin) {
        return stride == 1 || twin == 0;
      }),
           [&](int stride, int twin) {
             const Array<float> table(queue, size, 2.0f);
             return twin == 0 ? sums(table, 8, stride) : sums(table, 1).then(sums(table));
           });
  CHECK(statuses(best) == Statuses{ok, ok, wrong_result});
}

TEST_CASE_FIXTURE(Rows, "zeros in another layout, which cannot be varied alike, vouch for no candidate") {
  const Array<float> padded(queue, 2 * size);
  CHECK(cause(race(queue, {}, sums(y), sums(padded, 7)), 1) ==
        doctest::Contains("in (which it is not given)"));
}

TEST_CASE_FIXTURE(Rows, "expected values for uniform inputs do not choose between two that meet them") {
  const TuneOptions options{.expected = {Expected(totals, std::vector<float>(8))}};
  CHECK_THROWS_WITH_AS(race(queue, options, sums(y, 7), sums(y)),
                       doctest::Contains("entry=0 and entry=1 both give the expected values"), UsageError);
}

TEST_CASE_FIXTURE(Arrays, "a result that any candidate could give is refused") {
  using doctest::Contains;
  CHECK_THROWS_WITH_AS(race(queue, {}, scale(0), scale(0)),
                       Contains("result in y comes from inputs that hold mostly one value"), UsageError);
  std::vector<float> ramp(size);
  for (int i = 0; i < size; ++i) ramp[i] = static_cast<float>(i);
  x = ramp;
  for (const float factor :
       {0.0f, std::numeric_limits<float>::infinity(), std::numeric_limits<float>::quiet_NaN()}) {
    CHECK_THROWS_WITH_AS(race(queue, {}, scale(factor), scale(factor)),
                         Contains("is only zeros, infinities or NaN, so a wrong candidate could give it too"),
                         UsageError);
  }
}

TEST_CASE_FIXTURE(Arrays, "a default that is outvoted is an error") {
  using doctest::Contains;
  const auto right = [&](int repeats) { return scale(2, size, repeats); };
  const auto short_of = [&](int repeats) { return scale(2, size - 4, repeats); };
  CHECK_THROWS_WITH_AS(
      race(queue, {}, scale(3), scale(5), right(1), scale(2.00001f)),
      Contains("the reference, entry=0, may be wrong: it disagrees with 2 configurations that "
               "agree with each other\n  entry=2: y[0] is 2 but should be 3"),
      UsageError);
  CHECK_THROWS_WITH_AS(race(queue, {}, short_of(1), short_of(2), right(1), right(2)),
                       Contains("may be wrong"), UsageError);

  const Statuses upheld{ok, wrong_result, wrong_result};
  CHECK(statuses(race(queue, {}, right(1), short_of(1), short_of(2))) == upheld);
  CHECK(statuses(race(queue, {}, right(1), scale(3), scale(3))) == upheld);
  CHECK(statuses(race(queue, {.reference = right(1)}, right(1), scale(3), scale(3, size, 2))) == upheld);
}

TEST_CASE_FIXTURE(Arrays, "a candidate that overwrites the reference's input never wins") {
  const auto then_scale_x = [&](float a) {
    return scale(2).then(candidate(affine<float>, grid(size), x, x, a, 0.0f, size, 1));
  };
  const auto best = race(queue, {}, scale(2), then_scale_x(5), then_scale_x(1));
  CHECK(statuses(best) == Statuses{ok, wrong_result, ok});
  CHECK(cause(best, 1) == doctest::Contains("the input x[0] is 5 but should be 1"));
}

TEST_CASE_FIXTURE(Arrays, "a function that rewrites an array which its candidates share is refused") {
  const auto make = [&](int value) {
    x.fill(static_cast<float>(value));
    return scale(2, size, value == 1 ? 20'000 : 1);
  };
  CHECK_THROWS_WITH_AS(static_cast<void>(tune(queue, search_space(param<"value">(1, 2)), make)),
                       doctest::Contains("the array for 'x' was written during the search"), UsageError);
}
