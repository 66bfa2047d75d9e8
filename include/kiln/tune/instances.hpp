// Finds the template instance that a configuration's compile-time parameters select.
#pragma once

#include <kiln/tune/constraint.hpp>

#include <array>
#include <cstddef>
#include <utility>

namespace kiln::detail::tuning {

/// The valid combinations of a space's template parameters. Run-time parameters are 0 in each.
template <class Constraints, class Indices, class... Params>
class Instances;

template <class Constraints, std::size_t... column, class... Params>
class Instances<Constraints, std::index_sequence<column...>, Params...> {
  static constexpr std::size_t width = sizeof...(Params);
  using Values = std::array<int, width>;

  static constexpr bool is_small = (1.0 * ... * Params::instances.size()) <= 65536;
  static_assert(is_small,
                "kiln: template parameters may have at most 65536 combinations; list fewer values, or make "
                "some run-time parameters, as in param<\"group\">(64, 128)");
  static constexpr std::size_t combinations = is_small ? (1 * ... * Params::instances.size()) : 0;

  template <class Visit>
  static constexpr void for_each_valid(Visit visit) {
    for (std::size_t index = 0; index < combinations; ++index) {
      std::size_t stride = combinations;
      const Values values{
          Params::instances[index / (stride /= Params::instances.size()) % Params::instances.size()]...};
      if (Constraints::admits_instance({.values = values.data()})) visit(values);
    }
  }

 public:
  static constexpr std::size_t size = [] {
    std::size_t count = 0;
    for_each_valid([&](const Values&) { ++count; });
    return count;
  }();

  /// The instance that serves a valid configuration.
  static std::size_t find(const int* values) {
    std::size_t instance = 0;
    while (((Params::is_static && table[instance * width + column] != values[column]) || ...)) ++instance;
    return instance;
  }

  /// Whether `function` takes one argument for each parameter.
  template <std::size_t instance, class Function>
  static constexpr bool takes_values() {
    return std::is_invocable_v<Function&,
                               decltype(Params::template argument<table[instance * width + column]>(0))...>;
  }

  template <std::size_t instance, class Function>
  static decltype(auto) apply(Function& function, const int* values) {
    return function(Params::template argument<table[instance * width + column]>(values[column])...);
  }

 private:
  static constexpr std::array<int, size * width> table = [] {
    std::array<int, size * width> rows{};
    std::size_t next = 0;
    for_each_valid([&](const Values& values) { ((rows[next++] = values[column]), ...); });
    return rows;
  }();
};

/// An index for each instance that `tune` or `tuned` is to make.
template <class Instances>
constexpr auto instance_indices() {
  static_assert(Instances::size > 0, "kiln: the constraints reject every configuration; loosen one");
  constexpr bool is_small = Instances::size <= 4096;
  static_assert(
      is_small,
      "kiln: each combination of template parameters is an instantiation, and at most 4096 may remain; "
      "add a constraint with where, or use run-time parameters, as in param<\"group\">(64, 128)");
  return std::make_index_sequence<is_small ? Instances::size : 0>{};
}

}  // namespace kiln::detail::tuning
