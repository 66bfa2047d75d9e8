// Evaluates a search space's constraints on the parameters that they name.
#pragma once

#include <kiln/ir/function_ref.hpp>
#include <kiln/lang/traits.hpp>
#include <kiln/tune/param.hpp>

#include <cstddef>
#include <type_traits>

namespace kiln::detail::tuning {

/// The values of one configuration. A search reads them one by one, to learn which a refusal depends on.
struct ParamValues {
  const int* values = nullptr;  ///< Null where `read` gives them.
  const FunctionRef<int(std::size_t column)>* read = nullptr;

  constexpr int operator[](std::size_t column) const { return values ? values[column] : (*read)(column); }
};

/// A parameter's value as a constraint sees it. It reads like a constant or like a plain value, and one
/// instantiation of the constraint serves the whole space.
template <class T>
struct ParamValue {
  const ParamValues* row;
  std::size_t column;
  constexpr T operator()() const { return static_cast<T>((*row)[column]); }
  constexpr operator T() const { return (*this)(); }
};

/// A parameter with its place in the space.
template <class P, std::size_t index>
struct Column {
  using Param = P;
};

template <class Predicate, class... Arguments>
constexpr bool holds(const Predicate& predicate, const ParamValues& /*row*/, TypeList<> /*left*/,
                     Arguments... arguments) {
  constexpr bool fits = std::is_invocable_v<const Predicate&, Arguments...>;
  static_assert(fits,
                "kiln: a constraint takes one argument for each param, in the order of the search space; or "
                "name those that it takes, as in where<\"group\", \"unroll\">(...)");
  if constexpr (fits) {
    return static_cast<bool>(predicate(arguments...));
  } else {
    return false;
  }
}

/// Gathers an argument for each column that is left, and calls `predicate`.
template <class Predicate, class P, std::size_t column, class... Rest, class... Arguments>
constexpr bool holds(const Predicate& predicate, const ParamValues& row,
                     TypeList<Column<P, column>, Rest...> /*left*/, Arguments... arguments) {
  constexpr TypeList<Rest...> rest;
  if constexpr (std::is_void_v<typename P::Type>) {
    return [&]<int... type>(std::integer_sequence<int, type...>) {
      return (
          (row[column] == type && holds(predicate, row, rest, arguments..., P::template argument<type>(0))) ||
          ...);
    }(std::make_integer_sequence<int, P::instances.size()>{});
  } else {
    return holds(predicate, row, rest, arguments..., ParamValue<typename P::Type>{&row, column});
  }
}

struct Unconstrained {
  static constexpr bool all_static = true;
  static constexpr bool admits_instance(const ParamValues& /*row*/) { return true; }
  static constexpr bool admits(const ParamValues& /*row*/) { return true; }
};

/// A constraint on some columns, after the earlier ones.
template <class Earlier, class Predicate, class... Columns>
struct Constrained {
  static constexpr bool is_static = (Columns::Param::is_static && ...) && std::is_empty_v<Predicate> &&
                                    std::is_default_constructible_v<Predicate>;
  static constexpr bool all_static = is_static && Earlier::all_static;

  Earlier earlier;
  Predicate predicate;

  /// Applies only the constraints that can run at compile time.
  static constexpr bool admits_instance(const ParamValues& row) {
    if constexpr (is_static) {
      return Earlier::admits_instance(row) && holds(Predicate{}, row, TypeList<Columns...>{});
    } else {
      return Earlier::admits_instance(row);
    }
  }
  [[nodiscard]] constexpr bool admits(const ParamValues& row) const {
    return earlier.admits(row) && holds(predicate, row, TypeList<Columns...>{});
  }
};

}  // namespace kiln::detail::tuning
