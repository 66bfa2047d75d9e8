// The trials of a search, each passed on to the budget, the journal and the progress report.
#pragma once

#include "tune/session/budget.hpp"
#include "tune/session/evaluator.hpp"
#include "tune/session/journal.hpp"
#include "tune/session/progress.hpp"

#include <map>
#include <optional>
#include <vector>

namespace kiln::detail::tuning {

class TrialLog {
 public:
  struct Entry {
    SearchPoint point;
    Trial trial;
    double time_limit = 0;
  };

  TrialLog(const TuneOptions& options, Budget& budget, Communicator& communicator);

  /// Opens the journal of the search whose default is `first`, and returns the trials to resume from.
  std::vector<JournalTrial> open(const Queue& queue, const ErasedSpace& space, const Proposal& first);

  /// The place of the next trial in the final order.
  std::size_t reserve() { return next_++; }
  void enter(std::size_t place, const Proposal& proposal, Trial trial, double time_limit);
  /// A trial that had passed has failed in the final, and so have its duplicates.
  void revoke(std::size_t place, const Proposal& proposal, const Outcome& outcome);
  void note_duplicate(std::size_t place, std::size_t original) { originals_[place] = original; }

  void begin_final(std::size_t finalists) { progress_.begin_final(finalists); }
  void conclude(const JournalResult& result);

  [[nodiscard]] const std::map<std::size_t, Entry>& entries() const noexcept { return entries_; }
  [[nodiscard]] std::vector<Trial> trials() const;

 private:
  const TuneOptions& options_;
  Budget& budget_;
  Communicator& communicator_;
  Progress progress_;
  JournalFile journal_;
  std::map<std::size_t, Entry> entries_;
  std::map<std::size_t, std::size_t> originals_;
  std::size_t next_ = 0;
  std::optional<double> best_;
};

/// The trial of a candidate that went to a worker, or was refused before that.
Trial trial_of(const Proposal& proposal, const Outcome& outcome);

}  // namespace kiln::detail::tuning
