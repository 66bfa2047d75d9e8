#pragma once

#include "tune/session/trial_log.hpp"

#include <string>

namespace kiln::detail::tuning {

/// Finds out whether the trials that differ from the reference agree with each other, and outvote it. Returns
/// the message of an error if so, and else an empty string.
std::string outvote_reference(Evaluator& evaluator, const TrialLog& log, const TuneOptions& options);

}  // namespace kiln::detail::tuning
