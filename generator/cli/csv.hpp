// Reads CSV text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

struct CsvRow {
  std::size_t line = 0;            ///< Where it starts, from 1.
  std::vector<std::string> cells;  ///< Unquoted, and without surrounding blanks.
  bool unclosed = false;           ///< Whether the text ended inside quotes.
};

/// Splits text into rows as RFC 4180 does, with any line ending. Rows with nothing in them are left out.
std::vector<CsvRow> split_csv(std::string_view text, char separator);

}  // namespace kiln::cli
