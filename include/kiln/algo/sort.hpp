// Stable sorts of arrays and slices, in place.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/algo/std_operators.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace kiln {

/// The direction of a sort by `<`. The two zeros are equal, and all NaNs are equal and greatest.
enum class SortOrder : std::uint8_t {
  ascending,   ///< The least key first, and NaNs last.
  descending,  ///< NaNs first, and the least key last.
};

namespace detail::sorting {

enum class KeyKind : std::uint8_t { unsigned_integer, signed_integer, floating };

template <class T>
constexpr KeyKind key_kind() {
  if constexpr (std::is_enum_v<T>) {
    return key_kind<std::underlying_type_t<T>>();
  } else if constexpr (std::integral<T>) {
    return std::is_signed_v<T> ? KeyKind::signed_integer : KeyKind::unsigned_integer;
  } else {
    return KeyKind::floating;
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

/// `values` may be null.
void radix_sort(const Region& keys, const Region* values, KeyKind kind, SortOrder order);
void merge_sort(const Region& keys, const Region* values, const Comparison& comparison);

template <class X>
concept Sortable = DeviceElements<std::remove_cvref_t<X>>;

template <class X>
const Region& writable_region(X& elements) {
  static_assert(std::same_as<decltype(elements.slice(0, 0)), Slice<typename X::value_type>>,
                "kiln: a sort works in place, and these elements are read-only; sort a clone()");
  return region_of(elements);
}

template <class Key, class Order>
void sort_region(const Region& keys, const Region* values, const Order& order) {
  constexpr bool is_less = std::same_as<Order, std::less<>>, is_greater = std::same_as<Order, std::greater<>>;
  if constexpr (std::same_as<Order, SortOrder>) {
    static_assert(
        Number<Key> || std::is_enum_v<Key>,
        "kiln: only numbers and enums have an order of their own; pass a comparator for these keys");
    radix_sort(keys, values, key_kind<Key>(), order);
  } else if constexpr (Number<Key> && Floating<Key> && (is_less || is_greater)) {
    // With NaNs these are not strict weak orders. Without NaNs, the radix sort gives the same result.
    radix_sort(keys, values, KeyKind::floating, is_less ? SortOrder::ascending : SortOrder::descending);
  } else {
    merge_sort(keys, values, comparison_of<Key>(order));
  }
}

}  // namespace detail::sorting

/// Queues a stable sort of an array or a slice, in place. `order` is a `SortOrder`, or a comparator that says
/// whether one traced key must come before another.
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

}  // namespace kiln
