// Stable sorts of arrays and slices, in place: whole, along an axis, or in segments.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/algo/index_input.hpp>
#include <kiln/algo/reduce/axis.hpp>
#include <kiln/algo/std_operators.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

namespace kiln {

/// The direction of a sort by `<`. The two zeros are equal, and all NaNs are equal and greatest.
enum class SortOrder : std::uint8_t {
  ascending,   ///< The least key first, and NaNs last.
  descending,  ///< NaNs first, and the least key last.
};

namespace detail::sorting {

enum class KeyKind : std::uint8_t { unsigned_integer, signed_integer, floating, bfloat16 };

template <class T>
constexpr KeyKind key_kind() {
  if constexpr (std::is_enum_v<T>) {
    return key_kind<std::underlying_type_t<T>>();
  } else if constexpr (std::integral<T>) {
    return std::is_signed_v<T> ? KeyKind::signed_integer : KeyKind::unsigned_integer;
  } else {
    return std::same_as<T, bfloat16> ? KeyKind::bfloat16 : KeyKind::floating;
  }
}

template <class Less, class... Args>
concept Decides = std::is_invocable_r_v<Val<bool>, const Less&, Args...>;

/// Applies a comparator to the keys of type `T` at two addresses.
template <class T>
struct CompareAt {
  template <class Less, class Address>
  Val<bool> operator()(const Less& less, Builder& k, const Address& a, const Address& b) const {
    // References, so that only the fields that are compared are loaded.
    const Val<T>& first = *a.template reinterpret<T>();
    const Val<T>& second = *b.template reinterpret<T>();
    if constexpr (Decides<Less, const Val<T>&, const Val<T>&>) {
      return less(first, second);
    } else if constexpr (Decides<Less, Builder&, const Val<T>&, const Val<T>&>) {
      return less(k, first, second);
    } else {
      static_assert(never<Less>,
                    "kiln: a comparator takes two Val<Key>, after a Builder& if it needs one, and returns a "
                    "Val<bool>; write [](auto a, auto b) { return a < b; } or std::less<>()");
      return false;
    }
  }
};

/// All that the merge sort knows of its keys' type: whether the key at one address comes before another.
struct Comparison {
  template <class Address>
  using Before = FunctionRef<Val<bool>(Builder&, const Address&, const Address&)>;

