// Splits CSV text into rows and fields.
#include "cli/csv.hpp"

#include <algorithm>

#include "io/text.hpp"

namespace kiln::cli {
namespace {

bool take(std::string_view& text, char wanted) {
  const bool found = text.starts_with(wanted);
  if (found) text.remove_prefix(1);
  return found;
}

bool take_line_end(std::string_view& text, std::size_t& line) {
  const bool carriage_return = take(text, '\r');
  if (!take(text, '\n') && !carriage_return) return false;
  ++line;
  return true;
}

/// Leaves `quoted` true if the text ends inside quotes.
std::string take_cell(std::string_view& text, char separator, std::size_t& line, bool& quoted) {
  while (take(text, ' ')) continue;
  std::string cell;
  for (quoted = take(text, '"'); !text.empty();) {
    const char next = text.front();
    if (!quoted && (next == separator || next == '\r' || next == '\n')) break;
    if (quoted && take(text, '"')) {
      quoted = take(text, '"');
      if (quoted) cell += '"';
    } else if (quoted && take_line_end(text, line)) {
      cell += ' ';
    } else {
      cell += next;
      text.remove_prefix(1);
    }
  }
  cell.erase(cell.find_last_not_of(" \t") + 1);
  return cell.erase(0, cell.find_first_not_of(" \t"));
}

}  // namespace

std::vector<CsvRow> split_csv(std::string_view text, char separator) {
  std::vector<CsvRow> rows;
  text = detail::without_byte_order_mark(text);
  for (std::size_t line = 1; !text.empty(); take_line_end(text, line)) {
    CsvRow row{line, {}};
    do row.cells.push_back(take_cell(text, separator, line, row.unclosed));
    while (take(text, separator));
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace kiln::cli
