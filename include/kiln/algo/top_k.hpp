// top_k, which finds the elements that a sort would put first.
#pragma once

#include <kiln/algo/reduce/accumulator.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/algo/sort.hpp>
#include <kiln/lang/cast.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace kiln {
namespace detail::sorting {

/// Where `top_k` puts its results.
struct TopOutputs {
  const Region& values;
  const Region* indices = nullptr;
  std::uint64_t largest_index = 0;  ///< That `indices` can hold.
};

/// `call` holds the arguments of `bits`, which loads a key as an unsigned number.
void find_top(Call& call, std::size_t size, const InputSlot<std::uint64_t>& bits, KeyKind kind,
              SortOrder order, const TopOutputs& outputs);

template <class T>
Val<std::uint64_t> bits_of_key(const Val<T>& key) {
  if constexpr (std::is_enum_v<T>) {
    return bits_of_key(compute<std::underlying_type_t<T>>(Op::bit_cast, key));
  } else if constexpr (std::same_as<T, bool>) {
    return cast<std::uint64_t>(key);
  } else {
    return cast<std::uint64_t>(bit_cast<UnsignedOfSize<sizeof(T)>>(key));
  }
}

template <class Key, Input X>
void top_of_input(const X& input, SortOrder order, const TopOutputs& outputs) {
  static_assert(Number<Key> || std::is_enum_v<Key>,
                "kiln: top_k orders numbers and enums; give it a key for each element, and gather the "
                "elements by the indices");
  Call call(input.queue(), "top_k");
  const auto load = algo::input_as<Key>(call, input);
  call.key_type<Key>();
  const auto bits = [&](const algo::At& at) { return bits_of_key<Key>(load(at)); };
  find_top(call, input.size(), bits, key_kind<Key>(), order, outputs);
}

}  // namespace detail::sorting

/// Queues a search for the first `values.size()` elements of a stable sort of `input`, in the type of
/// `values`: by default the greatest, from the greatest down. The two may overlap.
template <Input X, Output Values>
void top_k(const X& input, Values&& values, SortOrder order = SortOrder::descending) {
  detail::sorting::top_of_input<detail::algo::ElementOf<Values>>(input, order, {detail::region_of(values)});
}

/// The same, and `positions` gets each value's index in `input`, in any integer type that can hold them all.
template <Input X, Output Values, Output Positions>
void top_k(const X& input, Values&& values, Positions&& positions, SortOrder order = SortOrder::descending) {
  using Position = detail::algo::ElementOf<Positions>;
  static_assert(detail::HostInteger<Position>, "kiln: top_k writes indices to integers, after the values");
  detail::sorting::top_of_input<detail::algo::ElementOf<Values>>(
      input, order,
      {detail::region_of(values), &detail::region_of(positions), std::numeric_limits<Position>::max()});
}

}  // namespace kiln
