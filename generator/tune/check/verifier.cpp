#include "tune/check/verifier.hpp"

#include "tune/session/options.hpp"

namespace kiln::detail::tuning {

Verifier::Verifier(const Queue& queue, const TuneOptions& options, const char* packaged_worker)
    : options_{.tolerance = options.tolerance,
               .poison = options.poison,
               .isolation = options.isolation,
               .workers = 1,
               .build_seconds = options.build_seconds,
               .run_seconds = options.run_seconds},
      pool_(queue, options_, packaged_worker, arena_.descriptor()) {
  check_options(queue, options_);
  pool_.staff(1, 0);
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
  Snapshots snapshots(arena_);
  Checker checker(arena_, snapshots, pool_, options_);
  Checker::Standards found;
  Verdict verdict{checker.study(reference, found), {}};
  if (!verdict.reference.ok()) return verdict;
  checker.adopt(std::move(found));

  const std::size_t losses = pool_.losses();
  verdict.candidate = checker.check(candidate, 1);
  if (verdict.candidate.status == TrialStatus::wrong_result && pool_.losses() == losses) {
    Checker rival(arena_, snapshots, pool_, options_);
    verdict.writes_more =
        rival.try_to_learn(candidate) && rival.elements_changed() > checker.elements_changed();
  }
  return verdict;
}

}  // namespace kiln::detail::tuning
