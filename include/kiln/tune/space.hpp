// A search space: parameters, and constraints on them.
#pragma once

#include <kiln/tune/configuration.hpp>
#include <kiln/tune/domain.hpp>
#include <kiln/tune/instances.hpp>

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

namespace kiln {
namespace detail::tuning {

/// A search space with its types erased.
struct ErasedSpace {
  std::vector<ErasedParam> axes;
  SharedFunction<bool(const ParamValues&)> admits;
  SearchPoint preferred{};  ///< The default if it is valid; if empty, the first value of each axis.

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] Configuration default_configuration() const;
  /// The values in the order of the axes. Throws a `UsageError` unless the space contains them.
  [[nodiscard]] std::vector<int> values_of(const Configuration& configuration) const;
  [[nodiscard]] Configuration configuration_of(const int* values) const;

  /// The space as a strategy sees it; or if there are any, only the given points of it.
  [[nodiscard]] SearchDomain domain(const std::vector<SearchPoint>& only = {}) const;
  [[nodiscard]] std::vector<int> values_at(const SearchPoint& point) const;
  /// Nothing unless the space contains the configuration.
  [[nodiscard]] std::optional<SearchPoint> point_of(const Configuration& configuration) const;
  /// These two throw a `UsageError` if there is no such point.
  [[nodiscard]] SearchPoint required_point(const Configuration& configuration) const;
  [[nodiscard]] SearchPoint default_point() const;
};

template <class... Params>
struct ParamSet : Params... {};

template <class Constraints, class... Params>
using InstancesOf = Instances<Constraints, std::index_sequence_for<Params...>, Params...>;

/// Reaches the private `erased` of a `SearchSpace` or a `Variant`.
struct ErasedAccess {
  static decltype(auto) erased(const auto& typed) { return typed.erased(); }
};

}  // namespace detail::tuning

/// The combinations of some parameters' values that satisfy every constraint. Made by `search_space`.
template <class Constraints, class... Params>
class SearchSpace {
 public:
  /// For Kiln's own layers.
  constexpr SearchSpace(detail::tuning::ParamSet<Params...> params, Constraints constraints)
      : params_(std::move(params)), constraints_(std::move(constraints)) {}

  /// The part of this space where `constraint` holds. It takes the named parameters' values, or with no names
  /// all of them. If it takes only template parameters and has no captures, it runs at compile time, and what
  /// it rejects is never instantiated.
  template <detail::tuning::ParamName... names, class Constraint>
  [[nodiscard]] constexpr auto where(Constraint constraint) const {
    if constexpr (sizeof...(names) == 0) {
      return constrain(std::move(constraint), std::index_sequence_for<Params...>{});
    } else {
      constexpr bool known = ((column_of(names.text) < sizeof...(Params)) && ...);
      static_assert(known, "kiln: where names a param that the search space lacks; check its spelling");
      return constrain(std::move(constraint), std::index_sequence<(known ? column_of(names.text) : 0)...>{});
    }
  }

  /// The number of valid configurations. Throws a `LimitError` if they are too many to count.
  [[nodiscard]] constexpr std::size_t size() const {
    if constexpr (Constraints::all_static && (Params::is_static && ...)) {
      return detail::tuning::InstancesOf<Constraints, Params...>::size;
    } else {
      return erased().size();
    }
  }

  /// The first valid configuration. The last parameter changes fastest.
  [[nodiscard]] Configuration default_configuration() const { return erased().default_configuration(); }
  /// Whether `configuration` sets just these parameters, to listed values that satisfy the constraints.
  [[nodiscard]] bool contains(const Configuration& configuration) const {
    return erased().point_of(configuration).has_value();
  }

 private:
  friend struct detail::tuning::ErasedAccess;

  [[nodiscard]] detail::tuning::ErasedSpace erased() const {
    const auto admits = [all = constraints_](const detail::tuning::ParamValues& row) {
      return all.admits(row);
    };
    return {{static_cast<const Params&>(params_).axis()...}, admits};
  }

  static constexpr std::size_t column_of(std::string_view name) {
    std::size_t column = 0;
    static_cast<void>(((Params::name != name && ++column != 0) && ...));
    return column;
  }

  template <class Constraint, std::size_t... column>
  constexpr auto constrain(Constraint constraint, std::index_sequence<column...> /*columns*/) const {
    using namespace detail::tuning;
    using All = Constrained<Constraints, Constraint,
                            Column<typename decltype(nth_type<column, Params...>())::type, column>...>;
    static_cast<void>(&All::admits);  // A constraint that does not fit is reported where it is written.
    return SearchSpace<All, Params...>(params_, All{constraints_, std::move(constraint)});
  }

  detail::tuning::ParamSet<Params...> params_;
  Constraints constraints_;
};

/// All combinations of the parameters' values.
template <class... Params>
[[nodiscard]] constexpr auto search_space(Params... params) {
  static_assert(sizeof...(Params) > 0 && (detail::tuning::AnyParam<Params> && ...),
                "kiln: search_space takes one or more parameters, as in param<\"group\", 64, 128>()");
  static_assert(
      detail::tuning::all_distinct(std::array<std::string_view, sizeof...(Params)>{Params::name...}),
      "kiln: two params of a search space have the same name; rename one");
  return SearchSpace<detail::tuning::Unconstrained, Params...>({std::move(params)...}, {});
}

}  // namespace kiln
