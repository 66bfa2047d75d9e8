#pragma once

#include <kiln/tune/tune.hpp>

#include "tune/check/checker.hpp"
#include "tune/session/peers.hpp"

#include <optional>
#include <string>
#include <vector>

namespace kiln::detail::tuning {

/// A configuration with its candidate, or with the reason why it has none worth building.
struct Specimen {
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

/// All that it takes to measure candidates in this process: the shared memory, the workers and the right
/// results.
class Laboratory {
 public:
  Laboratory(const Queue& queue, const Problem& problem, const TuneOptions& options, Peers& peers);

  /// Records a configuration, and prunes it if it exceeds the device.
  [[nodiscard]] Specimen make(const SearchPoint& point) const;
  /// Starts the workers and runs the caller's reference. Returns the number of workers of the whole team.
  std::size_t open(const Specimen& first, std::size_t jobs);
  /// Learns the right results from `launches`, unless they are known. All ranks call it together.
  Outcome learn_from(const Launches& launches);

  /// The runs that check a specimen, of which the first is the one to time.
  std::vector<Run> runs_for(Specimen& specimen);
  /// The same for two specimens only if they do the same to the same data. Call it after `runs_for`.
  [[nodiscard]] static std::string work_of(const Specimen& specimen, const std::vector<Run>& runs);

  [[nodiscard]] Pool& pool() noexcept { return pool_; }
  [[nodiscard]] const Checker& checker() const noexcept { return checker_; }
  /// One that can learn other results, for the same data.
  [[nodiscard]] Checker new_checker() { return {arena_, snapshots_, pool_, options_}; }

 private:
  Queue queue_;
  const Problem& problem_;
  const TuneOptions& options_;
  Peers& peers_;
  Arena arena_;
  Snapshots snapshots_{arena_};
  Pool pool_;
  Checker checker_{arena_, snapshots_, pool_, options_};
  std::vector<SharedSnapshot> teachers_arrays_;  ///< Which most other candidates use too.
};

}  // namespace kiln::detail::tuning
