#include "tune/evaluator.hpp"

#include "tune/sandbox.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace kiln::detail::tuning {
namespace {

constexpr double forever = std::numeric_limits<double>::infinity();

Configuration configuration_at(const Problem& problem, std::size_t row) {
  std::vector<Configuration::Setting> settings;
  settings.reserve(problem.names.size());
  for (std::size_t i = 0; i < problem.names.size(); ++i) {
    settings.push_back({std::string(problem.names[i]), problem.values[row * problem.names.size() + i]});
  }
  return Configuration(std::move(settings));
}

}  // namespace

Evaluator::Evaluator(const Queue& queue, const TuneOptions& options)
    : queue_(queue.profiling() ? queue : queue.sibling()),
      checker_(queue_, options.expected, options.tolerance),
      repetitions_(options.repetitions) {
  if (!options.reference) return;
  const Launch& reference = launch_of(*options.reference);
  if (const auto fault = checker_.fault(build(queue_, reference), reference)) {
    throw UsageError("tune: the reference gives no result to compare with: " + *fault);
  }
}

Evaluation Evaluator::evaluate(const Problem& problem, std::size_t row) {
  Configuration configuration = configuration_at(problem, row);
  const auto failure = [&](TrialStatus status, std::string cause) {
    return Evaluation{{std::move(configuration), status, forever, std::move(cause)}, std::nullopt};
  };

  TrialStatus stage = TrialStatus::build_failed;
  try {
    const Candidate candidate = problem.makers[row](problem.function);
    const Launch& launch = launch_of(candidate);
    const Program program = build(queue_, launch);
    stage = TrialStatus::run_failed;
    if (auto fault = checker_.fault(program, launch)) return failure(TrialStatus::wrong_result, *fault);
    const double seconds = best_time(program, launch);
    return {{std::move(configuration), TrialStatus::ok, seconds, ""}, candidate};
  } catch (const LimitError& error) {
    return failure(TrialStatus::unsupported, error.what());
  } catch (const FeatureError& error) {
    return failure(TrialStatus::unsupported, error.what());
  } catch (const UsageError& error) {
    return failure(stage, error.what());
  } catch (const DeviceError& error) {
    return failure(stage, error.what());
  }
}

double Evaluator::best_time(const Program& program, const Launch& launch) const {
  Sandbox sandbox(queue_, launch, {});
  // Every launch starts from the caller's data, because a kernel's time may depend on what it wrote before.
  const auto time_once = [&] {
    sandbox.restore();
    return sandbox.run(program);
  };
  time_once();  // The device has idled while the host compared results.
  double best = forever;
  for (int i = 0; i < repetitions_; ++i) best = std::min(best, time_once());
  return best;
}

}  // namespace kiln::detail::tuning
