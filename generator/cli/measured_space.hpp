// A search space whose times are all known, on which a strategy can be replayed.
#pragma once

#include <kiln/tune/domain.hpp>

#include <string>
#include <vector>

#include "cli/csv.hpp"
#include "tune/search/point_table.hpp"

namespace kiln::cli {

/// A search space in which every valid configuration has been timed.
struct MeasuredSpace {
  SearchDomain domain;
  detail::search::PointTable rows;
  std::vector<double> times;  ///< For each row; infinite if it failed.
};

/// The header and the data of a measured space in either format.
std::vector<CsvRow> table_of(std::string_view text);

/// Reads a CSV file with a column for each parameter and one named `time_ms`, or a T4 file.
/// Throws an `Error` that names the place and the cause if it cannot be read with certainty.
MeasuredSpace read_measured_space(const std::string& path);

}  // namespace kiln::cli
