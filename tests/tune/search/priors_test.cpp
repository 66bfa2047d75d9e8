// Tests how priors steer the default strategy, and how they are matched with a space.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "tune/session/budget.hpp"
#include "tune/session/priors.hpp"

namespace kiln {
namespace {

using doctest::Contains;
using Path = std::vector<SearchPoint>;

constexpr double failed = std::numeric_limits<double>::infinity();

SearchDomain cube() { return SearchDomain(std::vector<SearchAxis>(3, {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}})); }

/// A device, whose time grows with the distance from its best point.
struct Valley {
  SearchPoint best;

  double operator()(const SearchPoint& point) const {
    double time = 1;
    for (std::size_t axis = 0; axis < best.size(); ++axis)
      time += std::abs(static_cast<double>(point[axis]) - best[axis]) / 3;
    return time;
  }
};

SearchPrior measured(const auto& time, std::size_t stride = 1) {
  SearchPrior prior;
  const SearchDomain domain = cube();
  for (std::size_t n = 0; n < 1000; n += stride)
    prior.seconds.push_back(time(prior.points.emplace_back(domain[n])));
  return prior;
}

Path search_from(std::vector<SearchPrior> priors, const auto& time, std::size_t budget,
                 const SearchDomain& domain = cube(), std::size_t batch = 1) {
  const auto strategy = make_strategy();
  strategy->start(domain, 7, std::move(priors));
  Path path;
  for (std::size_t told = 0; told < budget;) {
    while (path.size() < told + batch) {
      const auto point = strategy->ask();
      if (!point) return path;
      path.push_back(*point);
    }
    for (; told < path.size(); ++told) strategy->tell(path[told], time(path[told]));
  }
  return path;
}

bool visits(const Path& path, const SearchPoint& point) { return std::ranges::count(path, point) == 1; }

TEST_CASE("a search starts at a prior's best, and finds its own nearby") {
  const Valley here{{6, 2, 8}}, other{{5, 2, 9}};
  CHECK(search_from({measured(other)}, here, 1).front() == other.best);
  CHECK(visits(search_from({measured(other)}, here, 20), here.best));
  CHECK(visits(search_from({measured(other, 37)}, here, 20), here.best));
  CHECK(visits(search_from({{{other.best}, {1}}}, here, 20), here.best));
  CHECK_FALSE(visits(search_from({}, here, 20), here.best));
}

TEST_CASE("the first trials serve priors that disagree, even before any result") {
  const Valley many{{0, 0, 0}}, one{{9, 8, 9}};
  const Path path = search_from({measured(many), measured(many), measured(one)}, one, 2, cube(), 2);
  CHECK(path == Path{many.best, one.best});
}

TEST_CASE("a misleading prior only delays the search that there would be without it") {
  const Valley here{{6, 2, 8}};
  const Path plain = search_from({}, here, 20);
  const Path misled =
      search_from({measured([&](const SearchPoint& point) { return 1 / here(point); })}, here, 30);
  CHECK(here(misled.front()) > 7);
  for (const SearchPoint& point : plain) CHECK(visits(misled, point));
  CHECK(search_from({{{here.best}, {failed}}, {}}, here, 20) == plain);
}

TEST_CASE("with priors, each valid point is proposed once, whatever fails and however many wait") {
  const SearchDomain domain(cube().axes(), [](SearchProbe& p) { return p[0] + p[1] + p[2] < 4; });
  const auto flaky = [](const SearchPoint& point) { return point[0] == 0 ? 1.0 * point[1] : failed; };
  for (const std::size_t batch : {1, 7, 50}) {
    const Path path =
        search_from({measured(Valley{{9, 0, 0}}, 9), measured(flaky, 7)}, flaky, 99, domain, batch);
    CHECK(path.size() == 20);
    CHECK(std::set(path.begin(), path.end()).size() == 20);
  }
  CHECK(search_from({{{{0}}, {1}}}, Valley{{0}}, 9, SearchDomain({SearchAxis{{4}}})) == Path{{0}});
}

TEST_CASE("what the driver has reserved or told is not proposed, though a prior favours it") {
  const SearchPrior prior{{{1, 1, 1}, {2, 2, 2}, {3, 3, 3}}, {1, 1, 1}};
  const auto strategy = make_strategy();
  strategy->start(cube(), 0, {prior});
  strategy->reserve({1, 1, 1});
  strategy->tell({2, 2, 2}, failed);
  CHECK(strategy->ask() == SearchPoint{3, 3, 3});
  CHECK_THROWS_WITH_AS(strategy->start(cube(), 0, {{{{1, 10, 1}}, {1}}}),
                       Contains("{1, 10, 1}, which is off the axes"), UsageError);
  CHECK_THROWS_WITH_AS(strategy->start(cube(), 0, {{{{1, 1, 1}}, {}}}), Contains("lacks a time"), UsageError);
}

TEST_CASE("a prior is matched by names and values, or else refused") {
  const std::vector<detail::tuning::ErasedParam> axes{
      {"group", {64, 128}, {}}, {"type", {0, 1}, {"float", "half"}, false}, {"new", {1, 2}, {}}};
  const auto matched = [&](std::vector<Measurement> measurements) {
    return detail::tuning::priors_on(axes, {0, 0, 1}, {Prior("old", std::move(measurements))}).at(0);
  };
  const auto at = [](int group, int type, const char* label) {
    return Configuration({{"gone", 3}, {"type", type, label}, {"group", group}});
  };
  const SearchPrior prior =
      matched({{at(128, 0, "half"), 2}, {at(32, 0, "float"), 1}, {at(64, 1, "kiln::half"), failed}});
  CHECK(prior.points == Path{{1, 1, 1}, {0, 1, 1}});
  CHECK(prior.seconds == std::vector{2.0, failed});

  CHECK_THROWS_WITH_AS(matched({{Configuration({{"tile", 4}}), 1}}),
                       Contains("'old' shares no parameter with the search space: it has \"tile=4\", and the "
                                "space has group, type, new"),
                       UsageError);
  CHECK_THROWS_WITH_AS(matched({{at(32, 0, "float"), 1}}),
                       Contains("only for values that the search space lacks"), UsageError);
  CHECK_THROWS_WITH_AS(matched({{at(64, 0, "float"), failed}}), Contains("no configuration with a time"),
                       UsageError);
}

TEST_CASE("a quick search that has priors ends after 25 trials, or after 10 s and 5 trials") {
  using detail::tuning::Budget;
  CHECK(Budget({.quick = true}, 1000, false).builds_left() == 200);
  CHECK(Budget({}, 1000, true).builds_left() == 200);
  CHECK(Budget({.trials = 9, .quick = true}, 1000, true).builds_left() == 9);
  Budget budget({.quick = true}, 1000, true);
  CHECK(budget.builds_left() == 25);
  Trial slow;
  slow.built = slow.resumed = true;
  slow.elapsed = 11;
  for (int n = 0; n < 5; ++n) {
    CHECK_FALSE(budget.is_out_of_time());
    budget.charge(slow);
  }
  CHECK(budget.is_out_of_time());
}

}  // namespace
}  // namespace kiln