  Before<Global<const std::uint8_t>> in_global;
  Before<Private<std::uint8_t>> in_private;
  const void* key_type;
};

/// The result refers to `less`.
template <class T, class Less>
Comparison comparison_of(const Less& less) {
  return {{less, CompareAt<T>()}, {less, CompareAt<T>()}, &algo::type_tag<T>};
}

/// The order of `SortOrder::ascending`, in which NaNs come last, or its reverse.
template <bool IsReversed = false>
struct InSortOrder {
  template <class A, class B>
  Val<bool> operator()(const Val<A>& a, const Val<B>& b) const {
    if constexpr (IsReversed) {
      return InSortOrder<>()(b, a);
    } else if constexpr (std::is_enum_v<A> && std::same_as<A, B>) {
      return cast<std::underlying_type_t<A>>(a) < cast<std::underlying_type_t<A>>(b);
    } else if constexpr (Floating<A> || Floating<B>) {
      return !(a >= b) && a == a;
    } else {
      return a < b;
    }
  }
};

/// `values` may be null.
void radix_sort(const Region& keys, const Region* values, KeyKind kind, SortOrder order);
void merge_sort(const Region& keys, const Region* values, const Comparison& comparison);

/// The order of a merge sort if there is a comparison, and else of a radix sort.
struct Ordering {
  KeyKind kind{};
  SortOrder order{};
  std::optional<Comparison> comparison = std::nullopt;
};

void sort_whole(const Region& keys, const Region* values, const Ordering& ordering);
void sort_lines(const Region& keys, const Region* values, const Ordering& ordering,
                const algo::Segments& lines);
/// `starts` are from `checked_starts`.
void sort_segments(const Region& keys, const Region* values, const Ordering& ordering, const Region& starts);
/// Copies `count` starts to scratch memory. Unless they suit `size` keys, the queue's next wait throws.
Region checked_starts(Call& call, const InputSlot<std::int64_t>& load, std::size_t count, std::size_t size);

/// These stand in the place of an order, so that each form of `sort` and `sort_by_key` also sorts in parts.
template <class Order>
struct AlongAxis {
  const Order& order;
  const Axis& axis;
};
template <class Order, class Starts>
struct InSegments {
  const Order& order;
  const Starts& starts;
};

/// The `SortOrder` or the comparator in what stands for one.
template <class Order>
const Order& plain_order(const Order& order) {
  return order;
}
inline SortOrder plain_order(const Axis& /*axis*/) { return SortOrder::ascending; }
template <class Order>
const Order& plain_order(const AlongAxis<Order>& along) {
  return along.order;
}
template <class Order, class Starts>
const Order& plain_order(const InSegments<Order, Starts>& segments) {
  return segments.order;
}

template <class Order>
using PlainOrder = std::remove_cvref_t<decltype(sorting::plain_order(std::declval<const Order&>()))>;

/// Whether a sort in this order is one of lines or segments.
template <class Order>
concept InParts = !std::same_as<PlainOrder<Order>, Order>;

template <class X>
concept Sortable = DeviceElements<std::remove_cvref_t<X>>;

template <class X>
const Region& writable_region(X& elements) {
  static_assert(std::same_as<decltype(elements.slice(0, 0)), Slice<typename X::value_type>>,
                "kiln: a sort works in place, and these elements are read-only; sort a clone()");
  return region_of(elements);
}

/// The result may refer to `order`.
template <class Key, class Order>
Ordering ordering_of(const Order& order) {
  constexpr bool is_less = std::same_as<Order, std::less<>>, is_greater = std::same_as<Order, std::greater<>>;
  if constexpr (std::same_as<Order, SortOrder>) {
    static_assert(
        Number<Key> || std::is_enum_v<Key>,
        "kiln: only numbers and enums have an order of their own; pass a comparator for these keys");
    return {key_kind<Key>(), order};
  } else if constexpr (Number<Key> && Floating<Key> && (is_less || is_greater)) {
    // With NaNs these are not strict weak orders. Without NaNs, the radix sort gives the same result.
    return {key_kind<Key>(), is_less ? SortOrder::ascending : SortOrder::descending};
  } else {
    return {.comparison = comparison_of<Key>(order)};
  }
}

/// `shape` is that of the keys, if they have one.
template <class Key, class Order>
void sort_region(const Region& keys, const Region* values, const Order& order,
                 std::span<const std::size_t> shape = {}) {
  const Ordering ordering = ordering_of<Key>(sorting::plain_order(order));
  if constexpr (!InParts<Order>) {
    sort_whole(keys, values, ordering);
  } else if constexpr (std::same_as<Order, Axis>) {
    sort_lines(keys, values, ordering, algo::segments_of(order, keys.size(), shape));
  } else if constexpr (requires { order.axis; }) {
    sort_lines(keys, values, ordering, algo::segments_of(order.axis, keys.size(), shape));
  } else {
    Call call(keys.queue(), "sort_starts");
    const auto load = algo::input_of_indices(call, order.starts);
    sort_segments(keys, values, ordering, checked_starts(call, load, order.starts.size(), keys.size()));
  }
}

}  // namespace detail::sorting

/// Queues a stable sort of an array or a slice, in place. `order` is a `SortOrder`, or a comparator that says
/// whether one traced key must come before another. An `Axis` in its place sorts each line along that axis in
/// ascending order.
template <detail::sorting::Sortable Keys, class Order = SortOrder>
  requires(!detail::DeviceElements<Order>)
void sort(Keys&& keys, const Order& order = SortOrder::ascending) {
  using namespace detail::sorting;
  sort_region<detail::algo::ElementOf<Keys>>(writable_region(keys), nullptr, order);
}

/// Sorts `keys` as `sort` does, and moves each value with its key. The two must not share memory.
template <detail::sorting::Sortable Keys, detail::sorting::Sortable Values, class Order = SortOrder>
void sort_by_key(Keys&& keys, Values&& values, const Order& order = SortOrder::ascending) {
  using namespace detail::sorting;
  sort_region<detail::algo::ElementOf<Keys>>(writable_region(keys), &writable_region(values), order);
}

// The calls below are unqualified, so that they also find the forms for views and expressions.

/// Sorts each line along an axis by itself, in any of the forms without one.
///@{
template <class Keys, class Order>
  requires(Input<std::remove_cvref_t<Keys>> && !detail::DeviceElements<Order>)
void sort(Keys&& keys, const Order& order, const Axis& along) {
  sort(keys, detail::sorting::AlongAxis<Order>{order, along});
}
template <class Keys, class Values, class Order>
  requires Input<std::remove_cvref_t<Keys>>
void sort_by_key(Keys&& keys, Values&& values, const Order& order, const Axis& along) {
  sort_by_key(keys, values, detail::sorting::AlongAxis<Order>{order, along});
}
///@}

/// Sorts the keys from `starts[i]` up to `starts[i + 1]` for each `i`, as `sort` does, and leaves any others.
/// Starts that fall or pass the end make the queue's next wait throw a `KernelError`, and lose no key.
template <class Keys, Input Starts, class Order = SortOrder>
void segmented_sort(Keys&& keys, const Starts& starts, const Order& order = SortOrder::ascending) {
  sort(keys, detail::sorting::InSegments<Order, Starts>{order, starts});
}

/// Sorts `keys` as `segmented_sort` does, and moves each value with its key.
template <class Keys, class Values, Input Starts, class Order = SortOrder>
void segmented_sort_by_key(Keys&& keys, Values&& values, const Starts& starts,
                           const Order& order = SortOrder::ascending) {
  sort_by_key(keys, values, detail::sorting::InSegments<Order, Starts>{order, starts});
}

}  // namespace kiln
