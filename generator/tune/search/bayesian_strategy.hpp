// The strategy that tries next what a model of the times so far finds promising.
#pragma once

#include <kiln/tune/strategy.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "tune/search/axis_moves.hpp"
#include "tune/search/surrogate.hpp"

namespace kiln::detail::search {

// Close to the quantile function of a normal distribution (Tukey's lambda of 1/8), and made of exact roots.
inline float normal_score(double share) {
  const auto eighth_root = [](double x) { return std::sqrt(std::sqrt(std::sqrt(x))); };
  return static_cast<float>(5.4 * (eighth_root(share) - eighth_root(1 - share)));
}

/// Spreads a few points out, then tries whichever point a model of the ranks expects to gain most from.
/// Ranks make the scale of the times irrelevant, and keep a very slow result from swamping the rest.
class BayesianStrategy : public SearchStrategy {
 protected:
  static constexpr std::size_t opening_points = 8;
  // These bound the time of a choice, however large the domain and however long the search.
  static constexpr std::size_t most_modelled = 160;
  static constexpr std::size_t most_awaited = 32;
  static constexpr std::size_t most_neighbours = 192;
  static constexpr std::size_t fresh_samples = 64;
  static constexpr std::size_t variations = 96;
  static constexpr std::size_t leaders = 8;

  struct Result {
    SearchPoint point;
    double seconds = 0;
  };

  void reset() override {
    moves_ = std::vector<AxisMoves>(domain().axes().begin(), domain().axes().end());
    varying_.clear();
    for (std::size_t axis = 0; axis < moves_.size(); ++axis)
      if (moves_[axis].size() > 1) varying_.push_back(axis);
    model_ = Surrogate(features_of(domain().axes()));
    results_.clear();
    runners_up_.clear();
  }

  void learn(const SearchPoint& point, double seconds) override {
    results_.insert(std::ranges::upper_bound(results_, seconds, {}, &Result::seconds), {point, seconds});
  }

  std::optional<SearchPoint> propose() override {
    candidates_ = PointTable(moves_.size());
    const bool informed = results_.size() >= opening_points / 2 &&
                          results_.size() + pending().size() >= opening_points &&
                          results_.front().seconds < results_.back().seconds;
    std::optional<SearchPoint> point = informed ? most_promising() : most_different();
    return point ? point : random_new_point();
  }

  void consider(const SearchPoint& point) {
    if (is_new(point) && domain().contains(point)) candidates_.add(point);
  }

  void consider_samples() {
    for (std::size_t n = 0; n < fresh_samples; ++n)
      if (const auto point = domain().sample(random())) consider(*point);
  }

  void consider_variation(PointView origin, std::uint32_t most_changes) {
    SearchPoint point(origin.begin(), origin.end());
    for (std::uint32_t changes = 1 + random().below(most_changes); changes > 0; --changes) {
      const std::size_t axis = varying_[random().below(varying_.size())];
      point[axis] = moves_[axis].from(point[axis], random());
    }
    consider(point);
  }

  void consider_neighbours(const SearchPoint& centre) {
    if (varying_.empty()) return;
    const std::size_t share = std::max<std::size_t>(2, most_neighbours / varying_.size());
    for (const std::size_t axis : varying_) {
      SearchPoint point = centre;
      const bool all = moves_[axis].size() <= share;
      for (std::uint32_t n = 0; n < std::min(share, moves_[axis].size()); ++n) {
        point[axis] = all ? n : moves_[axis].from(centre[axis], random());
        consider(point);
      }
    }
  }

  void consider_rounded(SearchPoint point) {
    for (const std::size_t axis : varying_) {
      if (!moves_[axis].is_awkward(point[axis])) continue;
      const std::uint32_t before = std::exchange(point[axis], moves_[axis].any_round(random()));
      if (!domain().contains(point)) point[axis] = before;
    }
    consider(point);
  }

