// Lists the valid points of a `SearchDomain`, or samples them if they are too many.
#include <kiln/ir/error.hpp>
#include <kiln/tune/domain.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "io/text.hpp"
#include "tune/search/enumerator.hpp"

namespace kiln {
namespace detail::search {
namespace {

// Effort is counted in tests of the constraint, not in seconds, so that a search is reproducible.
constexpr std::size_t most_listed = 1 << 17;
constexpr std::size_t listing_tests = 1 << 22;
constexpr std::size_t gathering_tests = 1 << 23;
constexpr std::size_t ordering_tests = 1 << 22;
constexpr std::size_t sampling_tests = 1 << 10;
constexpr std::size_t gathered_points = 1 << 12;

std::shared_ptr<DomainData> data_of(std::vector<SearchAxis> axes, Constraint constraint) {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    std::vector<double> values = axes[axis].values;
    const std::string subject = join("axis ", axis, " of a search domain ");
    if (values.empty()) throw UsageError(subject + "has no values; give it at least one");
    if (!axes[axis].ordered) continue;
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
      throw UsageError(subject + "has a value that is not finite; remove it, or make the axis unordered");
    std::ranges::sort(values);
    if (std::ranges::adjacent_find(values) != values.end())
      throw UsageError(subject + "has the same value twice; remove one");
  }
  const PointTable none(axes.size());
  return std::make_shared<DomainData>(DomainData{std::move(axes), std::move(constraint), none});
}

PointTable sorted_points(const PointTable& points, std::size_t axes) {
  std::vector<std::uint32_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::uint32_t a, std::uint32_t b) {
    return std::ranges::lexicographical_compare(points.view(a), points.view(b));
  });
  PointTable sorted(axes);
  for (const std::uint32_t index : order) sorted.add(points.view(index));
  return sorted;
}

// Independent draws come first, because they are uniform. Short scans then reach what those cannot.
bool draw_point(Enumerator& enumerator, SearchRandom& random, std::size_t& tests, std::size_t longest_scan) {
  constexpr std::size_t independent_draws = 128;
  for (std::size_t draw = 0, length = 1; tests > 0; ++draw) {
    if (draw >= independent_draws) length = std::min(4 * length, longest_scan);
    const std::size_t granted = std::min(length, tests);
    std::size_t left = granted;
    enumerator.restart(random);
    const bool found = enumerator.advance(left);
    tests -= granted - left;
    if (found) return true;
  }
  return false;
}

// Keeps a spread of points, to fall back on when a draw finds nothing.
void gather_points(DomainData& data) {
  const PointTable enumerated = std::move(data.points);
  data.points = PointTable(data.axes.size());
  if (enumerated.size() > 0) data.points.add(enumerated.view(0));

  Enumerator enumerator(data);
  SearchRandom random;
  std::size_t tests = gathering_tests;
  for (std::size_t n = 0; n < gathered_points && draw_point(enumerator, random, tests, 16 * sampling_tests);
       ++n)
    data.points.add(enumerator.point());
  for (std::size_t n = 0; n < enumerated.size() && data.points.size() < gathered_points / 4; ++n)
    data.points.add(enumerated.view(random.below(enumerated.size())));

  if (data.points.size() == 0)
    throw UsageError(join("no valid configuration turned up in ", listing_tests + gathering_tests,
                          " tries; check the constraints, split them into conditions on a few parameters "
                          "each, or compute a parameter from the others instead of constraining it"));
}

// An enumerator goes in the order in which the constraint reads the axes, so the point that it finds first
// need not be the first in the order of the axes. This lowers each position in turn as far as a valid point
// remains.
SearchPoint earliest_point(const DomainData& data) {
  SearchPoint earliest = data.points[0];
  SearchPoint prefix;
  Enumerator enumerator(data);
  std::size_t tests = ordering_tests;
  for (std::size_t axis = 0; axis < earliest.size(); ++axis) {
    for (prefix.push_back(0); prefix.back() < earliest[axis]; ++prefix.back()) {
      enumerator.restart_within(prefix);
      if (enumerator.advance(tests)) earliest = enumerator.point();
    }
    prefix.back() = earliest[axis];
  }
  return earliest;
}

void put_default_first(DomainData& data) {
  PointTable points(data.axes.size());
  points.add(earliest_point(data));
  for (std::size_t n = 0; n < data.points.size(); ++n) points.add(data.points.view(n));
  data.points = std::move(points);
}

}  // namespace
}  // namespace detail::search

SearchDomain::SearchDomain(std::vector<SearchAxis> axes)
    : SearchDomain(std::move(axes), [](SearchProbe&) { return true; }) {}

SearchDomain::SearchDomain(std::vector<SearchAxis> axes, detail::search::Constraint constraint) {
  using namespace detail::search;
  const auto data = data_of(std::move(axes), std::move(constraint));
  Enumerator enumerator(*data);
  std::size_t tests = listing_tests;
  while (data->points.size() <= most_listed && enumerator.advance(tests))
    data->points.add(enumerator.point());
  data->listed = enumerator.done();
  if (data->listed) {
    data->points = sorted_points(data->points, data->axes.size());
  } else {
    gather_points(*data);
    put_default_first(*data);
  }
  data_ = data;
}

SearchDomain::SearchDomain(std::vector<SearchAxis> axes, const std::vector<SearchPoint>& points) {
  const auto data = detail::search::data_of(std::move(axes), [](SearchProbe&) { return true; });
  data->listed = true;
  for (const SearchPoint& point : points) {
    const bool fits = detail::search::lies_on(data->axes, point);
    if (!fits || !data->points.add(point))
      throw UsageError("point " + std::to_string(data->points.size()) + " of a search domain " +
                       (fits ? "repeats an earlier one; remove it"
                             : "is off the axes; give the position of one value on each axis"));
  }
  data_ = data;
}

const std::vector<SearchAxis>& SearchDomain::axes() const noexcept { return data_->axes; }

bool SearchDomain::contains(const SearchPoint& point) const {
  if (!detail::search::lies_on(data_->axes, point)) return false;
  if (data_->listed) return data_->points.find(point).has_value();
  SearchProbe probe(point);
  return data_->constraint(probe);
}

std::optional<std::size_t> SearchDomain::size() const noexcept {
  return data_->listed ? std::optional(data_->points.size()) : std::nullopt;
}

SearchPoint SearchDomain::operator[](std::size_t index) const {
  if (index >= size().value_or(0))
    throw UsageError("a search domain has no point " + std::to_string(index) + "; check its size() first");
  return data_->points[index];
}

std::optional<SearchPoint> SearchDomain::front() const {
  return data_->points.size() > 0 ? std::optional(data_->points[0]) : std::nullopt;
}

std::optional<SearchPoint> SearchDomain::sample(SearchRandom& random) const {
  using namespace detail::search;
  if (data_->points.size() == 0) return std::nullopt;
  if (!data_->listed) {
    Enumerator enumerator(*data_);
    std::size_t tests = sampling_tests;
    if (draw_point(enumerator, random, tests, sampling_tests / 4)) return enumerator.point();
  }
  return data_->points[random.below(data_->points.size())];
}

}  // namespace kiln
