// What the algorithms read and write.
#pragma once

#include <kiln/runtime/queue.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace kiln {

class Call;

namespace detail::algo {

/// Elements that a kernel computes. `bind(call)` adds their arguments and returns a function, which is called
/// with an `At` while the kernel is recorded. The input's type joins the key; `bind` adds whatever else that
/// function bakes in.
template <class X>
concept Computed = requires(const X& input, Call& call) {
  typename X::value_type;
  { input.size() } -> std::convertible_to<std::size_t>;
  { input.queue() } -> std::convertible_to<const Queue&>;
  input.bind(call);
};

template <class X>
using ElementOf = typename std::remove_cvref_t<X>::value_type;

}  // namespace detail::algo

/// What an algorithm reads: an array, slice, view or expression. Each has `value_type`, `size()`, `queue()`.
template <class X>
concept Input = detail::DeviceElements<X> || detail::algo::Computed<X>;

/// What an algorithm writes: an array that is not const, or a slice of one.
template <class X>
concept Output = detail::DeviceElements<std::remove_cvref_t<X>> &&
                 std::convertible_to<X&, Slice<detail::algo::ElementOf<X>>>;

}  // namespace kiln
