// The parts of a search's report: its figures, its charts and its page.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/html.hpp"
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

// Each chart is one SVG element, and needs a trial that passed.

/// Each trial's time in order, and the best so far.
Html progress_chart(const Summary& summary);

/// The times at each value of one parameter, on a scale that all parameters share.
Html effect_chart(const Summary& summary, const Effect& effect);

/// A finalist's fastest, median and slowest run, on a scale that all finalists share.
Html range_chart(const std::vector<Finalist>& finalists, const Finalist& finalist);

/// A whole HTML document, which has no script and loads nothing.
std::string page(const Summary& summary);

}  // namespace kiln::cli::report
