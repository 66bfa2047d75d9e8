#pragma once

#include <cstdint>
#include <string_view>

#include <kiln/emit/text.hpp>
#include <kiln/group/operators.hpp>
#include <kiln/lang/external.hpp>

// Calls into cl_khr_subgroups.
namespace kiln::detail::collective {

/// What the extension reduces and scans. Its floating minimum and maximum have no rule for NaN.
template <class T, class Op>
concept ExtensionCombines =
    KnownOperator<Op> && Number<T> && sizeof(T) >= 4 && (std::integral<T> || std::same_as<Op, Plus>);

constexpr Val<int> extension_query(Builder& k, std::string_view name) {
  return cast<int>(External<Val<std::uint32_t>()>(name)(k));
}

/// `kind` is `reduce`, `scan_inclusive` or `scan_exclusive`.
template <class Op, class T>
constexpr Val<T> extension_combine(Builder& k, const char* kind, const Val<T>& x) {
  Text name;
  name << "sub_group_" << kind << '_' << operator_name<Op>;
  return External<Val<T>(Val<T>)>(name.view())(k, x);
}

}  // namespace kiln::detail::collective
