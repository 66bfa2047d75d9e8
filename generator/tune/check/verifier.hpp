// Compares launches with a reference as a search does, but with no search around it.
#pragma once

#include "tune/check/result_checker.hpp"

namespace kiln::detail::tuning {

/// One worker, with its builds, serves all comparisons.
class Verifier {
 public:
  struct Verdict {
    Outcome reference;
    Outcome candidate;         ///< With one time, if it passed. It means nothing unless the reference ran.
    bool writes_more = false;  ///< Whether it differs, but changes more elements than the reference.
    bool cost_a_worker = false;
  };

  /// Starts the worker. `packaged_worker` is the caller's `worker_clue`.
  Verifier(const Queue& queue, const TuneOptions& options, const char* packaged_worker);

  /// Copies the arrays, and so waits for their queues. After an exception the worker may be in the middle of
  /// a job, and the verifier is of no more use.
  Verdict compare(const Launches& reference, const Launches& candidate);

 private:
  Verdict judge(const Launches& reference, const Launches& candidate);

  TuneOptions options_;
  SharedMemory memory_;
  WorkerPool pool_;
};

}  // namespace kiln::detail::tuning
