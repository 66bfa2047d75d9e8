#pragma once

#include "tune/session/trial_log.hpp"

#include <vector>

namespace kiln::detail::tuning {

struct FinalEntry {
  std::size_t place = 0;  ///< In the ledger.
  Proposal proposal;
  Finalist result;
};

/// Checks the fastest trials again and times them in turns, so that a drift of the clock or the load falls on
/// all alike. Returns them with the least median first; none if no trial passes.
std::vector<FinalEntry> run_final_round(Evaluator& evaluator, TrialLog& log, Communicator& communicator,
                                        const TuneOptions& options);

}  // namespace kiln::detail::tuning
