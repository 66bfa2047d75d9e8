// Turns measured spaces into priors, and passes journals and records on as they are.
#include "cli/priors.hpp"

#include <cmath>
#include <limits>

#include "tune/session/priors.hpp"

namespace kiln::cli {
namespace {

using detail::tuning::ErasedParam;

/// Each value has a label, since a text or a fraction is no `int`.
std::vector<ErasedParam> parameters_of(const MeasuredSpace& space) {
  std::vector<ErasedParam> parameters;
  for (const auto& [name, labels] : space.columns) {
    const SearchAxis& axis = space.domain.axes().at(parameters.size());
    ErasedParam& parameter = parameters.emplace_back(ErasedParam{name, {}, labels, axis.ordered});
    for (const double value : axis.values) {
      const bool is_int = value == std::floor(value) && std::abs(value) <= std::numeric_limits<int>::max();
      if (axis.ordered && is_int) parameter.labels[parameter.values.size()] = join(static_cast<int>(value));
      parameter.values.push_back(axis.ordered && is_int ? static_cast<int>(value)
                                                        : detail::tuning::only_labelled);
    }
  }
  return parameters;
}

Prior read_prior(const std::string& path) {
  const std::string text = read_input(path);
  if (detail::tuning::is_journal_or_records(text)) return {path};
  const MeasuredSpace space = read_measured_space(text, path);
  const std::vector<ErasedParam> parameters = parameters_of(space);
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

std::vector<SearchPrior> read_priors(const std::vector<std::string>& paths, const MeasuredSpace& space) {
  if (paths.empty()) return {};
  return detail::tuning::priors_on(parameters_of(space), space.rows[0], read_priors(paths));
}

}  // namespace kiln::cli
