#include <kiln/tune/tune.hpp>

#include "tune/evaluator.hpp"
#include "tune/findings.hpp"
#include "tune/progress.hpp"

#include <cmath>
#include <utility>

namespace kiln::detail::tuning {
namespace {

void check_options(const TuneOptions& options) {
  if (options.repetitions < 1) {
    throw UsageError("tune: repetitions is " + std::to_string(options.repetitions) +
                     "; it must be at least 1");
  }
  if (options.tolerance && (!std::isfinite(*options.tolerance) || *options.tolerance < 0)) {
    throw UsageError("tune: tolerance must be a finite number, 0 or more");
  }
  if (options.reference && !options.expected.empty()) {
    throw UsageError("tune: both reference and expected are given; keep one");
  }
}

}  // namespace

TuneResult search(const Queue& queue, const Problem& problem, const TuneOptions& options) {
  check_options(options);
  Evaluator evaluator(queue, options);
  Progress progress(options.progress, problem.makers.size());

  std::vector<Trial> trials;
  std::size_t winner = 0;
  std::optional<Candidate> best;
  for (std::size_t row = 0; row < problem.makers.size(); ++row) {
    Evaluation evaluation = evaluator.evaluate(problem, row);
    trials.push_back(std::move(evaluation.trial));
    if (evaluation.candidate && (!best || trials.back().seconds < trials[winner].seconds)) {
      winner = trials.size() - 1;
      best = std::move(evaluation.candidate);
    }
    progress.report(trials.back(), best ? &trials[winner] : nullptr);
  }
  if (!best) throw TuneError(std::move(trials));
  const Program program = build(queue, launch_of(*best));
  return TuneResult(std::make_shared<Findings>(Findings{std::move(trials), winner, *best, program}));
}

}  // namespace kiln::detail::tuning
