#include "tune/session/evaluator.hpp"

#include "runtime/text.hpp"
#include "tune/search/space.hpp"

#include <map>

namespace kiln::detail::tuning {
namespace {

std::size_t bytes_used_by(const Launches& launches) {
  std::map<NativeBuffer, std::size_t> sizes;
  for (const Launches* shape : launches.shapes()) {
    for (const ArrayArgument& array : shape->arrays())
      sizes[array.region.native()] = buffer_bytes(array.region);
  }
  std::size_t total = 0;
  for (const auto& [buffer, bytes] : sizes) total += bytes;
  return total;
}

}  // namespace

Laboratory::Laboratory(const Queue& queue, const Problem& problem, const TuneOptions& options, Peers& peers)
    : queue_(queue),
      problem_(problem),
      options_(options),
      peers_(peers),
      pool_(queue, options, problem.worker, arena_.descriptor()) {}

Specimen Laboratory::make(const SearchPoint& point) const {
  const std::vector<int> values = values_at(problem_.space, point);
  Specimen specimen;
  specimen.point = point;
  specimen.configuration = problem_.space.configuration_of(values.data());
  try {
    specimen.candidate = problem_.make(problem_, values.data());
    specimen.fingerprint = fingerprint(specimen.launches());
    check_limits(queue_, specimen.launches());
  } catch (const Error& error) {
    specimen.refusal = failed(status_of(error, TrialStatus::build_failed), error.what());
  }
  return specimen;
}

std::size_t Laboratory::open(const Specimen& first, std::size_t jobs) {
  pool_.staff(jobs, first.candidate ? bytes_used_by(first.launches()) : 0);
  if (options_.reference) {
    check_limits(queue_, launches_of(*options_.reference));
    if (const Outcome outcome = learn_from(launches_of(*options_.reference)); !outcome.ok()) {
      throw UsageError(join("tune: the reference gives no result to compare with: ",
                            to_string(outcome.status), ": ", outcome.cause));
    }
  }
  std::size_t workers = 0;
  for (const std::size_t count : peers_.gather(pool_.size())) workers += count;
  return workers;
}

Outcome Laboratory::learn_from(const Launches& launches) {
  if (checker_.knows(launches)) return {};
  std::vector<SharedSnapshot> arrays;
  for (const Launches* shape : launches.shapes()) {
    for (SharedSnapshot& array : snapshots_.pack(*shape).snapshots) arrays.push_back(std::move(array));
  }
  Checker::Standards found;
  for (Outcome& outcome : peers_.gather(checker_.study(launches, found))) {
    if (!outcome.ok()) return std::move(outcome);
  }
  checker_.adopt(std::move(found));
  teachers_arrays_ = std::move(arrays);
  return {};
}

std::vector<Run> Laboratory::runs_for(Specimen& specimen) {
  return checker_.runs_for(specimen.launches(), specimen.snapshots);
}

std::string Laboratory::work_of(const Specimen& specimen, const std::vector<Run>& runs) {
  // Inputs count by their contents, since a table may be made anew for each candidate.
  std::string work = specimen.fingerprint;
  for (const SharedSnapshot& snapshot : specimen.snapshots) work += join(" ", snapshot->hash);
  for (const Run& run : runs) {
    for (const Watch& watch : run.watches) work += join(" @", watch.part.store);
  }
  return work;
}

}  // namespace kiln::detail::tuning
