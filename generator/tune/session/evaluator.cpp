// Makes the candidate for a point, and prepares the runs that check it.
#include "tune/session/evaluator.hpp"

#include "io/text.hpp"

#include <set>

namespace kiln::detail::tuning {
namespace {

std::size_t bytes_used_by(const Launches& launches) {
  std::set<NativeBuffer> seen;
  std::size_t total = 0;
  for (const Launches* shape : launches.shapes()) {
    for (const ArrayArgument& array : shape->arrays())
      if (seen.insert(array.region.native()).second) total += buffer_bytes(array.region);
  }
  return total;
}

}  // namespace

Evaluator::Evaluator(const Queue& queue, const SearchProblem& problem, const TuneOptions& options,
                     Communicator& communicator)
    : queue_(queue),
      problem_(problem),
      options_(options),
      communicator_(communicator),
      pool_(queue, options, problem.worker, memory_) {}

Proposal Evaluator::make(const SearchPoint& point) const {
  const std::vector<int> values = problem_.space.values_at(point);
  Proposal proposal;
  proposal.point = point;
  proposal.configuration = problem_.space.configuration_of(values.data());
  try {
    proposal.candidate = problem_.make(problem_.space, values.data());
    proposal.fingerprint = fingerprint(proposal.launches());
    check_limits(queue_, proposal.launches());
  } catch (const Error& error) {
    proposal.refusal = failed(status_of(error, TrialStatus::build_failed), error.what());
  }
  return proposal;
}

std::size_t Evaluator::open(const Proposal& first, std::size_t jobs) {
  pool_.start_workers(jobs, first.candidate ? bytes_used_by(first.launches()) : 0);
  if (options_.reference) {
    check_limits(queue_, launches_of(*options_.reference));
    if (const Outcome outcome = learn_from(launches_of(*options_.reference)); !outcome.ok()) {
      throw UsageError(join("tune: the reference gives no result to compare with: ",
                            to_string(outcome.status), ": ", outcome.cause));
    }
  }
  std::size_t workers = 0;
  for (const std::size_t count : communicator_.gather(pool_.size())) workers += count;
  return workers;
}

Outcome Evaluator::learn_from(const Launches& launches) {
  if (checker_.knows(launches)) return {};
  std::vector<SharedSnapshot> arrays;
  for (const Launches* shape : launches.shapes()) {
    for (SharedSnapshot& array : snapshots_.pack(*shape).snapshots) arrays.push_back(std::move(array));
  }
  ResultChecker::TestSuite found;
  for (Outcome& outcome : communicator_.gather(checker_.run_reference(launches, found))) {
    if (!outcome.ok()) return std::move(outcome);
  }
  checker_.adopt(std::move(found));
  reference_arrays_ = std::move(arrays);
  return {};
}

std::vector<TestRun> Evaluator::runs_for(Proposal& proposal) {
  return checker_.runs_for(proposal.launches(), proposal.snapshots);
}

std::string Evaluator::work_of(const Proposal& proposal, const std::vector<TestRun>& runs) {
  // Inputs count by their contents, since a table may be made anew for each candidate.
  std::string work = proposal.fingerprint;
  for (const SharedSnapshot& snapshot : proposal.snapshots) work += join(" ", snapshot->hash);
  for (const TestRun& run : runs) {
    for (const OutputCheck& check : run.checks) work += join(" @", check.part.buffer);
  }
  return work;
}

}  // namespace kiln::detail::tuning
