#include "tune/search/space.hpp"

#include "runtime/text.hpp"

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
  const std::size_t begin = signature.find("T = ") + 4;
  return std::string(signature.substr(begin, signature.rfind(']') - begin));
}

SearchDomain domain_of(const ErasedSpace& space, const std::vector<SearchPoint>& only) {
  std::vector<SearchAxis> axes;
  axes.reserve(space.axes.size());
  for (const ErasedParam& axis : space.axes)
    axes.push_back({{axis.values.begin(), axis.values.end()}, axis.ordered});
  if (!only.empty()) return {std::move(axes), only};
  return {std::move(axes), [space](SearchProbe& probe) {
            std::pair state{&space, &probe};
            const auto read = [](void* erased, std::size_t column) {
              const auto [of, at] = *static_cast<decltype(state)*>(erased);
              return of->axes[column].values[(*at)[column]];
            };
            return space.admits(space.constraints.get(), {.read = read, .state = &state});
          }};
}

std::vector<int> values_at(const ErasedSpace& space, const SearchPoint& point) {
  std::vector<int> values(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) values[i] = space.axes[i].values[point[i]];
  return values;
}

std::optional<SearchPoint> point_of(const ErasedSpace& space, const Configuration& configuration) {
  const auto& settings = configuration.settings();
  if (settings.size() != space.axes.size()) return std::nullopt;
  SearchPoint point;
  for (const ErasedParam& axis : space.axes) {
    const auto setting = std::ranges::find(settings, axis.name, &Configuration::Setting::name);
    if (setting == settings.end()) return std::nullopt;
    const auto value = std::ranges::find(axis.values, setting->value);
    if (value == axis.values.end()) return std::nullopt;
    point.push_back(static_cast<std::uint32_t>(value - axis.values.begin()));
  }
  if (!space.admits(space.constraints.get(), {.values = values_at(space, point).data()})) return std::nullopt;
  return point;
}

SearchPoint required_point(const ErasedSpace& space, const Configuration& configuration) {
  if (auto point = point_of(space, configuration)) return *point;
  throw UsageError(
      join("the configuration \"", configuration.to_string(),
           "\" is not in the search space; it must give each param one of its values, and satisfy "
           "the constraints, as \"",
           space.default_configuration().to_string(), "\" does"));
}

SearchPoint default_point(const ErasedSpace& space) {
  SearchPoint first(space.axes.size());
  if (space.admits(space.constraints.get(), {.values = values_at(space, first).data()})) return first;
  if (auto front = domain_of(space).front()) return *front;
  throw UsageError("the constraints reject every configuration of the search space; loosen one");
}

std::size_t ErasedSpace::size() const {
  if (const auto size = domain_of(*this).size()) return *size;
  throw LimitError("the search space has too many configurations to count; tune can search it all the same");
}

Configuration ErasedSpace::default_configuration() const {
  return configuration_of(values_at(*this, default_point(*this)).data());
}

bool ErasedSpace::contains(const Configuration& configuration) const {
  return point_of(*this, configuration).has_value();
}

std::vector<int> ErasedSpace::values_of(const Configuration& configuration) const {
  return values_at(*this, required_point(*this, configuration));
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
