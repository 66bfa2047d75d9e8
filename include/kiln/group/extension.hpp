// Subgroup operations through the driver's extension, cl_khr_subgroups.
#pragma once

#include <cstdint>
#include <string_view>

#include <kiln/emit/text.hpp>
#include <kiln/group/operators.hpp>
#include <kiln/lang/functions/external.hpp>

namespace kiln::detail::collective {

/// What the extension may combine. It has floating types too, but with no fixed order and no rule for NaN.
template <class T, class Op>
concept ExtensionCombines = KnownOperator<Op> && std::integral<T> && sizeof(T) >= 4;

/// Whether a group of the required shape gets the driver's subgroups. All but the last should be equally
/// large, but Intel's CPU runtime ends one with each row. So rows must be multiples of its widest, 64 lanes.
constexpr bool has_driver_subgroups(const Builder& k) {
  const auto size = k.required_local_size();
  return k.target().subgroups && (size[1] * size[2] == 1 || size[0] % 64 == 0);
}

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

/// The `x` of lanes 0 to `last` combined in order, where `last` may differ between the `size` lanes.
template <std::floating_point T, class Op>
constexpr Val<T> fold_lanes(Builder& k, const Val<T>& x, const Op& op, const Val<int>& last,
                            const Val<int>& size) {
  const External<Val<T>(Val<T>, Val<std::uint32_t>)> broadcast("sub_group_broadcast");
  auto result = k.var(broadcast(k, x, 0U));
  for (auto i : k.range(1, size)) {
    const Val<T> next = broadcast(k, x, cast<std::uint32_t>(i));
    k.if_(i <= last, [&] { result = combine(k, op, result, next); });
  }
  return result;
}

}  // namespace kiln::detail::collective
