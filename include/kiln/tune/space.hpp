#pragma once

#include <boost/hana/integral_constant.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace kiln {
namespace detail::tuning {

/// A string literal as a template argument.
template <std::size_t N>
struct ParamName {
  constexpr ParamName(const char (&literal)[N]) {
    for (std::size_t i = 0; i < N; ++i) text[i] = literal[i];
  }
  char text[N]{};
};

template <class T, std::size_t N>
constexpr bool all_distinct(const std::array<T, N>& items) {
  for (std::size_t i = 0; i < N; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (items[i] == items[j]) return false;
    }
  }
  return true;
}

template <class T>
constexpr bool fits_in_int(T value) {
  if constexpr (std::is_enum_v<T>) {
    return fits_in_int(static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_integral_v<T>) {
    return std::in_range<int>(+value);
  } else {
    return false;
  }
}

/// A parameter's value as a constraint sees it. It reads like the constant that a candidate is given, but one
/// instantiation of the constraint serves the whole space.
template <class T>
struct ParamValue {
  T value;
  constexpr T operator()() const { return value; }
  constexpr operator T() const { return value; }
};

/// Made by `param`.
template <ParamName Name, auto First, auto... Rest>
struct Param {
  using Type = decltype(First);
  static_assert((std::same_as<decltype(Rest), Type> && ...),
                "kiln: the values of one param must all have the same type");
  static_assert((fits_in_int(First) && ... && fits_in_int(Rest)),
                "kiln: a param's values must be integers, booleans or enumerators that fit in an int");

  static constexpr std::string_view name = Name.text;
  static constexpr std::array<int, 1 + sizeof...(Rest)> values{static_cast<int>(First),
                                                               static_cast<int>(Rest)...};
  static_assert(all_distinct(values), "kiln: a param lists a value twice; remove one");

  template <int value>
  using Constant = boost::hana::integral_constant<Type, static_cast<Type>(value)>;
};

template <class T>
inline constexpr bool is_param = false;
template <ParamName Name, auto First, auto... Rest>
inline constexpr bool is_param<Param<Name, First, Rest...>> = true;

template <class... Constraints>
struct AllOf {
  template <class... Values>
  static constexpr bool admit([[maybe_unused]] Values... values) {
    return (static_cast<bool>(Constraints{}(values...)) && ...);
  }
  template <class Another>
  using With = AllOf<Constraints..., Another>;
};

/// The valid configurations of a space, in order: the last parameter changes fastest.
template <class Constraints, class Indices, class... Params>
class Enumeration;

template <class Constraints, std::size_t... column, class... Params>
class Enumeration<Constraints, std::index_sequence<column...>, Params...> {
  using Row = std::array<int, sizeof...(Params)>;

  static constexpr bool is_small = (1.0 * ... * Params::values.size()) <= 65536;
  static_assert(is_small, "kiln: a search space may have at most 65536 combinations; list fewer values");
  static constexpr std::size_t combinations = is_small ? (1 * ... * Params::values.size()) : 0;

  template <class Visit>
  static constexpr void for_each_valid(Visit visit) {
    for (std::size_t index = 0; index < combinations; ++index) {
      std::size_t stride = combinations;
      const Row row{Params::values[index / (stride /= Params::values.size()) % Params::values.size()]...};
      if (Constraints::admit(ParamValue{static_cast<typename Params::Type>(row[column])}...)) visit(row);
    }
  }

 public:
  static constexpr std::array<std::string_view, sizeof...(Params)> names{Params::name...};

  static constexpr std::size_t size = [] {
    std::size_t count = 0;
    for_each_valid([&](const Row&) { ++count; });
    return count;
  }();

  /// One row of values for each configuration.
  static constexpr auto values = [] {
    std::array<int, size * sizeof...(Params)> table{};
    std::size_t next = 0;
    for_each_valid([&](const Row& row) { ((table[next++] = row[column]), ...); });
    return table;
  }();

  /// Calls `function` with the values of one configuration, as Hana constants.
  template <std::size_t row, class Function>
  static decltype(auto) apply(Function& function) {
    return function(typename Params::template Constant<values[row * sizeof...(Params) + column]>{}...);
  }
};

}  // namespace detail::tuning

/// The combinations of some parameters' values that satisfy every constraint. Made by `search_space`.
template <class Constraints, class... Params>
class SearchSpace {
 public:
  /// The part of this space where `constraint` holds. It is a lambda without captures that takes one value
  /// for each parameter. It runs at compile time, and the configurations that it rejects are never
  /// instantiated.
  template <class Constraint>
  [[nodiscard]] constexpr auto where(Constraint /*constraint*/) const {
    static_assert(std::is_empty_v<Constraint> && std::default_initializable<Constraint>,
                  "kiln: a constraint runs at compile time; write it as a lambda without captures");
    static_assert(std::invocable<Constraint, detail::tuning::ParamValue<typename Params::Type>...>,
                  "kiln: a constraint takes one argument for each param, in the order of the search space");
    return SearchSpace<typename Constraints::template With<Constraint>, Params...>{};
  }

  /// The number of valid configurations.
  [[nodiscard]] constexpr std::size_t size() const {
    return detail::tuning::Enumeration<Constraints, std::index_sequence_for<Params...>, Params...>::size;
  }
};

/// A tuning parameter and its values, of which the first is the default.
template <detail::tuning::ParamName Name, auto First, auto... Rest>
[[nodiscard]] constexpr detail::tuning::Param<Name, First, Rest...> param() {
  return {};
}

/// All combinations of the parameters' values.
template <class... Params>
[[nodiscard]] constexpr auto search_space(Params... /*params*/) {
  static_assert(sizeof...(Params) > 0 && (detail::tuning::is_param<Params> && ...),
                "kiln: search_space takes one or more parameters, as in param<\"group\", 64, 128>()");
  static_assert(
      detail::tuning::all_distinct(std::array<std::string_view, sizeof...(Params)>{Params::name...}),
      "kiln: two params of a search space have the same name; rename one");
  return SearchSpace<detail::tuning::AllOf<>, Params...>{};
}

}  // namespace kiln
