#include "cli/csv.hpp"

#include <algorithm>

#include "io/text.hpp"

namespace kiln::cli {
namespace {

class CsvCursor {
 public:
  CsvCursor(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  CsvRow row() {
    CsvRow row{line_, {}};
    do row.cells.push_back(cell(row.unclosed));
    while (take(separator_));
    take_line_end();
    return row;
  }

 private:
  bool take(char wanted) {
    const bool found = rest_.starts_with(wanted);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  bool take_line_end() {
    const bool carriage_return = take('\r');
    if (!take('\n') && !carriage_return) return false;
    ++line_;
    return true;
  }

  std::string cell(bool& unclosed) {
    while (take(' ')) {
    }
    std::string text;
    bool quoted = take('"');
    while (!at_end()) {
      const char next = rest_.front();
      if (!quoted && (next == separator_ || next == '\r' || next == '\n')) break;
      if (quoted && take('"')) {
        quoted = take('"');
        if (quoted) text += '"';
      } else if (quoted && take_line_end()) {
        text += ' ';
      } else {
        text += next;
        rest_.remove_prefix(1);
      }
    }
    unclosed = quoted;
    text.erase(text.find_last_not_of(" \t") + 1);
    return text.erase(0, text.find_first_not_of(" \t"));
  }

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
};

}  // namespace

std::vector<CsvRow> split_csv(std::string_view text, char separator) {
  std::vector<CsvRow> rows;
  for (CsvCursor cursor(detail::without_byte_order_mark(text), separator); !cursor.at_end();) {
    CsvRow row = cursor.row();
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace kiln::cli
