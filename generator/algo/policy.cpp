// Finds policies in a queue's records, and searches for new ones.
#include <kiln/algo/policy.hpp>

#include <set>

#include "algo/capture.hpp"
#include "runtime/text.hpp"
#include "tune/records/record_store.hpp"
#include "tune/session/priors.hpp"

namespace kiln {
namespace detail::algo {
namespace {

/// The sources may share a folder, so a record may be in both.
std::vector<records::SharedRecord> policy_records(const RecordSources& sources, std::string_view name) {
  std::vector<records::SharedRecord> all;
  std::set<std::string> keys;
  const auto add = [&](const Records& source) {
    const records::RecordStore::List list = records::RecordsAccess::store_of(source).of(name);
    for (const records::SharedRecord& record : *list)
      if (record->default_source.empty() && keys.insert(key_of(*record)).second) all.push_back(record);
  };
  if (sources.own) add(*sources.own);
  if (sources.has_library) add(library_records());
  return all;
}

}  // namespace

void offer_configurations(const Queue& queue, std::string_view name, const ProblemShape& shape,
                          FunctionRef<Configuration()> fields, FunctionRef<bool(const Configuration&)> take,
                          double reach) {
  AlgorithmState& state = algorithm_state(queue);
  if (state.capture != nullptr && state.capture->offer_trial(name, shape, fields, take)) return;

  std::optional<double> closest;
  const auto search = [&](const Records& source) {
    static_cast<void>(source.find(queue, name, shape, [&](const Choice& choice) {
      const records::TuningRecord& record = records::RecordsAccess::record_of(choice);
      if (!record.default_source.empty()) return false;  // It is that of a `Tuned` kernel of the same name.
      if (records::shape_distance(record.shape, shape) > reach) return false;
      const double distance = closeness(record, queue, shape).value_or(records::Closeness()).distance;
      if (closest && *closest <= distance) return true;  // The rest are no closer either.
      if (!take(record.configuration)) return false;
      closest = distance;
      return true;
    }));
  };
  const RecordSources sources = state.records();
  if (sources.own) search(*sources.own);
  if (sources.has_library) search(library_records());
}

TuneResult search_policy(const Queue& queue, std::string_view name, const tuning::ErasedSpace& space,
                         FunctionRef<void()> work, const TuneOptions& options, const char* worker_clue) {
  Capture capture(queue);
  const auto make = [&](const tuning::ErasedSpace& of, const int* values) {
    return capture.trial(name, of.configuration_of(values), work);
  };
  // A mistake in `work` is the caller's, and must not pass for a search in which every trial has failed.
  try {
    capture.trial(name, space.default_configuration(), work);
  } catch (const LimitError&) {  // NOLINT(bugprone-empty-catch): the search reports it, and tries the others.
  }
  const RecordSources sources = algorithm_state(queue).records();
  const tuning::Precedents precedents{queue, name, capture.shape(), policy_records(sources, name)};
  const TuneResult result = tuning::search(queue, {space, make, worker_clue, true, &precedents}, options);
  sources.own.value_or(library_records()).store(queue, name, capture.shape(), result);
  return result;
}

}  // namespace detail::algo

void use_records(const Queue& queue, const Records& records) {
  detail::algo::algorithm_state(queue).set_records({records});
}

}  // namespace kiln
