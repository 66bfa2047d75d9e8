// The table of the library's tunable algorithms, which `tune_algorithm` and `kiln tune` read.
#pragma once

#include <span>

#include "algo/tuning.hpp"

namespace kiln::detail::algo {

// NOLINTBEGIN(readability-redundant-member-init): rows name only some fields.
struct RegisteredAlgorithm {
  std::string name;
  std::string record;  ///< The name of its records, to which a type adds itself, as in "kiln.fft_float".
  TuneResult (*tune)(const TuningRequest& request);
  /// The types that have records of their own. With none, the algorithm's shape is a number of elements.
  std::vector<std::string> types{};
  ProblemShape usual_on_gpu{};
  ProblemShape usual_elsewhere{};

  [[nodiscard]] bool has_own_shape() const { return !types.empty(); }
  [[nodiscard]] std::string record_for(const std::string& type) const {
    return has_own_shape() ? record + "_" + type : record;
  }
};
// NOLINTEND(readability-redundant-member-init)

std::span<const RegisteredAlgorithm> registered_algorithms();

/// Throws a `UsageError` that lists the names if there is no such algorithm.
const RegisteredAlgorithm& registered_algorithm(std::string_view name);

/// As in "sort, gemm or fft".
std::string registered_names();

}  // namespace kiln::detail::algo
