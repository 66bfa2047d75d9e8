// Sorts of expressions and views, whose keys are first computed into scratch memory.
#pragma once

#include <kiln/algo/output.hpp>
#include <kiln/algo/sort.hpp>
#include <kiln/array/assignment.hpp>

namespace kiln {
namespace detail::lazy {

/// Stored elements that can be sorted in this order. In several dimensions, that takes an axis or starts.
template <class X, class Order>
concept SortsInPlace =
    sorting::Sortable<X> ||
    (DeviceView<std::remove_cvref_t<X>> && (std::remove_cvref_t<X>::rank == 1 || sorting::InParts<Order>));

/// Throws if the two, which are stored, may share an element, or have several dimensions that differ.
void require_sortable_pairs(const Term& keys, const Term& values);

/// Writes `sorted` to `target`, in whose shape it is read.
Assignment writing_back(const Term& target, const Region& sorted);

/// Sorts the elements of `keys` as `Key`s, with `values` unless null, and writes them to `out` unless null.
template <class Key, class Order>
void sort_term(const Term& keys, const Region* values, const Term* out, const Order& order) {
  const Region computed = algo::scratch_region(keys.queue(), keys.size(), sizeof(Key));
  evaluate_into(computed, keys);
  sorting::sort_region<Key>(computed, values, order, keys.shape());
  if (out != nullptr) lazy::run(writing_back(*out, computed));
}

}  // namespace detail::lazy

/// Queues a stable sort of an expression, view, array or slice into `out`, in its type. They may overlap.
template <detail::Elementwise X, Output Out, class Order = SortOrder>
void sort(const X& input, Out&& out, const Order& order = SortOrder::ascending) {
  using namespace detail::lazy;
  using Key = ElementOf<Out>;
  detail::algo::require_size("the output of sort", out.size(), input.size());
  const Term target = Term::elements(element_type<Key>, detail::region_of(out));
  sort_term<Key>(converted<Key>(input), nullptr, &target, order);
}
// These two are more specialized than `std::sort`, which a call without `kiln::` may find too.
template <class T, class Order = SortOrder>
void sort(const Array<T>& input, Array<T>& out, const Order& order = SortOrder::ascending) {
  kiln::sort(input, Slice<T>(out), order);
}
template <class T, class Order = SortOrder>
  requires(!std::is_const_v<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would lose for temporaries
void sort(Slice<T> input, Slice<T> out, const Order& order = SortOrder::ascending) {
  kiln::sort(Slice<const T>(input), out, order);
}

/// The same for each line along an axis of `input`. `out` is row-major.
template <detail::Elementwise X, Output Out, class Order>
void sort(const X& input, Out&& out, const Order& order, const Axis& along) {
  kiln::sort(input, out, detail::sorting::AlongAxis<Order>{order, along});
}

/// Sorts a view in place: one of one dimension, such as a slice with a step, or any along an axis.
template <class T, std::size_t Rank, class Order = SortOrder>
  requires(!detail::DeviceElements<Order> && detail::lazy::SortsInPlace<ArrayView<T, Rank>, Order>)
void sort(const ArrayView<T, Rank>& keys, const Order& order = SortOrder::ascending) {
  const detail::lazy::Term target = detail::lazy::target_term(keys);
  detail::lazy::sort_term<T>(target, nullptr, &target, order);
}

/// Sorts keys and values in place, where either is a view. They may be interleaved, as matrix columns are.
template <class Keys, class Values, class Order = SortOrder>
  requires(detail::lazy::SortsInPlace<Keys, Order> && detail::lazy::SortsInPlace<Values, Order> &&
           (!detail::sorting::Sortable<Keys> || !detail::sorting::Sortable<Values>))
void sort_by_key(Keys&& keys, Values&& values, const Order& order = SortOrder::ascending) {
  using namespace detail::lazy;
  using Value = ElementOf<Values>;
  const Term key_target = target_term(keys);
  const Term value_target = target_term(values);
  require_sortable_pairs(key_target, value_target);
  const detail::Region moved =
      detail::algo::scratch_region(value_target.queue(), value_target.size(), sizeof(Value));
  const Assignment put_back = writing_back(value_target, moved);
  evaluate_into(moved, value_target);
  sort_term<ElementOf<Keys>>(key_target, &moved, &key_target, order);
  detail::lazy::run(put_back);
}

/// Orders `values` by keys that are computed first, and not kept.
template <class Key, detail::sorting::Sortable Values, class Order = SortOrder>
void sort_by_key(const Expression<Key>& keys, Values&& values, const Order& order = SortOrder::ascending) {
  // An expression of short floats is not rounded until it is stored, so it is compared as `float`.
  constexpr bool has_own_order = std::same_as<detail::sorting::PlainOrder<Order>, SortOrder>;
  using Wide = std::conditional_t<detail::ShortFloat<Key> && has_own_order, float, Key>;
  detail::lazy::sort_term<Wide>(detail::lazy::converted<Wide>(keys),
                                &detail::sorting::writable_region(values), nullptr, order);
}

}  // namespace kiln
