// Derives the surrogate model's features from the axes.
#include "tune/search/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kiln::detail::search {
namespace {

// Exact at powers of two and straight between them. Unlike std::log2, it is the same everywhere.
double octaves(double value) {
  int exponent = 0;
  const double mantissa = std::frexp(value, &exponent);
  return exponent + 2 * mantissa;
}

// From 0 to 1. Sizes act by their ratios, and zero lies an octave below the least of them.
std::vector<float> magnitudes(std::vector<double> values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  const double least_size = sorted[0] > 0 ? sorted[0] : sorted[1];
  for (double& value : values) {
    if (sorted[0] < 0)
      value = static_cast<double>(std::ranges::lower_bound(sorted, value) - sorted.begin());
    else
      value = value > 0 ? octaves(value) : octaves(least_size) - 1;
  }
  const auto [low, high] = std::ranges::minmax(values);
  std::vector<float> scaled;
  scaled.reserve(values.size());
  for (const double value : values)
    scaled.push_back(high > low ? static_cast<float>((value - low) / (high - low)) : 0);
  return scaled;
}

}  // namespace

std::vector<bool> round_values(const SearchAxis& axis) {
  if (!axis.ordered || axis.values.size() < 3) return {};
  std::vector<bool> round;
  for (const double value : axis.values) {
    if (value != std::floor(value)) return {};
    int exponent = 0;
    round.push_back(value == 0 || std::frexp(std::abs(value), &exponent) == 0.5);
  }
  if (std::ranges::count(round, round[0]) == std::ssize(round)) round.clear();
  return round;
}

std::vector<ModelFeature> features_of(const std::vector<SearchAxis>& axes) {
  // The more parameters there are, the less each is likely to matter.
  const auto varying =
      std::ranges::count_if(axes, [](const SearchAxis& axis) { return axis.values.size() > 1; });
  const float unit = std::sqrt(8.0F / static_cast<float>(std::max<std::ptrdiff_t>(varying, 1)));

  std::vector<ModelFeature> features;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::size_t count = axes[axis].values.size();
    if (count == 1) continue;
    const bool quantity = axes[axis].ordered && count > 2;
    if (!quantity && count > 2 && count <= 8) {
      // A weight for each, so that one can stand out although the others have proved alike.
      for (std::size_t position = 0; position < count; ++position) {
        features.push_back({axis, false, std::vector<float>(count), 0.1F * unit});
        features.back().coordinates[position] = 1;
      }
      continue;
    }
    std::vector<float> identity(count);
    std::iota(identity.begin(), identity.end(), 0.0F);
    features.push_back({axis, false, std::move(identity), (quantity ? 0.08F : 0.2F) * unit});
    if (quantity) features.push_back({axis, true, magnitudes(axes[axis].values), unit});
    if (const std::vector<bool> round = round_values(axes[axis]); !round.empty())
      features.push_back({axis, false, {round.begin(), round.end()}, 0.3F * unit});
  }
  return features;
}

}  // namespace kiln::detail::search