  // The point that shares the fewest values with those tried. Hardware comes in powers of two, so the first
  // points favour them; the model then finds out whether that matters here.
  std::optional<SearchPoint> most_different() {
    consider_samples();
    if (candidates_.size() == 0) return std::nullopt;
    const bool opening = results_.size() < opening_points;
    if (opening)
      for (std::size_t n = 0, samples = candidates_.size(); n < samples; ++n)
        consider_rounded(candidates_[n]);

    std::vector<PointView> tried = awaited();
    for (std::size_t n = std::min(results_.size(), most_modelled); n > 0; --n)
      tried.emplace_back(results_[results_.size() - n].point);
    std::vector<std::size_t> costs(candidates_.size());
    for (std::size_t n = 0; n < costs.size(); ++n) {
      const PointView point = candidates_.view(n);
      for (const std::size_t axis : varying_) {
        if (opening && moves_[axis].is_awkward(point[axis])) costs[n] += 1 + tried.size() / 2;
        for (const PointView other : tried) costs[n] += other[axis] == point[axis] ? 1 : 0;
      }
    }
    return candidates_[static_cast<std::size_t>(std::ranges::min_element(costs) - costs.begin())];
  }

  [[nodiscard]] std::vector<PointView> awaited() const {
    const auto count = static_cast<std::ptrdiff_t>(std::min(pending().size(), most_awaited));
    return {pending().end() - count, pending().end()};
  }

  // A failure counts as a poor result, not as the worst: the best points often lie just inside a limit.
  [[nodiscard]] float merit_of(double seconds) const {
    if (std::isinf(seconds)) return normal_score(0.25);
    const auto passed = std::ranges::partition_point(
        results_, [](const Result& result) { return std::isfinite(result.seconds); });
    const auto ties = std::ranges::equal_range(results_, seconds, {}, &Result::seconds);
    const double beaten = static_cast<double>(passed - ties.end()) + static_cast<double>(ties.size()) / 2;
    return normal_score(beaten / static_cast<double>(passed - results_.begin()));
  }

  [[nodiscard]] virtual std::vector<float> merits_at(const std::vector<std::size_t>& ranks) const {
    std::vector<float> merits(ranks.size());
    std::ranges::transform(ranks, merits.begin(),
                           [&](std::size_t rank) { return merit_of(results_[rank].seconds); });
    return merits;
  }

  // What is expected of the points from `first` on, before any result.
  [[nodiscard]] virtual Forecasts forecasts(const PointTable& /*points*/, std::size_t /*first*/) const {
    return {};
  }

  // Past the limit, the model sees the best results and a changing sample of the others.
  void fit_model() {
    std::vector<std::size_t> ranks(results_.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    if (ranks.size() > most_modelled) {
      for (std::size_t n = most_modelled / 2; n < most_modelled; ++n)
        std::swap(ranks[n], ranks[n + random().below(ranks.size() - n)]);
      ranks.resize(most_modelled);
    }

    PointTable points(moves_.size());
    for (const std::size_t rank : ranks) points.add(results_[rank].point);
    for (const PointView point : awaited()) points.add(point);
    model_.fit(points, merits_at(ranks), forecasts(points, 0));
  }

  // The indices of the best candidates, best first.
  std::vector<std::size_t> rank_candidates(std::vector<float>& gains, std::size_t count) const {
    model_.rate(candidates_, gains, forecasts(candidates_, gains.size()));
    std::vector<std::size_t> order(gains.size());
    std::iota(order.begin(), order.end(), 0);
    // Ties go by index, so that every standard library gives the same order.
    std::ranges::sort(order, {}, [&](std::size_t n) { return std::pair(-gains[n], n); });
    order.resize(std::min(count, order.size()));
    return order;
  }

  // Climbs the expected gain from around the best results, from fresh samples, and from the last runners-up.
  std::optional<SearchPoint> most_promising() {
    consider_neighbours(results_.front().point);
    for (const SearchPoint& point : runners_up_) consider(point);
    consider_samples();
    for (std::size_t n = 0; n < variations; ++n)
      consider_variation(results_[random().below(std::min(leaders, results_.size()))].point, 3);
    if (candidates_.size() == 0) return std::nullopt;

    fit_model();
    std::vector<float> gains;
    for (int round = 0; round < 2; ++round) {
      const std::vector<std::size_t> best = rank_candidates(gains, leaders);
      for (std::size_t n = 0; n < variations; ++n)
        consider_variation(candidates_.view(best[random().below(best.size())]), 2);
    }
    runners_up_.clear();
    for (const std::size_t n : rank_candidates(gains, 3 * leaders)) runners_up_.push_back(candidates_[n]);
    return runners_up_.front();
  }

  std::vector<AxisMoves> moves_;
  std::vector<std::size_t> varying_;  // The axes with a choice.
  std::vector<Result> results_;       // Fastest first.
  Surrogate model_{std::vector<ModelFeature>()};
  PointTable candidates_{0};
  std::vector<SearchPoint> runners_up_;
};

}  // namespace kiln::detail::search
