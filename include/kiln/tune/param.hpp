// Declares the parameters of a search space.
#pragma once

#include <kiln/runtime/slice.hpp>

#include <boost/hana/integral_constant.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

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

/// A parameter with its type erased.
struct ErasedParam {
  std::string name;
  std::vector<int> values;
  std::vector<std::string> labels;  ///< For types, one for each value.
  bool ordered = true;              ///< Whether the values are quantities.
};

/// Throws unless there are values, and they are distinct.
void check_values(std::string_view name, const std::vector<int>& values);
[[noreturn]] void throw_beyond_int(std::string_view name);
/// The `T` in the signature of a `signature_with<T>`.
std::string type_in(std::string_view signature);

template <class T>
constexpr const char* signature_with() {
  return KILN_DETAIL_SIGNATURE;
}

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

/// Values that the candidate takes as constants.
template <ParamName Name, auto First, auto... Rest>
struct ConstantParam {
  using Type = decltype(First);
  static_assert((std::same_as<decltype(Rest), Type> && ...),
                "kiln: the values of one param must all have the same type");
  static_assert((fits_in_int(First) && ... && fits_in_int(Rest)),
                "kiln: a param's values must be integers, booleans or enumerators that fit in an int");

  static constexpr std::string_view name = Name.text;
  static constexpr bool is_static = true;
  static constexpr std::array<int, 1 + sizeof...(Rest)> instances{static_cast<int>(First),
                                                                  static_cast<int>(Rest)...};
  static_assert(all_distinct(instances), "kiln: a param lists a value twice; remove one");

  template <int instance>
  static constexpr auto argument(int /*value*/) {
    return boost::hana::integral_constant<Type, static_cast<Type>(instance)>{};
  }
  static ErasedParam axis() {
    return {std::string(name), {instances.begin(), instances.end()}, {}, !std::is_enum_v<Type>};
  }
};

template <int index, class First, class... Rest>
constexpr auto nth_type() {
  if constexpr (index == 0) {
    return std::type_identity<First>{};
  } else {
    return nth_type<index - 1, Rest...>();
  }
}

template <ParamName Name, class... Types>
struct TypeParam {
  using Type = void;

  static constexpr std::string_view name = Name.text;
  static constexpr bool is_static = true;
  static constexpr auto instances = [] {
    int next = 0;
    return std::array{(static_cast<void>(std::type_identity<Types>{}), next++)...};
  }();

  template <int instance>
  static constexpr auto argument(int /*value*/) {
    return nth_type<instance, Types...>();
  }
  static ErasedParam axis() {
    return {std::string(name),
            {instances.begin(), instances.end()},
            {type_in(signature_with<Types>())...},
            false};
  }
};

/// Values that the candidate takes at run time: one instantiation serves them all.
template <ParamName Name, class T>
class RunTimeParam {
 public:
  using Type = T;
  static_assert(fits_in_int(T{}), "kiln: a param's values must be integers, booleans or enumerators");

  static constexpr std::string_view name = Name.text;
  static constexpr bool is_static = false;
  static constexpr std::array<int, 1> instances{};

  template <class Range>
  RunTimeParam(std::in_place_t /*tag*/, const Range& values) {
    for (const T value : values) {
      if (!fits_in_int(value)) throw_beyond_int(name);
      values_.push_back(static_cast<int>(value));
    }
    check_values(name, values_);
  }

  template <int instance>
  static constexpr T argument(int value) {
    return static_cast<T>(value);
  }
  [[nodiscard]] ErasedParam axis() const { return {std::string(name), values_, {}, !std::is_enum_v<T>}; }

 private:
  std::vector<int> values_;
};

template <class T>
concept AnyParam = requires(const T& param) {
  { param.axis() } -> std::same_as<ErasedParam>;
};

}  // namespace detail::tuning

/// A template parameter and its values, of which the first is the default. A candidate gets a constant.
template <detail::tuning::ParamName Name, auto First, auto... Rest>
[[nodiscard]] constexpr detail::tuning::ConstantParam<Name, First, Rest...> param() {
  return {};
}

/// A choice among types, of which the first is the default. A candidate gets a `std::type_identity`.
template <detail::tuning::ParamName Name, class First, class... Rest>
[[nodiscard]] constexpr detail::tuning::TypeParam<Name, First, Rest...> param() {
  return {};
}

/// A run-time parameter and its values, of which the first is the default. A candidate gets a plain value.
template <detail::tuning::ParamName Name>
[[nodiscard]] auto param(const auto&... values)
  requires(sizeof...(values) > 0 && (std::is_scalar_v<std::remove_cvref_t<decltype(values)>> && ...))
{
  using T = std::common_type_t<decltype(values)...>;
  static_assert((std::same_as<std::remove_cvref_t<decltype(values)>, T> && ...),
                "kiln: the values of one param must all have the same type");
  return detail::tuning::RunTimeParam<Name, T>(std::in_place, std::initializer_list<T>{values...});
}

/// A run-time parameter whose values come from a container.
template <detail::tuning::ParamName Name>
[[nodiscard]] auto param(const detail::HostRange auto& values) {
  using T = std::remove_cvref_t<decltype(*std::data(values))>;
  return detail::tuning::RunTimeParam<Name, T>(std::in_place, values);
}

}  // namespace kiln
