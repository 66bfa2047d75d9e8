// Runs a reference and one candidate in a worker, and compares them.
#include "tune/check/verifier.hpp"

namespace kiln::detail::tuning {

Verifier::Verifier(const Queue& queue, const TuneOptions& options, const char* packaged_worker)
    : options_{.tolerance = options.tolerance,
               .poison = options.poison,
               .isolation = options.isolation,
               .workers = 1,
               .build_seconds = options.build_seconds,
               .run_seconds = options.run_seconds},
      pool_(queue, options_, packaged_worker, memory_) {
  check_options(queue, options_);
  pool_.start_workers(1, 0);
}

Verifier::Verdict Verifier::compare(const Launches& reference, const Launches& candidate) {
  const std::size_t losses = pool_.losses();
  Verdict verdict;
  try {
    verdict = judge(reference, candidate);
  } catch (const Inconclusive& why) {
    verdict.reference = failed(TrialStatus::wrong_result, why.what());
  }
  verdict.cost_a_worker = pool_.losses() != losses;
  pool_.rest();
  return verdict;
}

Verifier::Verdict Verifier::judge(const Launches& reference, const Launches& candidate) {
  Snapshots snapshots(memory_);
  ResultChecker checker(memory_, snapshots, pool_, options_);
  ResultChecker::TestSuite found;
  Verdict verdict{checker.run_reference(reference, found), {}};
  if (!verdict.reference.ok()) return verdict;
  checker.adopt(std::move(found));

  const std::size_t losses = pool_.losses();
  verdict.candidate = checker.check(candidate, 1);
  if (verdict.candidate.status == TrialStatus::wrong_result && pool_.losses() == losses) {
    ResultChecker alternative(memory_, snapshots, pool_, options_);
    verdict.writes_more =
        alternative.try_to_learn(candidate) && alternative.elements_changed() > checker.elements_changed();
  }
  return verdict;
}

}  // namespace kiln::detail::tuning
