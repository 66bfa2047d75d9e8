// How a search ends: the vote on its reference, the final round and the result.
#pragma once

#include "tune/session/trial_log.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace kiln::detail::tuning {

struct FinalEntry {
  std::size_t place = 0;  ///< In the `TrialLog`.
  Proposal proposal;
  Finalist result;
};

/// Checks the fastest trials again and times them in turns, so that a drift of the clock or the load falls on
/// all alike. Returns them with the least median first; none if no trial passes.
std::vector<FinalEntry> run_final_round(Evaluator& evaluator, TrialLog& log, Communicator& communicator,
                                        const TuneOptions& options);

/// Before that, the trials that differ from the reference may outvote it by agreeing with each other. Returns
/// the message of an error if they do, and else an empty string.
std::string outvote_reference(Evaluator& evaluator, const TrialLog& log, const TuneOptions& options);

/// What a `TuneResult` holds.
struct ResultData {
  std::vector<Trial> trials;
  std::vector<Finalist> finalists;
  std::size_t winner = 0;  ///< In `trials`.
  Candidate candidate;
  std::string source;
  std::vector<Program> programs;  ///< For the caller's queue.
};

}  // namespace kiln::detail::tuning
