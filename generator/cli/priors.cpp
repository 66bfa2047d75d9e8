// Turns measured spaces into priors, and passes journals and records on as they are.
#include "cli/priors.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cli/csv.hpp"
#include "tune/session/priors.hpp"

namespace kiln::cli {
namespace {

using detail::tuning::ErasedParam;

bool is_time_column(const std::string& name) { return detail::in_lower_case(name) == "time_ms"; }

/// The header and the data of a file that `read_measured_space` has accepted.
std::vector<CsvRow> table_in(std::string_view text) {
  for (const char separator : {',', ';', '\t', '|'}) {
    std::vector<CsvRow> rows = split_csv(text, separator);
    const auto header = std::ranges::find_if(rows, [](const CsvRow& row) {
      return row.cells.size() > 1 && std::ranges::any_of(row.cells, is_time_column);
    });
    if (header != rows.end()) return {std::make_move_iterator(header), std::make_move_iterator(rows.end())};
  }
  return {};
}

std::string read_again(const std::string& path) {
  if (std::error_code ignored; std::filesystem::is_fifo(path_of(path), ignored))
    throw Error(join("'", path, "' is a pipe, and with --prior each file is read twice; save it as a file"));
  return read_input(path);
}

/// Each value has a label, since a text or a fraction is no `int`.
std::vector<ErasedParam> parameters_of(const MeasuredSpace& space, const std::string& path) {
  const std::vector<CsvRow> table = table_in(read_again(path));
  if (table.size() != space.times.size() + 1)
    throw Error(join("'", path, "' changed while it was read; try again"));
  std::vector<ErasedParam> parameters;
  for (std::size_t column = 0; column < table[0].cells.size(); ++column) {
    const std::string& name = table[0].cells[column];
    if (name.empty() || is_time_column(name)) continue;
    const std::size_t index = parameters.size();
    const SearchAxis& axis = space.domain.axes().at(index);
    ErasedParam& parameter = parameters.emplace_back(ErasedParam{name, {}, {}, axis.ordered});
    for (const double value : axis.values) {
      const bool is_int = value == std::floor(value) && std::abs(value) <= std::numeric_limits<int>::max();
      parameter.values.push_back(axis.ordered && is_int ? static_cast<int>(value)
                                                        : detail::tuning::only_labelled);
      parameter.labels.push_back(number_text(value));
    }
    for (std::size_t row = 0; !axis.ordered && row < space.times.size(); ++row)
      parameter.labels[space.rows.view(row)[index]] = table[row + 1].cells.at(column);
  }
  return parameters;
}

Prior read_prior(const std::string& path) {
  if (detail::tuning::is_journal_or_records(read_again(path))) return {path};
  const MeasuredSpace space = read_measured_space(path);
  const std::vector<ErasedParam> parameters = parameters_of(space, path);
  std::vector<Measurement> measurements;
  measurements.reserve(space.times.size());
  for (std::size_t row = 0; row < space.times.size(); ++row) {
    std::vector<Configuration::Setting> settings;
    settings.reserve(parameters.size());
    for (const std::uint32_t position : space.rows.view(row)) {
      const ErasedParam& parameter = parameters[settings.size()];
      settings.push_back({parameter.name, parameter.values[position], parameter.labels[position]});
    }
    measurements.push_back({Configuration(std::move(settings)), space.times[row] / 1000});
  }
  return {path, std::move(measurements)};
}

}  // namespace

Argument prior_argument(std::vector<std::string>& paths) {
  return {"--prior", &paths, "Results to start from: a measured space, a journal or records; it may repeat"};
}

std::vector<Prior> read_priors(const std::vector<std::string>& paths) {
  std::vector<Prior> priors;
  priors.reserve(paths.size());
  for (const std::string& path : paths) priors.push_back(read_prior(path));
  return priors;
}

std::vector<SearchPrior> read_priors(const std::vector<std::string>& paths, const MeasuredSpace& space,
                                     const std::string& path) {
  if (paths.empty()) return {};
  return detail::tuning::priors_on(parameters_of(space, path), space.rows[0], read_priors(paths));
}

}  // namespace kiln::cli
