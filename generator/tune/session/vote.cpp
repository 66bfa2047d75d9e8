// Finds out whether the reference is the one that is wrong.
#include "tune/session/final_round.hpp"

#include "io/text.hpp"

#include <algorithm>
#include <deque>

namespace kiln::detail::tuning {
namespace {

/// Comparing each with each takes quadratic time, so this many stand for all the rejected.
constexpr std::size_t most_compared = 12;

struct RejectedTrial {
  const Trial* trial = nullptr;
  Proposal proposal;
};

std::deque<RejectedTrial> sample_of(const Evaluator& evaluator,
                                    const std::vector<const TrialLog::Entry*>& rejected) {
  const std::size_t count = std::min(rejected.size(), most_compared);
  std::deque<RejectedTrial> sample;
  for (std::size_t i = 0; i < count; ++i) {
    const TrialLog::Entry& entry = *rejected[i * rejected.size() / count];
    Proposal proposal = evaluator.make(entry.point);
    if (proposal.refusal.ok()) sample.push_back({&entry.trial, std::move(proposal)});
  }
  return sample;
}

std::string outvoted_message(const Trial& reference, const std::vector<const Trial*>& group) {
  std::string text =
      join("tune: the reference, ", reference.configuration.to_string(), ", may be wrong: it disagrees with ",
           group.size(), " configurations that agree with each other");
  for (const Trial* trial : group) text += join("\n  ", trial->configuration.to_string(), ": ", trial->cause);
  return text +
         "\n  Repair the wrong ones or rule them out with where, or give the right result in "
         "TuneOptions::reference or expected";
}

std::string undecided_message(const Trial& reference, const Trial& other) {
  return join("tune: ", reference.configuration.to_string(), " and ", other.configuration.to_string(),
              " both give the expected values, but one of them is wrong on other inputs: ", other.cause,
              "; give expected values for varied inputs");
}

}  // namespace

std::string outvote_reference(Evaluator& evaluator, const TrialLog& log, const TuneOptions& options) {
  std::vector<const TrialLog::Entry*> passed, rejected;
  for (const auto& [place, entry] : log.entries()) {
    if (entry.trial.duplicate) continue;  // The same launches are no second opinion.
    if (entry.trial.ok()) passed.push_back(&entry);
    if (entry.trial.status == TrialStatus::wrong_result) rejected.push_back(&entry);
  }
  // Expected values settle the caller's data, but on varied inputs the first to pass is only a guess.
  const bool has_expected = !options.expected.empty();
  const bool may_lose = has_expected ? evaluator.checker().varies_inputs()
                                     : rejected.size() >= std::max<std::size_t>(passed.size(), 2);
  if (options.reference || passed.empty() || rejected.empty() || !may_lose) return {};

  std::deque<RejectedTrial> others = sample_of(evaluator, rejected);
  const std::size_t sampled = others.size();
  const std::size_t reference_changes = evaluator.checker().elements_changed();
  while (others.size() >= (has_expected ? 1 : 2)) {
    const RejectedTrial leader = std::move(others.front());
    others.pop_front();
    ResultChecker alternative = evaluator.new_checker();
    if (!alternative.try_to_learn(leader.proposal.launches())) continue;
    const std::size_t changes = alternative.elements_changed();
    if (has_expected) {
      if (changes >= reference_changes) return undecided_message(passed.front()->trial, *leader.trial);
      continue;
    }
    std::vector<const Trial*> group{leader.trial};
    std::erase_if(others, [&](const RejectedTrial& other) {
      const bool agrees = alternative.check(other.proposal.launches()).ok();
      if (agrees) group.push_back(other.trial);
      return agrees;
    });
    // The side that writes elements which the other leaves out has one more vote.
    const std::size_t against =
        group.size() * rejected.size() / sampled + (changes > reference_changes ? 1 : 0);
    const std::size_t in_favour = passed.size() + (changes < reference_changes ? 1 : 0);
    if (group.size() >= 2 && against > in_favour) return outvoted_message(passed.front()->trial, group);
  }
  return {};
}

}  // namespace kiln::detail::tuning
