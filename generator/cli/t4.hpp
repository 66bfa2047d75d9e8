// T4, the JSON in which auto-tuners exchange their results.
#pragma once

#include <kiln/tune/result.hpp>

#include "cli/csv.hpp"
#include "cli/json.hpp"

namespace kiln::cli {

struct TimeUnit {
  std::string_view name = "milliseconds";
  std::string_view symbol = "ms";
  double per_second = 1e3;

  /// The unit with this name or symbol, in any letter case. Throws an `Error` if there is none.
  static TimeUnit named(std::string_view text);
};

Json t4_result(Json configuration, TrialStatus status, double seconds, const TimeUnit& unit = {});
Json t4_file(Json results, const TimeUnit& unit = {});

/// The same as a table with a header, which ends with `time_ms`. A row's `line` counts the results from 1.
/// Throws an `Error` that names the place if the text is not T4.
std::vector<CsvRow> rows_of_t4(std::string_view text);

}  // namespace kiln::cli
