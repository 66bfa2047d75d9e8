// Matches all arguments of a launch to a kernel's parameters, and says at compile time which one is wrong.
#pragma once

#include <kiln/runtime/binders.hpp>

#include <array>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>
#include <span>
#include <string_view>
#include <utility>

namespace kiln::detail {

/// Fails to compile unless `why` is `none`. Positions count from 1, after the grid.
template <std::size_t position, Mismatch why, class Parameter = void, class Given = void>
struct CheckArgument : CheckArgument<33, why, Parameter, Given> {};

// A static assertion's message must be a literal, so only the preprocessor can put a position into it.
// Each further level of macros would add six lines to GCC's error.
// NOLINTBEGIN(bugprone-macro-parentheses): `prefix` is joined to other literals.
#define KILN_DETAIL_CHECK(unused, n, prefix)                                                               \
  template <Mismatch why, class Parameter, class Given>                                                    \
  struct CheckArgument<n, why, Parameter, Given> {                                                         \
    using enum Mismatch;                                                                                   \
    static_assert(why != missing, prefix #n " is missing; pass one for each parameter after the Builder"); \
    static_assert(why != extra,                                                                            \
                  prefix #n " is one too many; pass one for each parameter after the Builder");            \
    static_assert(                                                                                         \
        why != value_type, prefix #n                                                                       \
        " does not convert to its Val<T> without loss; pass a T, with static_cast if that is meant");      \
    static_assert(                                                                                         \
        why != array_for_value, prefix #n                                                                  \
        " is an array, but its parameter is a Val<T>; pass a value, or check the arguments' order");       \
    static_assert(why != device_scalar, prefix #n                                                          \
                  " is a DeviceScalar, which a Val<T> takes only with the same T, in Queue::launch of a "  \
                  "single kernel; make the parameter a Span<const T>, or wait for its get()");             \
    static_assert(why != host_memory, prefix #n                                                            \
                  " is host memory; copy it to the device with Array<T>(queue, host) and pass that");      \
    static_assert(why != not_an_array,                                                                     \
                  prefix #n " must be device memory; pass an Array<T>, or check the arguments' order");    \
    static_assert(why != element_type,                                                                     \
                  prefix #n " has another element type than its parameter; pass an array of that type");   \
    static_assert(why != read_only, prefix #n                                                              \
                  " is const, but the kernel may write to it; pass a writable one, or give the "           \
                  "parameter const elements, as in Span<const T>");                                        \
    static_assert(why != slice_for_pointer, prefix #n                                                      \
                  " is a slice, for a bare pointer; make the parameter a Span<T>, or pass a whole Array"); \
    static_assert(why != not_local_memory,                                                                 \
                  prefix #n " is for a Local<T>; pass local_memory<T>(count), with the same T");           \
    static_assert(why != not_a_view,                                                                       \
                  prefix #n " is for a View; pass view(array, {rows, columns}) with as many extents");     \
    static_assert(why != not_an_image,                                                                     \
                  prefix #n " is for a Texture<T, D>; pass an Image<T, D>, with the same T and D");        \
  };
// NOLINTEND(bugprone-macro-parentheses)
BOOST_PP_REPEAT_FROM_TO(1, 33, KILN_DETAIL_CHECK, "kiln: argument ")
KILN_DETAIL_CHECK(~, 33, "kiln: an argument at or after position ")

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
    if constexpr (sizeof...(Args) != size) {
      constexpr Mismatch why = sizeof...(Args) < size ? Mismatch::missing : Mismatch::extra;
      static_cast<void>(sizeof(CheckArgument<(why == Mismatch::missing ? sizeof...(Args) : size) + 1, why>));
      return false;
    } else {
      constexpr std::array<Mismatch, size> why{
          Binder<Params>::template mismatch<std::remove_reference_t<Args>>()...};
      constexpr std::size_t first = [](const auto& reasons) {
        std::size_t position = 0;
        while (position != size && reasons[position] == Mismatch::none) ++position;
        return position;
      }(why);
      (static_cast<void>(
           sizeof(CheckArgument<index + 1, (index == first ? why[index] : Mismatch::none), Params, Args>)),
       ...);
      return first == size;
    }
  }

  /// Returns `use(std::span<const Argument>)`. The arguments live only during that call.
  /// `kernel` is anything with `name()` and `parameter_name(index)`.
  template <class Named, class Use, class... Args>
  static auto bind([[maybe_unused]] const Named& kernel, const Use& use, const Args&... arguments) {
    return use(std::span<const Argument>(std::array<Argument, size>{
        Argument(Binder<Params>::bind(arguments, NameOf<Named>{kernel, index}))...}));
  }

  static std::array<std::string_view, size> names([[maybe_unused]] const auto& kernel) {
    return {kernel.parameter_name(index)...};
  }
};

}  // namespace kiln::detail
