#pragma once

#include <kiln/algo/call.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

namespace kiln {

/// The direction of a sort by `<`. The two zeros are equal, and all NaNs are equal and greatest.
enum class SortOrder : std::uint8_t { ascending, descending };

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

/// All that the merge sort knows of its keys' type.
class Comparison {
 public:
  Comparison() = default;
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;
  virtual ~Comparison() = default;

  virtual void add_to_key(algo::Call& call) const = 0;
  /// Whether the key at `a` must come before the one at `b`.
  virtual Val<bool> before(Builder& k, const Global<const std::uint8_t>& a,
                           const Global<const std::uint8_t>& b) const = 0;
  virtual Val<bool> before(Builder& k, const Private<std::uint8_t>& a,
                           const Private<std::uint8_t>& b) const = 0;
};

template <class Less, class... Args>
concept Decides = std::is_invocable_r_v<Val<bool>, const Less&, Args...>;

template <class T, class Less>
class ComparisonOf final : public Comparison {
 public:
  explicit ComparisonOf(const Less& less) : less_(less) {}

  void add_to_key(algo::Call& call) const override {
    call.key_type<T>();
    call.key_function<Global<const std::uint8_t>, Global<const std::uint8_t>>(
        [&](Builder& k, const auto& a, const auto& b) { return this->compare(k, a, b); });
  }
  Val<bool> before(Builder& k, const Global<const std::uint8_t>& a,
                   const Global<const std::uint8_t>& b) const override {
    return compare(k, a, b);
  }
  Val<bool> before(Builder& k, const Private<std::uint8_t>& a,
                   const Private<std::uint8_t>& b) const override {
    return compare(k, a, b);
  }

 private:
  template <class Address>
  Val<bool> compare(Builder& k, const Address& a, const Address& b) const {
    // References, so that only the fields that are compared are loaded.
    const Val<T>& first = *a.template reinterpret<T>();
    const Val<T>& second = *b.template reinterpret<T>();
    if constexpr (Decides<Less, const Val<T>&, const Val<T>&>) {
      return less_(first, second);
    } else if constexpr (Decides<Less, Builder&, const Val<T>&, const Val<T>&>) {
      return less_(k, first, second);
    } else {
      static_assert(never<Less>,
                    "kiln: a comparator takes two Val<Key>, after a Builder& if it needs one, and returns a "
                    "Val<bool>; write [](auto a, auto b) { return a < b; } or std::less<>()");
      return false;
    }
  }

  const Less& less_;
};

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
    // These are no order if there are NaNs. Without any, the radix sort gives the same.
    radix_sort(keys, values, KeyKind::floating, is_less ? SortOrder::ascending : SortOrder::descending);
  } else {
    merge_sort(keys, values, ComparisonOf<Key, Order>(order));
  }
}

template <class Keys, class Order>
void sort_elements(Keys& keys, const Region* values, const Order& order) {
  sort_region<typename Keys::value_type>(writable_region(keys), values, order);
}

}  // namespace detail::sorting

/// Queues a stable sort of an array or a slice, in place. `order` is a `SortOrder`, or a comparator that says
/// whether one traced key must come before another.
template <detail::sorting::Sortable Keys, class Order = SortOrder>
  requires(!detail::DeviceElements<Order>)
void sort(Keys&& keys, const Order& order = SortOrder::ascending) {
  detail::sorting::sort_elements(keys, nullptr, order);
}

/// The same, and each value moves with the key at its index.
template <detail::sorting::Sortable Keys, detail::sorting::Sortable Values, class Order = SortOrder>
void sort_by_key(Keys&& keys, Values&& values, const Order& order = SortOrder::ascending) {
  detail::sorting::sort_elements(keys, &detail::sorting::writable_region(values), order);
}

}  // namespace kiln
