// Times the fastest trials again, in turns, to choose the winner.
#include "tune/session/final_round.hpp"

#include <algorithm>
#include <cmath>

namespace kiln::detail::tuning {
namespace {

/// A trial that took longer than this many times the best has no chance.
constexpr double final_margin = 1.5;
/// The final has fewer rounds if it would take longer.
constexpr double final_seconds = 2;

/// The times and places of the trials that deserve the final.
std::vector<std::pair<double, std::size_t>> leaders_of(const TrialLog& log, std::size_t most) {
  std::vector<std::pair<double, std::size_t>> passed;
  for (const auto& [place, entry] : log.entries()) {
    if (entry.trial.ok() && !entry.trial.duplicate) passed.emplace_back(entry.trial.seconds, place);
  }
  std::ranges::sort(passed);
  while (passed.size() > most || (passed.size() > 1 && passed.back().first > final_margin * passed[0].first))
    passed.pop_back();
  return passed;
}

Finalist summary_of(const Configuration& configuration, std::vector<double> times) {
  std::ranges::sort(times);
  const auto quantile = [&](double share) {
    const double at = share * static_cast<double>(times.size() - 1);
    const double below = std::floor(at);
    return std::lerp(times[static_cast<std::size_t>(below)], times[static_cast<std::size_t>(std::ceil(at))],
                     at - below);
  };
  const double median = quantile(0.5);
  const double spread = median > 0 ? (quantile(0.75) - quantile(0.25)) / median : 0;
  return {configuration, median, times.front(), times.back(), spread, static_cast<int>(times.size())};
}

Outcome time_in_turns(Evaluator& evaluator, std::vector<FinalEntry>& entries, int rounds) {
  Job job{.entries = {}, .rounds = rounds};
  for (FinalEntry& entry : entries) {
    if (!entry.proposal.refusal.ok()) {
      entry.proposal.refusal.failed_entry = job.entries.size();
      return entry.proposal.refusal;
    }
    job.entries.push_back(evaluator.runs_for(entry.proposal));
  }
  return evaluator.pool().run(job);
}

}  // namespace

std::vector<FinalEntry> run_final_round(Evaluator& evaluator, TrialLog& log, Communicator& communicator,
                                        const TuneOptions& options) {
  while (true) {
    std::vector<FinalEntry> entries;
    double round_seconds = 1e-9;
    for (const auto& [seconds, place] : leaders_of(log, options.finalists)) {
      entries.push_back({place, evaluator.make(log.entries().at(place).point), {}});
      round_seconds += seconds;
    }
    if (entries.empty()) return {};
    log.begin_final(entries.size());

    const auto rounds =
        static_cast<int>(std::clamp(final_seconds / round_seconds, 3.0, 3.0 * options.repetitions));
    const Outcome outcome =
        communicator.gather(communicator.rank() == 0 ? time_in_turns(evaluator, entries, rounds) : Outcome{})
            .front();
    if (!outcome.ok()) {
      const FinalEntry& failed_entry = entries.at(outcome.failed_entry);
      log.revoke(failed_entry.place, failed_entry.proposal, outcome);
      continue;
    }
    for (std::size_t i = 0; i < entries.size(); ++i)
      entries[i].result = summary_of(entries[i].proposal.configuration, outcome.times[i]);
    std::ranges::sort(entries, {}, [&](const FinalEntry& one) {
      return std::tuple(one.result.median, log.entries().at(one.place).trial.seconds, one.place);
    });
    return entries;
  }
}

}  // namespace kiln::detail::tuning
