// The model with which the default strategy predicts untried points.
#pragma once

#include <span>
#include <vector>

#include "tune/search/point_table.hpp"

#include <kiln/tune/domain.hpp>

namespace kiln::detail::search {

/// One respect in which two values of an axis can differ.
struct ModelFeature {
  std::size_t axis = 0;
  bool graded = false;             ///< Whether the difference is squared, or only present or absent.
  std::vector<float> coordinates;  ///< For each position on the axis.
  float relevance = 0;             ///< How much it is expected to matter, before any result.
};

/// For each position, whether the value is zero or a power of two. Empty if that tells no two values apart.
std::vector<bool> round_values(const SearchAxis& axis);

/// What may explain a kernel's time: which value a parameter has, how large it is, and whether it is round.
std::vector<ModelFeature> features_of(const std::vector<SearchAxis>& axes);

/// For each prior, the merit that it expects of each of some points.
using Forecasts = std::vector<std::vector<float>>;

/// A Gaussian process that predicts a point's merit. Two points correlate by exp(-sum of their weighted
/// differences in each feature); the weights and the noise are learnt, a step or two with each fit.
/// It uses only arithmetic that IEEE 754 fixes, so its choices do not depend on the maths library.
class Surrogate {
 public:
  /// Merits are taken to vary by about `usual_deviation` until they show otherwise. With none, nothing is
  /// assumed, and the model needs several merits that differ.
  explicit Surrogate(std::vector<ModelFeature> features, float usual_deviation = 0);

  /// `merits`, greater for better, belong to the first points. The rest await their results, and are
  /// believed to turn out as predicted, which steers further choices away from them. With `forecasts` for
  /// all points, the process models what a weighted sum of those leaves over. The weights start out equal.
  void fit(const PointTable& points, std::vector<float> merits, Forecasts forecasts = {});
  /// Extends `gains` to hold each candidate's expected improvement on the best merit.
  /// `forecasts` are for the candidates that it lacks.
  void rate(const PointTable& candidates, std::vector<float>& gains, const Forecasts& forecasts = {}) const;

  struct Prediction {
    float mean = 0;
    float deviation = 0;
  };
  /// The merits of the candidates from `first` on.
  [[nodiscard]] std::vector<Prediction> predict(const PointTable& candidates, std::size_t first,
                                                const Forecasts& forecasts = {}) const;

 private:
  /// A weight or the noise, with a log-normal prior.
  struct Hyperparameter {
    float expected = 0;
    float value = expected;
    float log_ratio = 0;  ///< Of `value` to `expected`.
    float mean_square_slope = 0;

    void climb(float likelihood_slope);
  };

  void correlate(std::size_t point, const float* others, std::size_t stride, std::span<float> result) const;
  void add_trends(std::size_t point, const Forecasts& others, std::size_t first, std::span<float> sums) const;
  void factor(std::size_t count);
  void solve(std::vector<float>& vector) const;
  [[nodiscard]] std::vector<float> inverse_factor() const;
  void adapt();

  std::vector<ModelFeature> features_;
  std::vector<Hyperparameter> weights_;  // One for each feature.
  Hyperparameter noise_{0.03F};          // As a share of the variance.
  float usual_deviation_;

  std::size_t size_ = 0;       // The points, and the row length of every matrix.
  std::vector<float> merits_;  // Less the mean of their forecasts.
  Forecasts forecasts_;
  std::vector<float> coordinates_;  // A row for each feature.
  std::vector<float> correlation_;  // The upper triangle of K.
  std::vector<float> factor_;       // Upper triangular U, where U'U = K + noise.
  std::vector<float> residuals_;    // Solves U'z = merits - mean.
  float mean_ = 0;
  float variance_ = 0;
  float best_ = 0;
};

}  // namespace kiln::detail::search
