// Implements a search space whose types are erased.
#include <kiln/runtime/errors.hpp>
#include <kiln/tune/space.hpp>

#include "io/text.hpp"

#include <algorithm>
#include <set>

namespace kiln::detail::tuning {

void check_values(std::string_view name, const std::vector<int>& values) {
  if (values.empty()) throw UsageError(join("the param \"", name, "\" has no values; give at least one"));
  std::set<int> seen;
  for (const int value : values) {
    if (!seen.insert(value).second) {
      throw UsageError(join("the param \"", name, "\" lists the value ", value, " twice; remove one"));
    }
  }
}

void throw_beyond_int(std::string_view name) {
  throw UsageError(join("a value of the param \"", name, "\" does not fit in an int; tune its logarithm"));
}

std::string type_in(std::string_view signature) {
  // GCC and Clang end with "[T = int]", and MSVC with "signature_with<int>(void)".
  const bool is_named = signature.ends_with(']');
  const std::size_t begin = is_named ? signature.find("T = ") + 4 : signature.find('<') + 1;
  return std::string(signature.substr(begin, signature.rfind(is_named ? ']' : '>') - begin));
}

SearchDomain ErasedSpace::domain(const std::vector<SearchPoint>& only) const {
  std::vector<SearchAxis> own;
  own.reserve(axes.size());
  for (const ErasedParam& axis : axes)
    own.push_back({{axis.values.begin(), axis.values.end()}, axis.ordered});
  if (!only.empty()) return {std::move(own), only};
  return {std::move(own), [*this](SearchProbe& probe) {
            const auto value_of = [&](std::size_t column) { return axes[column].values[probe[column]]; };
            const FunctionRef<int(std::size_t)> read = value_of;
            return admits({.read = &read});
          }};
}

std::vector<int> ErasedSpace::values_at(const SearchPoint& point) const {
  std::vector<int> values(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) values[i] = axes[i].values[point[i]];
  return values;
}

std::optional<SearchPoint> ErasedSpace::point_of(const Configuration& configuration) const {
  const auto& settings = configuration.settings();
  if (settings.size() != axes.size()) return std::nullopt;
  SearchPoint point;
  for (const ErasedParam& axis : axes) {
    const auto setting = std::ranges::find(settings, axis.name, &Configuration::Setting::name);
    if (setting == settings.end()) return std::nullopt;
    const auto value = std::ranges::find(axis.values, setting->value);
    if (value == axis.values.end()) return std::nullopt;
    point.push_back(static_cast<std::uint32_t>(value - axis.values.begin()));
  }
  if (!admits({.values = values_at(point).data()})) return std::nullopt;
  return point;
}

SearchPoint ErasedSpace::required_point(const Configuration& configuration) const {
  if (auto point = point_of(configuration)) return *point;
  throw UsageError(
      join("the configuration \"", configuration.to_string(),
           "\" is not in the search space; it must give each param one of its values, and satisfy "
           "the constraints, as \"",
           default_configuration().to_string(), "\" does"));
}

SearchPoint ErasedSpace::default_point() const {
  SearchPoint first = preferred.empty() ? SearchPoint(axes.size()) : preferred;
  if (admits({.values = values_at(first).data()})) return first;
  if (auto front = domain().front()) return *front;
  throw UsageError("the constraints reject every configuration of the search space; loosen one");
}

std::size_t ErasedSpace::size() const {
  if (const auto size = domain().size()) return *size;
  throw LimitError("the search space has too many configurations to count; tune can search it all the same");
}

Configuration ErasedSpace::default_configuration() const {
  return configuration_of(values_at(default_point()).data());
}

std::vector<int> ErasedSpace::values_of(const Configuration& configuration) const {
  return values_at(required_point(configuration));
}

Configuration ErasedSpace::configuration_of(const int* values) const {
  std::vector<Configuration::Setting> settings;
  settings.reserve(axes.size());
  for (const ErasedParam& axis : axes) {
    const int value = *values++;
    settings.push_back({axis.name, value, axis.labels.empty() ? "" : axis.labels[value]});
  }
  return Configuration(std::move(settings));
}

}  // namespace kiln::detail::tuning
