// The bookkeeping that all search strategies share.
#include <kiln/ir/error.hpp>
#include <kiln/tune/strategy.hpp>

#include "io/text.hpp"
#include "tune/search/enumerator.hpp"

namespace kiln {

struct SearchStrategy::State {
  State(const SearchDomain& searched, std::uint64_t first_seed)
      : domain(searched),
        seed(first_seed),
        random(seed),
        seen(searched.axes().size()),
        told(searched.axes().size()) {}

  void require_valid(const SearchPoint& point, const char* subject) const {
    if (domain.contains(point)) return;
    throw UsageError(detail::join(subject, " the point {", detail::join_each(point, ", "),
                                  "}, which is not in the search domain; check it with contains()"));
  }

  SearchDomain domain;
  std::uint64_t seed;
  SearchRandom random;
  detail::search::PointTable seen;
  detail::search::PointTable told;
  std::vector<SearchPoint> pending;
  std::vector<SearchPrior> priors;
  std::optional<detail::search::Enumerator> enumerator;  // For the last new points of an unlisted domain.
};

SearchStrategy::SearchStrategy() = default;
SearchStrategy::~SearchStrategy() = default;

SearchStrategy::State& SearchStrategy::state() const {
  if (!state_) throw UsageError("the search strategy has no domain; call start() first");
  return *state_;
}

void SearchStrategy::start(const SearchDomain& domain, std::uint64_t seed, std::vector<SearchPrior> priors) {
  for (const SearchPrior& prior : priors) {
    const auto is_time = [](double seconds) { return seconds >= 0; };
    if (prior.seconds.size() != prior.points.size() || !std::ranges::all_of(prior.seconds, is_time))
      throw UsageError("start() was given a prior that lacks a time; give each point 0 or more, or infinity");
    for (const SearchPoint& point : prior.points) {
      if (detail::search::lies_on(domain.axes(), point)) continue;
      throw UsageError(detail::join("start() was given a prior with the point {",
                                    detail::join_each(point, ", "),
                                    "}, which is off the axes; give the position of one value on each"));
    }
  }
  state_ = std::make_unique<State>(domain, seed);
  state_->priors = std::move(priors);
  reset();
}

std::optional<SearchPoint> SearchStrategy::ask() {
  State& s = state();
  // Even blind draws find the last new point well within this, so only a strategy that is stuck reaches it.
  const std::size_t most_repeats = 1000 + 30 * s.seen.size();
  for (std::size_t repeats = 0; repeats < most_repeats && s.domain.size() != s.seen.size(); ++repeats) {
    std::optional<SearchPoint> point = propose();
    if (!point) break;
    s.require_valid(*point, "the search strategy proposed");
    if (s.seen.add(*point)) {
      s.pending.push_back(*point);
      return point;
    }
  }
  return std::nullopt;
}

void SearchStrategy::reserve(const SearchPoint& point) {
  State& s = state();
  s.require_valid(point, "reserve() was given");
  if (s.seen.add(point)) s.pending.push_back(point);
}

void SearchStrategy::tell(const SearchPoint& point, double seconds) {
  State& s = state();
  s.require_valid(point, "tell() was given");
  if (!(seconds >= 0))
    throw UsageError("tell() was given the time " + std::to_string(seconds) +
                     "; give zero or more seconds, or infinity for a failure");
  if (!s.told.add(point)) return;
  s.seen.add(point);
  const SearchPoint kept = point;  // NOLINT(performance-*): `point` may be an element of `pending`.
  std::erase(s.pending, kept);
  learn(kept, seconds);
}

const SearchDomain& SearchStrategy::domain() const { return state().domain; }
SearchRandom& SearchStrategy::random() { return state().random; }
std::uint64_t SearchStrategy::seed() const { return state().seed; }
const std::vector<SearchPrior>& SearchStrategy::priors() const { return state().priors; }
const std::vector<SearchPoint>& SearchStrategy::pending() const { return state().pending; }

bool SearchStrategy::is_new(const SearchPoint& point) const {
  return point.size() != domain().axes().size() || !state().seen.find(point);
}

std::optional<SearchPoint> SearchStrategy::random_new_point() {
  State& s = state();
  const std::optional<std::size_t> size = s.domain.size();
  if (size == s.seen.size()) return std::nullopt;
  // A listed domain still has a new point, and drawing them all takes only n log n draws.
  for (int draws = 0; size || draws < 32; draws += size ? 0 : 1)
    if (auto point = s.domain.sample(s.random); point && is_new(*point)) return point;

  if (!s.enumerator) s.enumerator.emplace(s.domain).restart(s.random);
  for (std::size_t tests = 1 << 25; s.enumerator->advance(tests);)
    if (is_new(s.enumerator->point())) return s.enumerator->point();
  return std::nullopt;
}

}  // namespace kiln
