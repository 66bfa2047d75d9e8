#include <kiln/ir/error.hpp>
#include <kiln/tune/strategy.hpp>

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <set>

namespace kiln {
namespace {

using Points = std::vector<SearchPoint>;
using Timer = std::function<double(const SearchPoint&)>;

constexpr double failure = std::numeric_limits<double>::infinity();
constexpr std::array strategy_names{"default", "random", "exhaustive"};

// Each has the values 1 to `length`.
std::vector<SearchAxis> counting_axes(std::size_t count, std::size_t length) {
  SearchAxis axis{std::vector<double>(length)};
  std::iota(axis.values.begin(), axis.values.end(), 1);
  return {count, axis};
}

std::uint32_t sum_of(SearchProbe& probe, std::size_t first, std::size_t count) {
  std::uint32_t sum = 0;
  for (std::size_t axis = first; axis < first + count; ++axis) sum += probe[axis];
  return sum;
}

// Least at position 3 of every axis.
double bowl(const SearchPoint& point) {
  double time = 1;
  for (const std::uint32_t position : point) time += (position - 3.0) * (position - 3.0);
  return time;
}

// Asks for `batch` points at a time, and tells their results last first.
Points drive(SearchStrategy& strategy, std::size_t budget, const Timer& time, std::size_t batch = 1) {
  Points asked;
  for (std::size_t told = 0; told < budget; told = asked.size()) {
    while (asked.size() < std::min(told + batch, budget)) {
      const auto point = strategy.ask();
      if (!point) break;
      asked.push_back(*point);
    }
    if (asked.size() == told) break;
    for (std::size_t n = asked.size(); n-- > told;) strategy.tell(asked[n], time(asked[n]));
  }
  return asked;
}

Points search_with(const char* name, const SearchDomain& domain, std::uint64_t seed, std::size_t budget,
                   const Timer& time = bowl, std::size_t batch = 1) {
  const auto strategy = make_strategy(name);
  strategy->start(domain, seed);
  return drive(*strategy, budget, time, batch);
}

std::size_t distinct(const Points& points) { return std::set(points.begin(), points.end()).size(); }

// The mean over some seeds of 1 / best time.
double score(const char* name, const SearchDomain& domain, std::size_t budget, const Timer& time,
             std::size_t batch = 1) {
  constexpr int seeds = 4;
  double sum = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    double best = failure;
    for (const SearchPoint& point : search_with(name, domain, seed, budget, time, batch))
      best = std::min(best, time(point));
    sum += 1 / best;
  }
  return sum / seeds;
}

TEST_CASE("a domain lists what its constraint accepts, whichever axes that reads and in whatever order") {
  const auto accepts = [](auto&& p) { return p[3] % 2 == 0 ? p[1] < p[0] : p[2] == 1 && p[0] + p[3] > 4; };
  Points expected;
  for (std::uint32_t n = 0; n < 625; ++n)
    if (const SearchPoint point{n / 125, n / 25 % 5, n / 5 % 5, n % 5}; accepts(point))
      expected.push_back(point);

  const SearchDomain domain(counting_axes(4, 5), accepts);
  CHECK(domain.size() == expected.size());
  CHECK(domain.front() == expected.front());
  CHECK(search_with("exhaustive", domain, 0, 1000) == expected);
  CHECK(domain.contains(expected.back()));
  CHECK_FALSE(domain.contains({0, 0, 0, 0}));
  CHECK_FALSE(domain.contains({9, 0, 0, 0}));
  CHECK_FALSE(domain.contains({1, 0}));
}

TEST_CASE("tight constraints on 10^9 combinations are solved in few tests") {
  std::size_t tests = 0;
  const SearchDomain domain(counting_axes(9, 10), [&tests](SearchProbe& p) {
    ++tests;
    return sum_of(p, 6, 3) == 26 && sum_of(p, 0, 3) == 1 && sum_of(p, 3, 3) == 25;
  });
  CHECK(domain.size() == 3 * 3 * 6);
  CHECK(tests < 20'000);
}

TEST_CASE("a domain too large to list is sampled evenly, and searched") {
  const SearchDomain domain(counting_axes(9, 10), [](SearchProbe& p) { return p[0] <= p[8]; });
  CHECK_FALSE(domain.size().has_value());
  CHECK(domain.front() == SearchPoint(9, 0));
  CHECK_THROWS_WITH_AS((void)domain[0], doctest::Contains("check its size() first"), UsageError);

  SearchRandom random;
  int zeros = 0;  // 10 of the 55 valid pairs start with 0.
  for (int n = 0; n < 5500; ++n) zeros += domain.sample(random).value_or(SearchPoint{1})[0] == 0 ? 1 : 0;
  CHECK(std::abs(zeros - 1000) < 100);

  for (const char* name : strategy_names) {
    const Points points = search_with(name, domain, 1, 40);
    CHECK(distinct(points) == 40);
    CHECK(std::ranges::all_of(points, [](const SearchPoint& p) { return p[0] <= p[8]; }));
  }
}

TEST_CASE("a domain too large to list starts with its first point, in whatever order the axes are read") {
  const SearchDomain domain(counting_axes(9, 10), [](SearchProbe& p) {
    const std::uint32_t last = p[8];
    const std::uint32_t middle = p[4];
    return last + middle + p[0] >= 12;
  });
  CHECK_FALSE(domain.size().has_value());
  CHECK(domain.front() == SearchPoint{0, 0, 0, 0, 3, 0, 0, 0, 9});
}

TEST_CASE("a constraint that hides its few valid points neither spins nor is called empty") {
  const auto only_up_to = [](int most) {
    return [most](SearchProbe& p) { return static_cast<int>(sum_of(p, 0, 3)) <= most; };
  };
  CHECK_THROWS_WITH_AS(SearchDomain(counting_axes(3, 1000), only_up_to(-1)),
                       doctest::Contains("no valid configuration turned up"), UsageError);
  const SearchDomain lonely(counting_axes(3, 1000), only_up_to(0));
  CHECK(search_with("default", lonely, 0, 10) == Points{{0, 0, 0}});
}

TEST_CASE("every strategy tries each valid point once and then ends") {
  const SearchDomain domain(counting_axes(3, 5), [](SearchProbe& p) { return p[0] != p[2]; });
  const SearchDomain empty(counting_axes(9, 10), [](SearchProbe& p) { return p[4] > 10; });
  CHECK(empty.size() == 0);
  CHECK_FALSE(empty.front().has_value());

  for (const char* name : strategy_names) {
    CAPTURE(name);
    for (const std::size_t batch : {1, 7, 1000}) {
      const Points points = search_with(name, domain, 3, 1000, bowl, batch);
      CHECK(points.size() == 100);
      CHECK(distinct(points) == 100);
    }
    CHECK(search_with(name, domain, 3, 1000, [](auto&) { return failure; }).size() == 100);
    CHECK(search_with(name, domain, 3, 1000, [](auto&) { return 0.0; }).size() == 100);
    CHECK(search_with(name, empty, 3, 10).empty());
    CHECK(search_with(name, SearchDomain(counting_axes(2, 1)), 3, 10) == Points{{0, 0}});
    CHECK(search_with(name, SearchDomain(counting_axes(0, 1)), 3, 10).size() == 1);
  }
}

TEST_CASE("a seed fixes the search, also when a strategy is started again") {
  const SearchDomain domain(counting_axes(4, 8));
  for (const char* name : {"default", "random"}) {
    const auto strategy = make_strategy(name);
    strategy->start(domain, 1);
    const Points first = drive(*strategy, 30, bowl);
    strategy->start(domain, 2);
    const Points second = drive(*strategy, 30, bowl);
    CHECK(first != second);
    CHECK(second == search_with(name, domain, 2, 30));
  }
  // SplitMix64's published first output for the state 0 is the state of seed 0.
  CHECK(SearchRandom(0).bits() == 0xa706dd2f4d197e6f);
}

TEST_CASE("the default strategy depends only on the order of the times") {
  const SearchDomain domain(counting_axes(4, 8));
  CHECK(search_with("default", domain, 0, 30) ==
        search_with("default", domain, 0, 30, [](auto& point) { return 1e-9 * std::pow(bowl(point), 3); }));
}

TEST_CASE("points that were told or reserved are not proposed") {
  const SearchDomain domain(counting_axes(2, 6));
  for (const char* name : strategy_names) {
    const auto strategy = make_strategy(name);
    strategy->start(domain, 0);
    strategy->reserve(domain[0]);
    for (std::size_t n = 1; n < 34; ++n) strategy->tell(domain[n], bowl(domain[n]));
    Points rest = drive(*strategy, 100, bowl);
    std::ranges::sort(rest);
    CHECK(rest == Points{{5, 4}, {5, 5}});
  }
}

TEST_CASE("the default strategy learns from a resumed search, however long") {
  const SearchDomain domain(counting_axes(5, 10));
  const auto resumed = make_strategy();
  resumed->start(domain, 0);
  for (const SearchPoint& point : search_with("random", domain, 0, 400)) {
    REQUIRE(bowl(point) > 1);
    resumed->tell(point, bowl(point));
  }
  CHECK(std::ranges::count(drive(*resumed, 25, bowl), SearchPoint(5, 3)) == 1);
}

TEST_CASE("the default strategy beats random search, one point at a time and in batches") {
  // The optimum is 1, at sizes that are not powers of two and beside a region that fails.
  std::vector<SearchAxis> axes = counting_axes(4, 12);
  axes.push_back({{0, 1, 2, 3, 4}, false});
  const SearchDomain domain(axes);
  const Timer time = [](const SearchPoint& p) {
    if (p[0] + p[1] > 12) return failure;
    const auto off = [](std::uint32_t position, double best) {
      return std::pow(std::log((position + 1) / best), 2);
    };
    return (1 + off(p[0], 6) + off(p[1], 7) + off(p[2], 3) + off(p[3], 10)) * (p[4] == 2 ? 1 : 1.5);
  };
  CHECK(score("random", domain, 80, time) < 0.8);
  CHECK(score("default", domain, 80, time) > 0.95);
  CHECK(score("default", domain, 80, time, 8) > 0.93);
}

TEST_CASE("the default strategy finds a round value on a long axis") {
  const Timer time = [](const SearchPoint& p) { return (p[0] == 511 ? 1 : 2) + std::abs(p[1] - 20.0) / 20; };
  CHECK(score("default", SearchDomain({counting_axes(1, 2000)[0], counting_axes(1, 30)[0]}), 50, time) > 0.9);
}

// clang-format off
/// Tries the neighbours of the fastest point so far, and jumps when there are none.
class Climber : public kiln::SearchStrategy {
  void reset() override { best_seconds_ = INFINITY; }

  void learn(const kiln::SearchPoint& point, double seconds) override {
    if (seconds >= best_seconds_) return;
    best_ = point;
    best_seconds_ = seconds;
  }

  std::optional<kiln::SearchPoint> propose() override {
    for (std::size_t axis = 0; axis < best_.size() && best_seconds_ < INFINITY; ++axis) {
      for (const int step : {-1, 1}) {
        kiln::SearchPoint point = best_;
        point[axis] += step;
        if (domain().contains(point) && is_new(point)) return point;
      }
    }
    return random_new_point();
  }

  kiln::SearchPoint best_;
  double best_seconds_ = INFINITY;
};
// clang-format on

TEST_CASE("a strategy of the user's is driven like any other") {
  const auto measure = bowl;
  // clang-format off
  const kiln::SearchDomain domain({{{1, 2, 4, 8, 16}}, {{1, 2, 3, 4, 5, 6}}},
                                  [](kiln::SearchProbe& p) { return p[0] + p[1] < 8; });
  Climber strategy;
  strategy.start(domain, 42);
  for (int trial = 0; trial < 20; ++trial)
    if (const auto point = strategy.ask()) strategy.tell(*point, measure(*point));
  // clang-format on
  const Points rest = drive(strategy, 100, bowl);
  CHECK(rest.size() == 27 - 20);
  CHECK(std::ranges::count(rest, SearchPoint{3, 3}) == 0);
}

TEST_CASE("a strategy that repeats itself ends, and one that leaves the domain is refused") {
  struct Stuck : SearchStrategy {
    std::optional<SearchPoint> propose() override { return SearchPoint{2, 1}; }
  } stuck;
  stuck.start(SearchDomain(counting_axes(2, 3)), 0);
  CHECK(drive(stuck, 10, bowl).size() == 1);
  stuck.start(SearchDomain(counting_axes(2, 2)), 0);
  CHECK_THROWS_WITH_AS((void)stuck.ask(),
                       doctest::Contains("proposed the point {2, 1}, which is not in the search domain"),
                       UsageError);
}

TEST_CASE("mistakes in the use of domains and strategies are named") {
  using doctest::Contains;
  const auto one_axis = [](std::vector<double> values) {
    return SearchDomain({SearchAxis{std::move(values)}});
  };
  CHECK_THROWS_WITH_AS(one_axis({}), Contains("axis 0 of a search domain has no values"), UsageError);
  CHECK_THROWS_WITH_AS(one_axis({1, 2, 1}), Contains("the same value twice"), UsageError);
  CHECK_THROWS_WITH_AS(one_axis({1, failure}), Contains("not finite"), UsageError);
  CHECK_THROWS_WITH_AS(SearchDomain(counting_axes(1, 2), Points{{1}, {1}}),
                       Contains("point 1 of a search domain repeats"), UsageError);
  CHECK_THROWS_WITH_AS(SearchDomain(counting_axes(1, 2), Points{{2}}), Contains("off the axes"), UsageError);
  CHECK_THROWS_WITH_AS((void)make_strategy("best"), Contains("no search strategy named 'best'"), UsageError);

  const auto strategy = make_strategy();
  CHECK_THROWS_WITH_AS((void)strategy->ask(), Contains("call start() first"), UsageError);
  strategy->start(one_axis({1, 2}), 0);
  CHECK_THROWS_WITH_AS(strategy->tell({2}, 1), Contains("not in the search domain"), UsageError);
  CHECK_THROWS_WITH_AS(strategy->tell({1}, std::nan("")), Contains("infinity for a failure"), UsageError);
}

}  // namespace
}  // namespace kiln
