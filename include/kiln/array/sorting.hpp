#pragma once

// Sorts whose keys are not an array's own elements. Those are computed into scratch memory.

#include <kiln/algo/output.hpp>
#include <kiln/algo/sort.hpp>
#include <kiln/array/assignment.hpp>

namespace kiln {
namespace detail::lazy {

template <class X>
inline constexpr bool is_line_view = false;
template <class T>
inline constexpr bool is_line_view<ArrayView<T, 1>> = true;

/// Stored elements in one dimension.
template <class X>
concept Line = sorting::Sortable<X> || is_line_view<std::remove_cvref_t<X>>;

/// Throws if the two, which are stored in one dimension, share an element.
void require_separate_elements(const Term& keys, const Term& values);

/// Sorts the elements of `keys` as `Key`s, with `values` unless null, and writes them to `out` unless null.
template <class Key, class Order>
void sort_term(const Term& keys, const Region* values, const Term* out, const Order& order) {
  const Region computed = algo::scratch_region(keys.queue(), keys.size(), sizeof(Key));
  evaluate_into(computed, keys);
  sorting::sort_region<Key>(computed, values, order);
  if (out != nullptr) lazy::run({Statement::assignment(*out, Term::elements(element_type<Key>, computed))});
}

}  // namespace detail::lazy

/// Queues a stable sort of an expression, a view, an array or a slice into `out`, in the type of `out`.
template <detail::Elementwise X, Output Out, class Order = SortOrder>
void sort(const X& input, Out&& out, const Order& order = SortOrder::ascending) {
  using namespace detail::lazy;
  using Key = DestinationElement<Out>;
  detail::algo::require_size("the output of sort", out.size(), input.size());
  const Term target = Term::elements(element_type<Key>, detail::region_of(out));
  sort_term<Key>(converted<Key>(input), nullptr, &target, order);
}

/// Sorts a view of one dimension, such as a slice with a step, in place.
template <class T, class Order = SortOrder>
  requires(!detail::DeviceElements<Order>)
void sort(const ArrayView<T, 1>& keys, const Order& order = SortOrder::ascending) {
  const detail::lazy::Term target = detail::lazy::target_term(keys);
  detail::lazy::sort_term<T>(target, nullptr, &target, order);
}

/// The same with values. Either may be the view, and the two may be interleaved, as a matrix's columns are.
template <detail::lazy::Line Keys, detail::lazy::Line Values, class Order = SortOrder>
  requires(!detail::sorting::Sortable<Keys> || !detail::sorting::Sortable<Values>)
void sort_by_key(Keys&& keys, Values&& values, const Order& order = SortOrder::ascending) {
  using namespace detail::lazy;
  using Value = DestinationElement<Values>;
  const Term key_target = target_term(keys);
  const Term value_target = target_term(values);
  require_separate_elements(key_target, value_target);
  const detail::Region moved =
      detail::algo::scratch_region(value_target.queue(), value_target.size(), sizeof(Value));
  const Assignment put_back{Statement::assignment(value_target, Term::elements(element_type<Value>, moved))};
  evaluate_into(moved, value_target);
  sort_term<DestinationElement<Keys>>(key_target, &moved, &key_target, order);
  detail::lazy::run(put_back);
}

/// Orders `values` by keys that are computed first, and not kept.
template <class Key, detail::sorting::Sortable Values, class Order = SortOrder>
void sort_by_key(const Expression<Key>& keys, Values&& values, const Order& order = SortOrder::ascending) {
  // An expression of `half` may hold more than a `half` can until it is stored.
  using Wide = std::conditional_t<std::same_as<Key, half> && std::same_as<Order, SortOrder>, float, Key>;
  detail::lazy::sort_term<Wide>(detail::lazy::converted<Wide>(keys),
                                &detail::sorting::writable_region(values), nullptr, order);
}

// Where both are visible, these are more specialized than std::sort.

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

}  // namespace kiln
