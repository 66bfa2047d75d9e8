// What one prior expects of any point.
#pragma once

#include <kiln/tune/strategy.hpp>

#include "tune/search/surrogate.hpp"

namespace kiln::detail::search {

/// Turns times, fastest first, into merits from 0 down to -2. Unlike ranks they compare between searches, and
/// tell a plateau from a slope. They follow the logarithm near the best time, and level off far from it.
std::vector<float> speed_merits(const std::vector<double>& seconds);

/// How much speed merits usually differ from what a model expects.
inline constexpr float usual_speed_deviation = 0.3F;

/// At most `most` of `count` ranks: half are the first, and the others are spread evenly up to the last.
std::vector<std::size_t> best_and_spread(std::size_t count, std::size_t most);

/// Whether any of its points passed. If none did, it says nothing.
bool has_time(const SearchPrior& prior);

/// Knows the merits that a prior has measured, and predicts the others.
class PriorModel {
 public:
  /// The prior must have a point.
  PriorModel(const std::vector<SearchAxis>& axes, const SearchPrior& prior);

  /// Those that it has measured, fastest first.
  [[nodiscard]] const PointTable& points() const noexcept { return points_; }
  /// The merits of the candidates from `first` on.
  [[nodiscard]] std::vector<float> forecast(const PointTable& candidates, std::size_t first) const;

 private:
  PointTable points_;
  std::vector<float> merits_;
  Surrogate model_;
};

}  // namespace kiln::detail::search
