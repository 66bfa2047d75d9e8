// A search space whose times are all known, on which a strategy can be replayed.
#pragma once

#include <kiln/tune/domain.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "tune/search/point_table.hpp"

namespace kiln::cli {

/// A search space in which every valid configuration has been timed.
struct MeasuredSpace {
  struct Column {
    std::string name;
    std::vector<std::string> labels;  ///< For each value of its axis.
  };

  std::vector<Column> columns;  ///< One for each axis.
  SearchDomain domain;
  detail::search::PointTable rows;
  std::vector<double> times;  ///< For each row; infinite if it failed.
};

/// Reads the text of the file `path`: T4, or CSV with a column for each parameter and one named `time_ms`.
/// Throws an `Error` that names the place and the cause if it cannot be read with certainty.
MeasuredSpace read_measured_space(std::string_view text, const std::string& path);

}  // namespace kiln::cli
