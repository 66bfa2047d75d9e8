// Keeps a search's trials, and resumes them from its journal.
#include "tune/session/trial_log.hpp"

#include "io/text.hpp"

#include <algorithm>
#include <bit>
#include <ctime>
#include <limits>

namespace kiln::detail::tuning {
namespace {

/// All that a trial's result depends on, beside its own launches and what the arrays hold.
std::string identity_of(const Queue& queue, const ErasedSpace& space, const TuneOptions& options,
                        const Proposal& first) {
  const Device& device = queue.device();
  std::string text =
      join(device.name(), "\n", device.platform(), "\n", device.driver(), "\n", device.target().compute_units,
           "\n", queue.build_options().flags, "\n", static_cast<int>(queue.build_options().math), "\n",
           first.fingerprint, "\n", std::bit_cast<std::uint64_t>(options.tolerance.value_or(-1)), " ",
           int{options.poison});
  if (options.reference) text += fingerprint(launches_of(*options.reference));
  for (const Expected& expected : options.expected) {
    text += join("\n", std::hash<std::string>()(ExpectedValues::of(expected).bytes));
    if (const auto& own = ExpectedValues::of(expected).tolerance)
      text +=
          join(" ", number_text(own->relative), " ", number_text(own->absolute), " ", int{own->limits_sum});
  }
  for (const ErasedParam& axis : space.axes) {
    text += "\n" + axis.name;
    for (const int value : axis.values) text += join(" ", value);
  }
  return stable_hash(text);
}

}  // namespace

Trial trial_of(const Proposal& proposal, const Outcome& outcome) {
  Trial trial{proposal.configuration, outcome.status, std::numeric_limits<double>::infinity(), outcome.cause};
  if (outcome.ok()) {
    trial.seconds = std::ranges::min(outcome.times.front());
    trial.runs = static_cast<int>(outcome.times.front().size());
  }
  trial.built = proposal.refusal.ok();
  trial.device = outcome.device;
  return trial;
}

TrialLog::TrialLog(const TuneOptions& options, Budget& budget, Communicator& communicator)
    : options_(options),
      budget_(budget),
      communicator_(communicator),
      progress_(options.progress && communicator.rank() == 0, budget) {}

std::vector<JournalTrial> TrialLog::open(const Queue& queue, const ErasedSpace& space,
                                         const Proposal& first) {
  const Device& device = queue.device();
  const JournalHeader header{identity_of(queue, space, options_, first),
                             first.candidate ? first.launches().steps.front().generated.entry : "",
                             device.name(),
                             device.platform(),
                             device.driver(),
                             first.candidate ? shape_text(first.launches()) : "",
                             options_.seed,
                             std::time(nullptr),
                             space.axes,
                             first.configuration};
  const std::string plan =
      join(header.identity, " ", options_.seed, " ", options_.trials.value_or(0), " ",
           int{options_.seconds.has_value()}, " ", options_.finalists, " ", int{options_.quick});
  const std::vector<std::string> plans = communicator_.gather(plan);
  if (std::ranges::count(plans, plan) != std::ssize(plans)) {
    throw UsageError(
        "tune: the ranks of the team differ in their device, driver, kernel, array sizes, search space or "
        "options; give all the same");
  }

  if (communicator_.rank() == 0) journal_.open(options_, header.identity);
  journal_.append(journal_line(header));
  const std::string earlier = communicator_.gather(options_.resume ? journal_.earlier() : "").front();
  for (JournalSearch& search : parse_journal(earlier, journal_.path())) {
    if (search.header.identity == header.identity) return std::move(search.trials);
  }
  return {};
}

void TrialLog::enter(std::size_t place, const Proposal& proposal, Trial trial, double time_limit) {
  const bool is_best = trial.ok() && (!best_ || trial.seconds < *best_);
  if (is_best) best_ = trial.seconds;
  if (!trial.resumed) {
    trial.elapsed = budget_.elapsed();
    const std::string source = is_best && proposal.candidate ? proposal.candidate->source() : "";
    journal_.append(journal_line(JournalTrial{trial, proposal.fingerprint, source, time_limit}));
  }
  budget_.charge(trial);
  progress_.report(trial);
  entries_[place] = {proposal.point, std::move(trial), time_limit};
}

void TrialLog::revoke(std::size_t place, const Proposal& proposal, const Outcome& outcome) {
  for (auto& [other, entry] : entries_) {
    const auto original = originals_.find(other);
    if (other != place && (original == originals_.end() || original->second != place)) continue;
    entry.trial.status = outcome.status;
    entry.trial.cause = "when it was measured again: " + outcome.cause;
    entry.trial.seconds = std::numeric_limits<double>::infinity();
    journal_.append(journal_line(JournalTrial{entry.trial, proposal.fingerprint, "", outcome.time_limit}));
  }
}

void TrialLog::conclude(const JournalResult& result) {
  if (!result.finalists.empty()) {
    journal_.append(journal_line(result));
    progress_.conclude(result.finalists.front());
  }
  journal_.conclude();
}

std::vector<Trial> TrialLog::trials() const {
  std::vector<Trial> all;
  all.reserve(entries_.size());
  for (const auto& [place, entry] : entries_) all.push_back(entry.trial);
  return all;
}

}  // namespace kiln::detail::tuning
