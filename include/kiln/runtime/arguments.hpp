#pragma once

#include <kiln/runtime/binders.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace kiln::detail {

/// Says what to do about a mismatch. The compiler's trace shows the position (from 1) and both types.
template <std::size_t position, class Parameter, class Given, Mismatch why>
struct CheckArgument {
  static_assert(why != Mismatch::value_type,
                "kiln: this argument does not convert to its Val<T> parameter without loss; "
                "pass a T, with static_cast if the loss is meant");
  static_assert(why != Mismatch::array_for_value,
                "kiln: an array was passed for a Val<T> parameter; pass a value, "
                "or check the order of the arguments");
  static_assert(why != Mismatch::host_memory,
                "kiln: a kernel cannot reach host memory; copy it to the device with Array<T>(queue, host) "
                "and pass that");
  static_assert(
      why != Mismatch::not_an_array,
      "kiln: this parameter takes device memory; pass an Array<T>, or check the order of the arguments");
  static_assert(
      why != Mismatch::element_type,
      "kiln: the array's element type differs from the parameter's; pass an array of the same type");
  static_assert(why != Mismatch::read_only,
                "kiln: a const array or slice was passed for a parameter that the kernel may write; "
                "pass a writable one, or give the parameter const elements, as in Span<const T>");
  static_assert(why != Mismatch::slice_for_pointer,
                "kiln: a slice does not convert to Global<T> or Constant<T>; "
                "make the parameter a Span<T>, or pass a whole Array");
  static_assert(why != Mismatch::not_local_memory,
                "kiln: a Local<T> parameter takes a size; pass local_memory<T>(count), with the same T");
  static_assert(
      why != Mismatch::not_a_view,
      "kiln: a View parameter takes a view of as many dimensions; pass view(array, {rows, columns})");
  static_assert(why != Mismatch::not_an_image,
                "kiln: a Texture<T, D> parameter takes an image; pass an Image<T, D>, with the same T and D");
};

/// Matches arguments to a kernel's `Parameters`.
template <class Parameters, class Indices = void>
struct Binding;

template <class... Params>
struct Binding<TypeList<Params...>> : Binding<TypeList<Params...>, std::index_sequence_for<Params...>> {};

template <class... Params, std::size_t... index>
struct Binding<TypeList<Params...>, std::index_sequence<index...>> {
  static constexpr std::size_t size = sizeof...(Params);

  /// Whether arguments of these types (with const, with or without references) fit. If they do not, one
  /// static assertion fails. Callers branch on it with `if constexpr`, so that no other error follows.
  template <class... Args>
  static constexpr bool accepts() {
    static_assert(
        sizeof...(Args) == size,
        "kiln: wrong number of arguments; after the grid, pass one for each parameter that follows the "
        "kernel's Builder");
    if constexpr (sizeof...(Args) == size) {
      constexpr std::array<Mismatch, size + 1> why{
          Binder<Params>::template mismatch<std::remove_reference_t<Args>>()...};
      constexpr std::size_t first = first_mismatch(why);
      (static_cast<void>(sizeof(CheckArgument<index + 1, Params, std::remove_reference_t<Args>,
                                              (index == first ? why[index] : Mismatch::none)>)),
       ...);
      return first == size;
    } else {
      return false;
    }
  }

  /// Returns `use(std::span<const Argument>)`. The arguments live only during that call.
  /// `kernel` is anything with `name()` and `parameter_name(index)`.
  template <class Named, class Use, class... Args>
  static auto bind([[maybe_unused]] const Named& kernel, const Use& use, const Args&... arguments) {
    return use(std::span<const Argument>(
        std::array<Argument, size>{Argument(Binder<Params>::bind(arguments, kernel, index))...}));
  }

  template <class Named>
  static std::array<std::string_view, size> names([[maybe_unused]] const Named& kernel) {
    return {kernel.parameter_name(index)...};
  }

 private:
  static constexpr std::size_t first_mismatch(const std::array<Mismatch, size + 1>& why) {
    std::size_t first = 0;
    while (first != size && why[first] == Mismatch::none) ++first;
    return first;
  }
};

}  // namespace kiln::detail
