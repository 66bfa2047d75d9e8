// Reads a measured search space from CSV or T4.
#include "cli/measured_space.hpp"

#include <kiln/ir/error.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>
#include <map>
#include <sstream>

#include "cli/command.hpp"
#include "cli/csv.hpp"
#include "cli/t4.hpp"

namespace kiln::cli {
namespace {

bool is_json_object(std::string_view text) {
  text = detail::without_byte_order_mark(text);
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && text[start] == '{';
}

bool names_time(const std::string& cell) { return detail::in_lower_case(cell) == "time_ms"; }

// The header, then the data. The separator is whichever sets `time_ms` apart, and titles above it are
// dropped.
std::vector<CsvRow> rows_from_header(std::string_view text) {
  if (text.starts_with("\x1f\x8b")) throw Error("it is compressed; unpack it with gunzip");
  if (text.find('\0') != std::string_view::npos)
    throw Error("it is UTF-16, a workbook or another binary file; save it as CSV in UTF-8");
  for (const char separator : {',', ';', '\t', '|'}) {
    std::vector<CsvRow> rows = split_csv(text, separator);
    const auto header = std::ranges::find_if(rows, [](const CsvRow& row) {
      return row.cells.size() > 1 && std::ranges::any_of(row.cells, names_time);
    });
    if (header == rows.end()) continue;
    rows.erase(rows.begin(), header);
    if (rows.back().unclosed)
      throw Error(join("line ", rows.back().line, ": a quotation mark is never closed"));
    if (rows.size() == 1) throw Error("it has a header, but no rows of data");
    return rows;
  }
  throw Error("it has no header that names the parameters and a column time_ms");
}

std::optional<double> parse_plain_number(std::string_view text) {
  // Apple's standard library has no from_chars for floating numbers.
  std::istringstream stream{std::string(text)};
  double number = 0;
  const bool whole_text = stream >> std::noskipws >> number && stream.eof();
  return whole_text && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<double> parse_comma_number(std::string text) {
  if (text.find('.') != std::string::npos) return std::nullopt;
  std::ranges::replace(text, ',', '.');
  return parse_plain_number(text);
}

// "0,125" and "2,5" prove it; "1,024" could also be a thousand and twenty-four.
bool proves_decimal_comma(const std::string& cell) {
  const std::size_t comma = cell.find(',');
  return comma != std::string::npos && parse_comma_number(cell) &&
         (cell.size() - comma != 4 || comma > 4 || cell.starts_with('0'));
}

// Without what a spreadsheet's autocorrection changes: letter case, spaces, and a final full stop.
std::string bare_spelling(std::string_view word) {
  if (word.ends_with('.')) word.remove_suffix(1);
  std::string bare;
  for (; !word.empty(); word.remove_prefix(1)) {
    const auto letter = static_cast<unsigned char>(word.front());
    if (word.starts_with("\u00a0"))
      word.remove_prefix(1);
    else if (std::isspace(letter) == 0)
      bare += static_cast<char>(std::tolower(letter));
  }
  return bare;
}

class SpaceReader {
 public:
  // `row_word` is what the file has for each row.
  SpaceReader(std::vector<CsvRow> rows, const char* row_word)
      : header_(rows.front()), rows_(std::move(rows)), row_word_(row_word) {
    rows_.erase(rows_.begin());
    for (const CsvRow& row : rows_) {
      check_shape(row);
      decimal_comma_ = decimal_comma_ || std::ranges::any_of(row.cells, proves_decimal_comma);
    }
  }

  MeasuredSpace read() {
    std::vector<MeasuredSpace::Column> columns;
    std::vector<SearchAxis> axes;
    std::vector<SearchPoint> points(rows_.size());
    std::vector<double> times;
    for (std::size_t column = 0; column < header_.cells.size(); ++column) {
      const std::string& name = header_.cells[column];
      if (name.empty()) continue;
      if (std::ranges::count(header_.cells, name) > 1 || (names_time(name) && !times.empty()))
        refuse_line(header_, "two columns are named " + name + "; rename or remove one");
      if (names_time(name))
        times = read_times(column);
      else
        axes.push_back(
            read_axis(column, points, columns.emplace_back(MeasuredSpace::Column{name, {}}).labels));
    }
    if (axes.empty()) refuse_line(header_, "the header names no parameter beside time_ms");

    detail::search::PointTable table(axes.size());
    for (std::size_t n = 0; n < points.size(); ++n) {
      if (const auto twin = table.find(points[n]))
        refuse_line(rows_[n],
                    "it repeats the configuration of " + place_of(rows_[*twin]) + "; keep one row for each");
      table.add(points[n]);
    }
    return {std::move(columns), SearchDomain(std::move(axes), points), std::move(table), std::move(times)};
  }

 private:
  [[nodiscard]] std::string place_of(const CsvRow& row) const { return join(row_word_, " ", row.line); }

  [[noreturn]] void refuse_line(const CsvRow& row, const std::string& cause) const {
    throw Error(place_of(row) + ": " + cause);
  }

  void check_shape(const CsvRow& row) const {
    for (std::size_t column = 0; column < std::max(row.cells.size(), header_.cells.size()); ++column) {
      const bool named = column < header_.cells.size() && !header_.cells[column].empty();
      if (named && column >= row.cells.size())
        refuse_line(row, "it ends before the column " + header_.cells[column] +
                             "; give each row every column, and remove notes");
      if (!named && column < row.cells.size() && !row.cells[column].empty())
        refuse_line(
            row,
            "'" + row.cells[column] + "' is in column " + std::to_string(column + 1) +
                ", which has no name; name or remove the column, or quote a cell that holds a separator");
    }
  }

  [[noreturn]] void refuse_cell(const CsvRow& row, std::size_t column, const std::string& cause) const {
    refuse_line(row, header_.cells[column] + " is '" + row.cells[column] + "', " + cause);
  }

  [[noreturn]] void refuse_pair(std::size_t n, std::size_t earlier, std::size_t column,
                                const char* remedy) const {
    refuse_cell(rows_[n], column,
                "but " + place_of(rows_[earlier]) + " has '" + rows_[earlier].cells[column] + "'; " + remedy);
  }

  // None for text.
  [[nodiscard]] std::optional<double> number(const CsvRow& row, std::size_t column) const {
    const std::string& cell = row.cells[column];
    const std::optional<double> value = decimal_comma_ ? parse_comma_number(cell) : parse_plain_number(cell);
    if (!value && cell.find_first_not_of("0123456789.,") == std::string::npos)
      refuse_cell(row, column,
                  "in which a comma or a point is ambiguous; write all numbers with a decimal point and no "
                  "thousands separator");
    return value;
  }

  [[nodiscard]] std::vector<double> read_times(std::size_t column) const {
    std::vector<double> times(rows_.size(), std::numeric_limits<double>::infinity());
    for (std::size_t n = 0; n < rows_.size(); ++n) {
      if (rows_[n].cells[column].empty()) continue;
      times[n] = number(rows_[n], column).value_or(0);
      if (times[n] <= 0)
        refuse_cell(rows_[n], column,
                    "which is not a positive number; leave it empty if the configuration failed");
    }
    if (std::isinf(std::ranges::min(times)))
      throw Error("time_ms is empty in every row, so there is no optimum");
    return times;
  }

  // Adds each row's position on the axis to its point.
  SearchAxis read_axis(std::size_t column, std::vector<SearchPoint>& points,
                       std::vector<std::string>& labels) const {
    SearchAxis axis;
    std::map<std::string, std::size_t> first_rows;  // Of each text, by its bare spelling.
    std::map<double, std::size_t> positions;
    for (std::size_t n = 0; n < rows_.size(); ++n) {
      const std::string& cell = rows_[n].cells[column];
      if (cell.empty())
        refuse_line(rows_[n], header_.cells[column] +
                                  " is empty; give each parameter a value, and remove notes and totals");
      const std::optional<double> quantity = number(rows_[n], column);
      if (n == 0) axis.ordered = quantity.has_value();
      if (axis.ordered != quantity.has_value())
        refuse_pair(n, 0, column, "a parameter's values must be all numbers or all text");
      const std::size_t first = quantity ? n : first_rows.try_emplace(bare_spelling(cell), n).first->second;
      if (rows_[first].cells[column] != cell)
        refuse_pair(n, first, column, "spell them alike if they are one value, or else rename one");
      const double value = quantity.value_or(static_cast<double>(first));
      const auto [position, is_new] = positions.try_emplace(value, positions.size());
      if (is_new) {
        axis.values.push_back(value);
        labels.push_back(quantity ? number_text(value) : cell);
      }
      points[n].push_back(static_cast<std::uint32_t>(position->second));
    }
    return axis;
  }

  CsvRow header_;
  std::vector<CsvRow> rows_;
  const char* row_word_;
  bool decimal_comma_ = false;
};

}  // namespace

MeasuredSpace read_measured_space(std::string_view text, const std::string& path) {
  try {
    if (is_json_object(text)) return SpaceReader(rows_of_t4(text), "result").read();
    return SpaceReader(rows_from_header(text), "line").read();
  } catch (const Error& error) {
    throw Error(path + ": " + error.what());
  }
}

}  // namespace kiln::cli
