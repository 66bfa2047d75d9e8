#include "tune/session/final_round.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace kiln::detail::tuning {
namespace {

/// A trial that took longer than this many times the best has no chance.
constexpr double final_margin = 1.5;
/// The final has fewer rounds if it would take longer.
constexpr double final_seconds = 2;

/// The times and places of the trials that deserve the final.
std::vector<std::pair<double, std::size_t>> leaders_of(const Ledger& ledger, std::size_t most) {
  std::set<std::pair<double, std::size_t>> passed;
  for (const auto& [place, entry] : ledger.entries()) {
    if (entry.trial.ok() && !entry.trial.duplicate) passed.emplace(entry.trial.seconds, place);
  }
  std::vector<std::pair<double, std::size_t>> leaders;
  for (const auto& next : passed) {
    if (leaders.size() == most || next.first > final_margin * passed.begin()->first) break;
    leaders.push_back(next);
  }
  return leaders;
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

Outcome race(Laboratory& laboratory, std::vector<Contender>& contenders, int rounds) {
  Job job{.entries = {}, .rounds = rounds};
  for (Contender& contender : contenders) {
    if (!contender.specimen.refusal.ok()) {
      contender.specimen.refusal.culprit = job.entries.size();
      return contender.specimen.refusal;
    }
    job.entries.push_back(laboratory.runs_for(contender.specimen));
  }
  return laboratory.pool().run(job);
}

}  // namespace

std::vector<Contender> hold_final(Laboratory& laboratory, Ledger& ledger, Peers& peers,
                                  const TuneOptions& options) {
  while (true) {
    std::vector<Contender> contenders;
    double round_seconds = 1e-9;
    for (const auto& [seconds, place] : leaders_of(ledger, options.finalists)) {
      contenders.push_back({place, laboratory.make(ledger.entries().at(place).point), {}});
      round_seconds += seconds;
    }
    if (contenders.empty()) return {};
    ledger.begin_final(contenders.size());

    const auto rounds =
        static_cast<int>(std::clamp(final_seconds / round_seconds, 3.0, 3.0 * options.repetitions));
    const Outcome outcome =
        peers.gather(peers.rank() == 0 ? race(laboratory, contenders, rounds) : Outcome{}).front();
    if (!outcome.ok()) {
      const Contender& culprit = contenders.at(outcome.culprit);
      ledger.overturn(culprit.place, culprit.specimen, outcome);
      continue;
    }
    std::set<std::pair<double, std::size_t>> order;
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      contenders[i].result = summary_of(contenders[i].specimen.configuration, outcome.times[i]);
      order.emplace(contenders[i].result.median, i);
    }
    std::vector<Contender> ranking;
    ranking.reserve(order.size());
    for (const auto& [median, i] : order) ranking.push_back(std::move(contenders[i]));
    return ranking;
  }
}

}  // namespace kiln::detail::tuning
