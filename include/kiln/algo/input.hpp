#pragma once

#include <kiln/algo/accumulator.hpp>
#include <kiln/algo/run.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace kiln {
namespace detail::algo {

/// Elements that a kernel computes. `bind(call)` adds their arguments and returns their *loader*, which is
/// called with an `At` while the kernel is recorded. The input's type joins the key; `bind` adds whatever
/// else the loader bakes in.
template <class X>
concept Computed = requires(const X& input, Call& call) {
  typename X::value_type;
  { input.size() } -> std::convertible_to<std::size_t>;
  { input.queue() } -> std::convertible_to<const Queue&>;
  input.bind(call);
};

template <class T>
struct ArrayLoader {
  ArraySlot<T> slot;
  Val<T> operator()(const At& at) const { return at.element(slot); }
};

}  // namespace detail::algo

/// What the algorithms read: an array, a slice or an array expression.
template <class X>
concept Input = detail::DeviceElements<X> || detail::algo::Computed<X>;

namespace detail::algo {

template <Input X>
using ValueOf = typename X::value_type;

/// A loader whose type is erased.
template <class T>
using Loader = FunctionRef<Val<T>(const At&)>;

template <Input X>
auto bind_input(Call& call, const X& input) {
  if constexpr (DeviceElements<X>) {
    return ArrayLoader<ValueOf<X>>{call.read<ValueOf<X>>(region_of(input))};
  } else {
    call.key_type<X>();
    return input.bind(call);
  }
}

/// The same, with a loader that converts to `T` without narrowing.
template <class T, Input X>
auto bind_input_as(Call& call, const X& input) {
  return [load = bind_input(call, input)](const At& at) -> Val<T> {
    if constexpr (std::same_as<T, SumOf<ValueOf<X>>>) {
      return as<T>(load(at));  // Vectors widen only on request.
    } else {
      return load(at);
    }
  };
}

/// The element at any index.
template <class Load>
auto load_at(Frame& frame, const Load& load, const Val<std::size_t>& index) {
  Run run(frame, index, 1);
  return load(At{run});
}

}  // namespace detail::algo
}  // namespace kiln
