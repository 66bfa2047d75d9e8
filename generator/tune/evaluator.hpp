#pragma once

#include <kiln/tune/tune.hpp>

#include "tune/checker.hpp"

#include <cstddef>
#include <optional>

namespace kiln::detail::tuning {

struct Evaluation {
  Trial trial;
  std::optional<Candidate> candidate;  ///< Present if the trial passed.
};

/// Builds, checks and times one configuration at a time.
class Evaluator {
 public:
  /// Runs the caller's reference, if there is one, and throws if that fails.
  Evaluator(const Queue& queue, const TuneOptions& options);

  Evaluation evaluate(const Problem& problem, std::size_t row);

 private:
  [[nodiscard]] double best_time(const Program& program, const Launch& launch) const;

  Queue queue_;
  Checker checker_;
  int repetitions_;
};

}  // namespace kiln::detail::tuning
