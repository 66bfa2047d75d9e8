// The interface through which several processes share one search.
#pragma once

#include <string>
#include <vector>

namespace kiln {

/// Processes that share one search. Each calls `tune` with the same space, options and data, and each gets
/// the same winner. `MpiTeam` in <kiln/tune/mpi.hpp> is one.
class TuneTeam {
 public:
  TuneTeam() = default;
  TuneTeam(const TuneTeam&) = delete;
  TuneTeam& operator=(const TuneTeam&) = delete;
  virtual ~TuneTeam() = default;

  /// This process's place, from 0.
  [[nodiscard]] virtual int rank() const = 0;
  /// Waits until every process has called this, and returns all their messages in the order of the ranks.
  virtual std::vector<std::string> all_gather(const std::string& message) = 0;
};

}  // namespace kiln
