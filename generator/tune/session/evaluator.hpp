// What one process needs to measure candidates: shared memory, workers and the right results.
#pragma once

#include <kiln/tune/tune.hpp>

#include "tune/check/result_checker.hpp"
#include "tune/session/communicator.hpp"

#include <optional>
#include <string>
#include <vector>

namespace kiln::detail::tuning {

/// A configuration with its candidate, or with the reason why it has none worth building.
struct Proposal {
  SearchPoint point;
  Configuration configuration;
  std::optional<Candidate> candidate;
  std::string fingerprint;
  Outcome refusal;
  std::vector<SharedSnapshot> snapshots;  ///< Of its arrays, once it has runs.

  [[nodiscard]] const Launches& launches() const {
    return launches_of(candidate.value());  // NOLINT(bugprone-unchecked-optional-access)
  }
};

class Evaluator {
 public:
  Evaluator(const Queue& queue, const SearchProblem& problem, const TuneOptions& options,
            Communicator& communicator);

  /// Records a configuration, and prunes it if it exceeds the device.
  [[nodiscard]] Proposal make(const SearchPoint& point) const;
  /// Starts the workers and runs the caller's reference. Returns the number of workers of the whole team.
  std::size_t open(const Proposal& first, std::size_t jobs);
  /// Learns the right results from `launches`, unless they are known. All ranks call it together.
  Outcome learn_from(const Launches& launches);

  /// The runs that check a proposal, of which the first is the one to time.
  std::vector<TestRun> runs_for(Proposal& proposal);
  /// The same for two proposals only if they do the same to the same data. Call it after `runs_for`.
  [[nodiscard]] static std::string work_of(const Proposal& proposal, const std::vector<TestRun>& runs);

  [[nodiscard]] WorkerPool& pool() noexcept { return pool_; }
  [[nodiscard]] const ResultChecker& checker() const noexcept { return checker_; }
  /// A checker that can learn other results for the same data.
  [[nodiscard]] ResultChecker new_checker() { return {memory_, snapshots_, pool_, options_}; }

 private:
  Queue queue_;
  const SearchProblem& problem_;
  const TuneOptions& options_;
  Communicator& communicator_;
  SharedMemory memory_;
  Snapshots snapshots_{memory_};
  WorkerPool pool_;
  ResultChecker checker_{memory_, snapshots_, pool_, options_};
  std::vector<SharedSnapshot> reference_arrays_;  ///< Kept, since most candidates use them too.
};

}  // namespace kiln::detail::tuning
