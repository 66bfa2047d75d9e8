#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "tune/session/journal.hpp"

namespace kiln::cli::report {

/// The trials in which a parameter had one value.
struct Level {
  std::string label;
  std::vector<double> seconds;  ///< Of those that passed, the fastest first.
  std::size_t failed = 0;
  bool won = false;
};

struct Effect {
  std::string parameter;
  std::vector<Level> levels;  ///< Those that were tried.
  double ratio = 1;           ///< The slowest of the levels' best times, over the fastest.
};

/// Trials that failed alike.
struct Failure {
  TrialStatus status = TrialStatus::ok;
  std::string cause;
  std::vector<const Trial*> trials;
};

/// What a report says. It points into the search.
struct Summary {
  explicit Summary(const detail::tuning::JournalSearch& journalled);

  const detail::tuning::JournalSearch* search;
  const Trial* winner = nullptr;    ///< The best so far if the search was cut short; null if none passed.
  const Trial* baseline = nullptr;  ///< The default configuration's trial, if it passed.
  double winner_seconds = 0;
  std::string source;
  double elapsed = 0;
  std::size_t failed = 0;
  std::vector<Effect> effects;    ///< The greatest first.
  std::vector<Failure> failures;  ///< The commonest first.
};

}  // namespace kiln::cli::report
