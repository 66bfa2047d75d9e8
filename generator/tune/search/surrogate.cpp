// Fits the Gaussian process, and predicts with it.
#include "tune/search/surrogate.hpp"

#include <kiln/ir/compiler.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

// The inner loops run along rows and never sum across one, so they vectorize without changing any result.
namespace kiln::detail::search {
namespace {

// exp(-x), for x >= 0. The floor keeps products of correlations clear of slow subnormal numbers.
inline float decay(float x) {
  x = (x < 16 ? x : 16) * (1.0F / 32);
  float y = 1 / (1 + x * (1 + x * (0.5F + x * (1.0F / 6 + x * (1.0F / 24)))));
  for (int doubling = 0; doubling < 5; ++doubling) y *= y;
  return y;
}

inline void add_multiple(float* KILN_DETAIL_RESTRICT sum, const float* KILN_DETAIL_RESTRICT row, float scale,
                         std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sum[i] += scale * row[i];
}

// Adds `scale(i)` times the difference in one feature between `own` and each of the others.
inline void add_differences(std::span<float> sums, bool graded, float own, const float* others, auto scale) {
  if (graded) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += scale(i) * (others[i] - own) * (others[i] - own);
  } else {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += scale(i) * (others[i] != own ? 1.0F : 0.0F);
  }
}

float dot_product(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F);
}

// The mean of max(x, 0) for a normal x. The tail's denominator has the right slope at 0 and the right limit.
float expected_excess(float mean, float deviation) {
  const float z = std::abs(mean) / deviation;
  return std::max(mean, 0.0F) + deviation * 0.39894F * decay(z * z / 2) / (1 + z * (1.2533F + z));
}

float mean_forecast(const Forecasts& forecasts, std::size_t point) {
  float sum = 0;
  for (const std::vector<float>& row : forecasts) sum += row[point] / static_cast<float>(forecasts.size());
  return sum;
}

// How far each prior's weight may be from an equal share, as a variance in units of the process's own.
float weight_variance(const Forecasts& forecasts) { return 2 / static_cast<float>(forecasts.size()); }

}  // namespace

// A normalized gradient step: the posterior moves little from one result to the next, so this keeps up.
void Surrogate::Hyperparameter::climb(float likelihood_slope) {
  const float slope = likelihood_slope * value - log_ratio;
  if (!std::isfinite(slope)) return;
  mean_square_slope = 0.8F * mean_square_slope + 0.2F * slope * slope;
  log_ratio += 0.2F * slope / std::sqrt(mean_square_slope + 0.25F);
  value = log_ratio < 0 ? expected * decay(-log_ratio) : expected / decay(log_ratio);
}

Surrogate::Surrogate(std::vector<ModelFeature> features, float usual_deviation)
    : features_(std::move(features)), usual_deviation_(usual_deviation) {
  for (const ModelFeature& feature : features_) weights_.push_back({feature.relevance});
}

void Surrogate::correlate(std::size_t point, const float* others, std::size_t stride,
                          std::span<float> result) const {
  std::ranges::fill(result, 0.0F);
  for (std::size_t f = 0; f < features_.size(); ++f)
    add_differences(result, features_[f].graded, coordinates_[f * size_ + point], others + f * stride,
                    [weight = weights_[f].value](std::size_t) { return weight; });
  for (float& distance : result) distance = decay(distance);
}

// Unknown weights of the forecasts add a linear term to the covariance.
void Surrogate::add_trends(std::size_t point, const Forecasts& others, std::size_t first,
                           std::span<float> sums) const {
  for (std::size_t prior = 0; prior < forecasts_.size(); ++prior)
    add_multiple(sums.data(), &others[prior][first], weight_variance(forecasts_) * forecasts_[prior][point],
                 sums.size());
}

void Surrogate::solve(std::vector<float>& vector) const {
  for (std::size_t i = 0; i < vector.size(); ++i) {
    const float* row = &factor_[i * size_ + i];
    vector[i] /= row[0];
    add_multiple(&vector[i] + 1, row + 1, -vector[i], vector.size() - i - 1);
  }
}

// Factors the first `count` points, and estimates the mean and the variance from those with merits.
void Surrogate::factor(std::size_t count) {
  constexpr float least_noise = 1e-3F;  // Keeps the matrix within what `float` can factor.
  for (std::size_t i = 0; i < count; ++i) {
    const std::span<float> correlations(&correlation_[i * size_ + i], count - i);
    correlate(i, coordinates_.data() + (features_.empty() ? 0 : i), size_, correlations);
    const std::span<float> row(&factor_[i * size_ + i], count - i);
    std::ranges::copy(correlations, row.begin());
    add_trends(i, forecasts_, i, row);
    row[0] += noise_.value + least_noise;
    for (std::size_t k = 0; k < i; ++k)
      add_multiple(row.data(), &factor_[k * size_ + i], -factor_[k * size_ + i], row.size());
    row[0] = std::max(row[0], least_noise);
    const float scale = 1 / std::sqrt(row[0]);
    for (float& element : row) element *= scale;
  }

  std::vector<float> ones(merits_.size(), 1);
  residuals_ = merits_;
  solve(ones);
  solve(residuals_);
  mean_ = dot_product(ones, residuals_) / dot_product(ones, ones);
  add_multiple(residuals_.data(), ones.data(), -mean_, ones.size());
  const float assumed = usual_deviation_ > 0 ? 3 : 0;  // The assumption weighs as much as this many merits.
  variance_ = (dot_product(residuals_, residuals_) + assumed * usual_deviation_ * usual_deviation_) /
                  (static_cast<float>(merits_.size()) + assumed) +
              1e-6F;
}

