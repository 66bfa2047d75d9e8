// Writes and reads T4.
#include "cli/t4.hpp"

#include <algorithm>
#include <set>

#include "cli/command.hpp"
#include "cli/problem/field.hpp"

namespace kiln::cli {
namespace {

/// T4's word for each `TrialStatus`.
constexpr std::array t4_invalidity{"correct",     "constraints", "compile", "runtime",
                                   "correctness", "runtime",     "timeout"};
static_assert(t4_invalidity.size() == static_cast<std::size_t>(TrialStatus::timed_out) + 1);

std::string cell_of(const Field& setting) {
  const python::Value value = setting.value();
  if (value.is_int()) return join(value.integer());
  return value.is_number() ? value.describe() : setting.text();
}

/// In milliseconds, or empty for a failure.
std::string time_cell_of(const Field& result, const TimeUnit& usual) {
  const Field correctness = result["correctness"];
  if (result["invalidity"].text() != "correct" || (correctness && !correctness.value().is_true())) return "";
  const auto cell = [](double time, const TimeUnit& unit) {
    return number_text(time * (1e3 / unit.per_second));
  };
  for (const Field& measurement : result["measurements"].items()) {
    if (measurement["name"].text() != "time") continue;
    const Field value = measurement["value"], unit = measurement["unit"];
    if (value.is_text()) return "";  // Kernel Tuner puts the name of a failure there.
    return cell(value.number(), unit && !unit.text().empty() ? TimeUnit::named(unit.text()) : usual);
  }
  const std::vector<Field> runs = result["times"]["runtimes"].items();
  if (runs.empty()) result.refuse("is correct, but has neither a measurement named time nor times.runtimes");
  double sum = 0;
  for (const Field& run : runs) sum += run.number();
  return cell(sum / static_cast<double>(runs.size()), usual);
}

}  // namespace

TimeUnit TimeUnit::named(std::string_view text) {
  const std::string word = detail::in_lower_case(text);
  if (word == "miliseconds") return {};  // As Kernel Tuner spells it.
  for (const TimeUnit& unit : {TimeUnit{"seconds", "s", 1}, TimeUnit{}, TimeUnit{"microseconds", "us", 1e6},
                               TimeUnit{"nanoseconds", "ns", 1e9}}) {
    if (word == unit.name || word == unit.symbol) return unit;
  }
  throw Error(join(python::in_quotes(std::string(text)),
                   " is no unit of time; give seconds, milliseconds, microseconds or nanoseconds"));
}

Json t4_result(Json configuration, TrialStatus status, double seconds, const TimeUnit& unit) {
  Json result{{"configuration", std::move(configuration)},
              {"times", Json::object()},
              {"invalidity", t4_invalidity.at(static_cast<std::size_t>(status))},
              {"correctness", status == TrialStatus::ok ? 1 : 0},
              {"measurements", Json::array()},
              {"objectives", Json::array({"time"})}};
  if (status == TrialStatus::ok) {
    const double time = seconds * unit.per_second;
    result["times"]["runtimes"].push_back(time);
    result["measurements"].push_back({{"name", "time"}, {"value", time}, {"unit", unit.symbol}});
  }
  return result;
}

Json t4_file(Json results, const TimeUnit& unit) {
  return {
      {"schema_version", "1.0.0"}, {"metadata", {{"timeunit", unit.name}}}, {"results", std::move(results)}};
}

std::vector<CsvRow> rows_of_t4(std::string_view text) {
  const Field file = Field::parse(text), unit_name = file["metadata"]["timeunit"];
  const std::vector<Field> results = file["results"].items();
  if (results.empty()) throw Error("it is JSON, but has no results as T4 does; give a T4 or a CSV file");
  const TimeUnit unit = unit_name ? TimeUnit::named(unit_name.text()) : TimeUnit{};
  const std::vector<std::string> names = results[0]["configuration"].keys();

  std::vector<CsvRow> rows{{1, names}};
  rows[0].cells.emplace_back("time_ms");
  std::set<std::vector<std::string>> known;
  for (std::size_t number = 0; const Field& result : results) {
    const Field configuration = result["configuration"];
    if (configuration.keys().size() != names.size())
      configuration.refuse("has other parameters than the first result; keep the results of one problem");
    CsvRow row{++number, {}};
    for (const std::string& name : names) row.cells.push_back(cell_of(configuration[name]));
    // A search may visit a configuration again.
    if (!known.insert(row.cells).second) continue;
    row.cells.push_back(time_cell_of(result, unit));
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace kiln::cli
