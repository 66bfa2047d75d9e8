// Stable merges of two sorted inputs.
#pragma once

#include <kiln/algo/output.hpp>
#include <kiln/algo/pairs.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/algo/sort.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace kiln {
namespace detail::sorting {

/// The two inputs and the output of a merge's keys, or of its values.
struct MergedArrays {
  Region a;
  Region b;
  Region out;
};

/// `values` may be null. So is `order_type`, unless that type alone decides what the comparison records.
void merge_arrays(const MergedArrays& keys, const MergedArrays* values, const Comparison& comparison,
                  const void* order_type);

/// The input's own memory if it is an array of `T`, or else its elements in scratch memory.
template <class T, Input X>
Region as_array_of(const X& input) {
  if constexpr (DeviceElements<X> && std::same_as<algo::ElementOf<X>, T>) {
    return region_of(input);
  } else {
    Region elements = algo::scratch_region(input.queue(), input.size(), sizeof(T));
    if (elements.size() == 0) return elements;
    Call call(input.queue(), "merge_input");
    const auto load = call.input(input);
    const auto slot = call.write<T>(elements);
    algo::for_each_index(call, elements.size(), [&](Frame& frame, const Val<std::size_t>& i) {
      frame.write(slot)[i] = frame.load(load, i);
    });
    return elements;
  }
}

template <Input A, Input B, Output Out>
MergedArrays merged_arrays(const A& a, const B& b, Out& out) {
  using T = algo::ElementOf<Out>;
  return {as_array_of<T>(a), as_array_of<T>(b), region_of(out)};
}

template <class Key, class Order>
void merge_in_order(const MergedArrays& keys, const MergedArrays* values, const Order& order) {
  constexpr bool is_less = std::same_as<Order, std::less<>>, is_greater = std::same_as<Order, std::greater<>>;
  if constexpr (std::same_as<Order, SortOrder>) {
    static_assert(
        Number<Key> || std::is_enum_v<Key>,
        "kiln: only numbers and enums have an order of their own; pass a comparator for these keys");
    if (order == SortOrder::ascending) return merge_in_order<Key>(keys, values, InSortOrder<false>());
    merge_in_order<Key>(keys, values, InSortOrder<true>());
  } else if constexpr (Number<Key> && (is_less || is_greater)) {
    merge_in_order<Key>(keys, values, InSortOrder<is_greater>());  // NaNs are where `sort` has put them.
  } else {
    constexpr bool is_own = std::same_as<Order, InSortOrder<false>> || std::same_as<Order, InSortOrder<true>>;
    merge_arrays(keys, values, comparison_of<Key>(order), is_own ? &algo::type_tag<Order> : nullptr);
  }
}

}  // namespace detail::sorting

/// Merges two inputs that are sorted in `order`, which is as for `sort`. Of equal elements, those of `a` come
/// first. `out` has as many elements as both together.
template <Input A, Input B, Output Out, class Order = SortOrder>
void merge(const A& a, const B& b, Out&& out, const Order& order = SortOrder::ascending) {
  using namespace detail::sorting;
  detail::algo::require_size("the output of merge", out.size(), a.size() + b.size());
  merge_in_order<detail::algo::ElementOf<Out>>(merged_arrays(a, b, out), nullptr, order);
}

/// Merges the keys as `merge` does, and moves each value with its key.
template <Input AKeys, Input AValues, Input BKeys, Input BValues, Output OutKeys, Output OutValues,
          class Order = SortOrder>
void merge_by_key(const AKeys& a_keys, const AValues& a_values, const BKeys& b_keys, const BValues& b_values,
                  OutKeys&& out_keys, OutValues&& out_values, const Order& order = SortOrder::ascending) {
  using namespace detail::sorting;
  detail::algo::require_pairs("the first input of merge_by_key", a_keys.size(), a_values.size());
  detail::algo::require_pairs("the second input of merge_by_key", b_keys.size(), b_values.size());
  detail::algo::require_size("the output of merge_by_key", out_keys.size(), a_keys.size() + b_keys.size());
  detail::algo::require_pair_outputs("merge_by_key", region_of(out_keys), region_of(out_values));
  const MergedArrays values = merged_arrays(a_values, b_values, out_values);
  merge_in_order<detail::algo::ElementOf<OutKeys>>(merged_arrays(a_keys, b_keys, out_keys), &values, order);
}

}  // namespace kiln
