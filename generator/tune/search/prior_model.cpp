// Fits a model to a prior's times, which fills the gaps between them.
#include "tune/search/prior_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace kiln::detail::search {

std::vector<float> speed_merits(const std::vector<double>& seconds) {
  const auto merit = [](double speed) { return static_cast<float>(2 * std::sqrt(speed) - 2); };
  std::vector<float> merits;
  for (const double time : seconds)
    if (std::isfinite(time)) merits.push_back(merit(time > seconds[0] ? seconds[0] / time : 1));
  // A failure counts as a poor result, at the lower quartile, and as no better than half the best speed.
  const float failure = std::min(merit(0.5), merits.empty() ? 0 : merits[merits.size() * 3 / 4]);
  merits.resize(seconds.size(), failure);
  return merits;
}

std::vector<std::size_t> best_and_spread(std::size_t count, std::size_t most) {
  std::vector<std::size_t> ranks(std::min(count, most));
  const std::size_t best = ranks.size() / 2;
  for (std::size_t n = 0; n < ranks.size(); ++n)
    ranks[n] = n < best ? n : best + (n + 1 - best) * (count - best) / (ranks.size() - best) - 1;
  return ranks;
}

bool has_time(const SearchPrior& prior) {
  return std::ranges::any_of(prior.seconds, [](double seconds) { return std::isfinite(seconds); });
}

PriorModel::PriorModel(const std::vector<SearchAxis>& axes, const SearchPrior& prior)
    : points_(axes.size()), model_(features_of(axes), usual_speed_deviation) {
  std::vector<std::size_t> order(prior.points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t n) { return std::pair(prior.seconds[n], n); });
  std::vector<double> seconds;
  for (const std::size_t n : order)
    if (points_.add(prior.points[n])) seconds.push_back(prior.seconds[n]);
  merits_ = speed_merits(seconds);

  constexpr std::size_t most_modelled = 64;
  constexpr int fits = 8;  // Each takes the model's weights a step or two further.
  PointTable points(axes.size());
  std::vector<float> merits;
  for (const std::size_t rank : best_and_spread(points_.size(), most_modelled)) {
    points.add(points_.view(rank));
    merits.push_back(merits_[rank]);
  }
  for (int n = 0; n < fits; ++n) model_.fit(points, merits);
}

std::vector<float> PriorModel::forecast(const PointTable& candidates, std::size_t first) const {
  std::vector<float> merits(candidates.size() - first);
  PointTable unknown(points_.view(0).size());
  std::vector<std::size_t> gaps;
  for (std::size_t n = 0; n < merits.size(); ++n) {
    if (const auto rank = points_.find(candidates.view(first + n))) {
      merits[n] = merits_[*rank];
    } else {
      unknown.add(candidates.view(first + n));
      gaps.push_back(n);
    }
  }
  // A search keeps to good points, so one that it never came near is likely to be worse than its mean.
  const std::vector<Surrogate::Prediction> predictions = model_.predict(unknown, 0);
  for (std::size_t n = 0; n < gaps.size(); ++n)
    merits[gaps[n]] = std::clamp(predictions[n].mean - predictions[n].deviation / 2, -2.0F, 0.0F);
  return merits;
}

}  // namespace kiln::detail::search