// The inverse of U', for the points with merits.
std::vector<float> Surrogate::inverse_factor() const {
  std::vector<float> inverse(merits_.size() * size_);
  for (std::size_t i = 0; i < merits_.size(); ++i) {
    const std::span<float> row(&inverse[i * size_], i + 1);
    row[i] = 1;
    for (std::size_t k = 0; k < i; ++k)
      add_multiple(row.data(), &inverse[k * size_], -factor_[k * size_ + i], k + 1);
    const float scale = 1 / factor_[i * size_ + i];
    for (float& element : row) element *= scale;
  }
  return inverse;
}

// The log likelihood's slope is trace((a a' / variance - inverse(K)) dK) / 2, where K a = merits - mean.
void Surrogate::adapt() {
  const std::size_t count = merits_.size();
  factor(count);
  const std::vector<float> inverse = inverse_factor();
  std::vector<float> a(count);
  for (std::size_t i = 0; i < count; ++i) add_multiple(a.data(), &inverse[i * size_], residuals_[i], i + 1);

  std::vector<float> slopes(features_.size() * count);
  std::vector<float> row;
  float noise_slope = 0;
  for (std::size_t i = 0; i < count; ++i) {
    row.assign(i + 1, 0);
    add_multiple(row.data(), a.data(), a[i] / variance_, i + 1);
    for (std::size_t k = i; k < count; ++k)
      add_multiple(row.data(), &inverse[k * size_], -inverse[k * size_ + i], i + 1);
    noise_slope += row[i] / 2;
    for (std::size_t j = 0; j < i; ++j) row[j] *= -correlation_[j * size_ + i];
    for (std::size_t f = 0; f < features_.size(); ++f)
      add_differences({&slopes[f * count], i}, features_[f].graded, coordinates_[f * size_ + i],
                      &coordinates_[f * size_], [scales = row.data()](std::size_t j) { return scales[j]; });
  }

  noise_.climb(noise_slope);
  for (std::size_t f = 0; f < features_.size(); ++f)
    weights_[f].climb(std::accumulate(&slopes[f * count], &slopes[f * count] + count, 0.0F));
}

void Surrogate::fit(const PointTable& points, std::vector<float> merits, Forecasts forecasts) {
  size_ = points.size();
  best_ = std::ranges::max(merits);
  merits_ = std::move(merits);
  forecasts_ = std::move(forecasts);
  for (std::size_t i = 0; i < merits_.size(); ++i) merits_[i] -= mean_forecast(forecasts_, i);
  correlation_.resize(size_ * size_);
  factor_.resize(size_ * size_);
  coordinates_.clear();
  for (const ModelFeature& feature : features_)
    for (std::size_t i = 0; i < size_; ++i)
      coordinates_.push_back(feature.coordinates[points.view(i)[feature.axis]]);

  adapt();
  if (merits_.size() < 40) adapt();  // The first results teach the most, and are the cheapest to learn from.
  factor(size_);

  for (std::size_t awaited = merits_.size(); awaited < size_; ++awaited) {
    float believed = mean_ + mean_forecast(forecasts_, awaited);
    for (std::size_t k = 0; k < merits_.size(); ++k) believed += factor_[k * size_ + awaited] * residuals_[k];
    best_ = std::max(best_, believed);
  }
  residuals_.resize(size_, 0);
}

void Surrogate::rate(const PointTable& candidates, std::vector<float>& gains,
                     const Forecasts& forecasts) const {
  // Less of an improvement does not count, which favours exploring. Merits with forecasts are speeds, not
  // ranks.
  const float worthwhile = forecasts_.empty() ? 0.1F : 0.02F;
  for (const auto [mean, deviation] : predict(candidates, gains.size(), forecasts)) {
    const float gain = expected_excess(mean - best_ - worthwhile, deviation);
    gains.push_back(std::isfinite(gain) ? gain : 0);
  }
}

std::vector<Surrogate::Prediction> Surrogate::predict(const PointTable& candidates, std::size_t first,
                                                      const Forecasts& forecasts) const {
  constexpr std::size_t lanes = 32;
  using Lanes = std::array<float, lanes>;
  std::vector<float> coordinates(features_.size() * lanes);
  std::vector<Lanes> solved(size_);

  std::vector<Prediction> predictions;
  for (std::size_t done = 0; first + done < candidates.size(); done += lanes) {
    const std::size_t count = std::min(lanes, candidates.size() - first - done);
    for (std::size_t j = 0; j < count; ++j) {
      const PointView point = candidates.view(first + done + j);
      for (std::size_t f = 0; f < features_.size(); ++f)
        coordinates[f * lanes + j] = features_[f].coordinates[point[features_[f].axis]];
    }

    Lanes offset{};
    Lanes explained{};
    for (std::size_t i = 0; i < size_; ++i) {
      correlate(i, coordinates.data(), lanes, solved[i]);
      add_trends(i, forecasts, done, {solved[i].data(), count});
      Lanes row = solved[i];
      for (std::size_t k = 0; k < i; ++k)
        add_multiple(row.data(), solved[k].data(), -factor_[k * size_ + i], lanes);
      const float scale = 1 / factor_[i * size_ + i];
      for (std::size_t j = 0; j < lanes; ++j) {
        solved[i][j] = row[j] * scale;
        offset[j] += solved[i][j] * residuals_[i];
        explained[j] += solved[i][j] * solved[i][j];
      }
    }
    for (std::size_t j = 0; j < count; ++j) {
      float whole = 1;
      for (const std::vector<float>& row : forecasts)
        whole += weight_variance(forecasts) * row[done + j] * row[done + j];
      predictions.push_back({mean_ + mean_forecast(forecasts, done + j) + offset[j],
                             std::sqrt(variance_ * std::max(whole - explained[j], 1e-6F))});
    }
  }
  return predictions;
}

}  // namespace kiln::detail::search
