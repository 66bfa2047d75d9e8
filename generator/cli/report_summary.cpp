// Computes a report's figures from a search's trials.
#include "cli/report.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

namespace kiln::cli::report {
namespace {

using detail::tuning::JournalSearch;
using detail::tuning::JournalTrial;

Effect effect_of(const detail::tuning::ErasedParam& axis, const JournalSearch& search, const Trial* winner) {
  std::map<int, Level> levels;
  for (const JournalTrial& entry : search.trials) {
    const Trial& trial = entry.trial;
    const int value = trial.configuration[axis.name];
    Level& level = levels[value];
    const auto position =
        static_cast<std::size_t>(std::ranges::find(axis.values, value) - axis.values.begin());
    level.label = position < axis.labels.size() ? axis.labels[position] : std::to_string(value);
    level.won = level.won || &trial == winner;
    if (trial.ok()) {
      level.seconds.push_back(trial.seconds);
    } else {
      ++level.failed;
    }
  }

  Effect effect{axis.name, {}, 1};
  std::vector<double> bests;
  for (auto& [value, level] : levels) {
    std::ranges::sort(level.seconds);
    if (!level.seconds.empty() && level.seconds.front() > 0) bests.push_back(level.seconds.front());
    effect.levels.push_back(std::move(level));
  }
  if (!bests.empty()) effect.ratio = std::ranges::max(bests) / std::ranges::min(bests);
  return effect;
}

std::vector<Failure> failures_in(const JournalSearch& search) {
  std::map<std::pair<TrialStatus, std::string>, std::vector<const Trial*>> alike;
  for (const JournalTrial& entry : search.trials) {
    if (!entry.trial.ok()) alike[{entry.trial.status, entry.trial.cause}].push_back(&entry.trial);
  }
  std::vector<Failure> failures;
  failures.reserve(alike.size());
  for (auto& [how, trials] : alike) failures.push_back({how.first, how.second, std::move(trials)});
  std::ranges::sort(failures, std::greater(), [](const Failure& f) { return f.trials.size(); });
  return failures;
}

}  // namespace

Summary::Summary(const JournalSearch& journalled) : search(&journalled), failures(failures_in(journalled)) {
  const bool has_final = journalled.result && !journalled.result->finalists.empty();
  for (const JournalTrial& entry : journalled.trials) {
    const Trial& trial = entry.trial;
    elapsed = std::max(elapsed, trial.elapsed);
    if (trial.ok() && trial.configuration == journalled.header.default_configuration) baseline = &trial;
    if (!trial.ok()) {
      ++failed;
    } else if (has_final ? trial.configuration == journalled.result->finalists.front().configuration
                         : !winner || trial.seconds < winner->seconds) {
      winner = &trial;
      winner_seconds = has_final ? journalled.result->finalists.front().median : trial.seconds;
      source = has_final ? journalled.result->source : entry.source;
    }
  }
  for (const auto& axis : journalled.header.parameters)
    effects.push_back(effect_of(axis, journalled, winner));
  std::ranges::sort(effects, std::greater(), &Effect::ratio);
}

}  // namespace kiln::cli::report
