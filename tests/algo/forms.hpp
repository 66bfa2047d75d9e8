// Gives a queue policies that its device would not get by itself.
#pragma once

#include <vector>

#include "algo/capture.hpp"
#include "tune/records/record_store.hpp"

namespace kiln::test {

/// Makes `configuration` the queue's only record under `name`, and hides the library's records.
inline void pin(const Queue& queue, const char* name, const Configuration& configuration,
                const ProblemShape& shape = {1}) {
  detail::algo::AlgorithmState& state = detail::algo::algorithm_state(queue);
  const Records records = state.records().own.value_or(Records({.folder = ""}));
  detail::records::TuningRecord record = detail::records::blank_record(queue, name, shape);
  record.configuration = configuration;
  detail::records::RecordsAccess::store_of(records).add(record);
  state.set_records({records, false});
}

/// The OpenCL C of the kernels that `work` would launch.
inline std::string source_of(const Queue& queue, FunctionRef<void()> work) {
  return detail::algo::Capture(queue).launches_of(work).source();
}

/// A queue with the device's own forms, and one with the forms in which work-items cooperate.
inline std::vector<Queue> queues_of_each_form() {
  const Queue own;
  const Queue cooperating = own.sibling();
  const Configuration small_groups({{"group", 16}, {"bytes", 32}, {"loads", 4}, {"groups_per_unit", 3}});
  for (const char* name : {"kiln.reduce", "kiln.reduce_rows", "kiln.reduce_columns", "kiln.histogram"})
    pin(cooperating, name, small_groups);
  for (const char* name : {"kiln.scan", "kiln.copy_if"})
    pin(cooperating, name, Configuration({{"group", 16}, {"bytes", 16}, {"groups_per_unit", 3}}));
  return {own, cooperating};
}

}  // namespace kiln::test
