// The half of the default strategy that follows priors.
#pragma once

#include "tune/search/bayesian_strategy.hpp"
#include "tune/search/prior_model.hpp"

namespace kiln::detail::search {

/// Opens with points that serve all priors well. Its model then takes a point's merit to be a weighted sum of
/// the priors' forecasts, and learns the weights along with what the sum leaves unexplained.
class GuidedStrategy final : public BayesianStrategy {
  static constexpr std::size_t portfolio_points = 3;
  static constexpr std::size_t favourites_of_each = 128;

  void reset() override {
    BayesianStrategy::reset();
    model_ = Surrogate(features_of(domain().axes()), usual_speed_deviation);
    prior_models_.clear();
    favourites_.clear();
    for (const SearchPrior& prior : priors()) {
      if (!has_time(prior)) continue;
      const PointTable& points = prior_models_.emplace_back(domain().axes(), prior).points();
      const std::size_t enough = favourites_.size() + favourites_of_each;
      for (std::size_t rank = 0; rank < points.size() && favourites_.size() < enough; ++rank)
        if (domain().contains(points[rank])) favourites_.push_back(points[rank]);
    }
  }

  std::optional<SearchPoint> propose() override {
    candidates_ = PointTable(domain().axes().size());
    for (const SearchPoint& point : favourites_) consider(point);
    std::optional<SearchPoint> point =
        results_.size() < portfolio_points ? next_of_portfolio() : most_promising();
    return point ? point : random_new_point();
  }

  // The point that most raises the best merit so far, summed over the priors. So the first is a compromise,
  // and the next serve the priors that it left worst off. Of equals, it is the best in itself.
  std::optional<SearchPoint> next_of_portfolio() {
    for (const PriorModel& prior : prior_models_) consider_neighbours(prior.points()[0]);
    consider_samples();
    if (candidates_.size() == 0) return std::nullopt;
    PointTable tried(domain().axes().size());
    for (const PointView point : awaited()) tried.add(point);
    for (const Result& result : results_)
      if (std::isfinite(result.seconds)) tried.add(result.point);

    std::vector<std::pair<float, float>> sums(candidates_.size());
    for (const PriorModel& prior : prior_models_) {
      const float reached = tried.size() > 0 ? std::ranges::max(prior.forecast(tried, 0)) : -2;
      const std::vector<float> merits = prior.forecast(candidates_, 0);
      for (std::size_t n = 0; n < sums.size(); ++n) {
        sums[n].first += std::max(merits[n], reached);
        sums[n].second += merits[n];
      }
    }
    return candidates_[static_cast<std::size_t>(std::ranges::max_element(sums) - sums.begin())];
  }

  [[nodiscard]] std::vector<float> merits_at(const std::vector<std::size_t>& ranks) const override {
    std::vector<double> seconds(results_.size());
    std::ranges::transform(results_, seconds.begin(), &Result::seconds);
    const std::vector<float> all = speed_merits(seconds);
    std::vector<float> merits(ranks.size());
    std::ranges::transform(ranks, merits.begin(), [&](std::size_t rank) { return all[rank]; });
    return merits;
  }

  [[nodiscard]] Forecasts forecasts(const PointTable& points, std::size_t first) const override {
    Forecasts rows;
    for (const PriorModel& prior : prior_models_) rows.push_back(prior.forecast(points, first));
    return rows;
  }

  std::vector<PriorModel> prior_models_;
  std::vector<SearchPoint> favourites_;  // The fastest valid points of each prior.
};

}  // namespace kiln::detail::search
