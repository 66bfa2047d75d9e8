// How values, pointers and spans become a kernel's parameters.
#pragma once

#include <string_view>

#include <kiln/emit/generated.hpp>
#include <kiln/lang/memory/span.hpp>

namespace kiln::detail {

/// How a type becomes a kernel's parameter. `declare` extends the signature, and so must be called in order.
/// `bind` turns its result into what the body receives. `describe` is for hosts in other languages.
template <class P>
struct Parameter {};

template <class P>
concept KernelParameter = requires { &Parameter<P>::declare; };

template <Storable T>
struct Parameter<Val<T>> {
  // A signature may hold neither a `bool` nor, without an extension, a `half`.
  using Bits = std::conditional_t<ShortFloat<Lane<T>>, WithLanes<std::uint16_t, lanes_of<T>>, T>;
  static constexpr bool is_boolean = type_of<T>.scalar == Scalar::boolean;  // Or an enum over `bool`.
  using Passed = std::conditional_t<is_boolean, std::uint8_t, Bits>;

  static constexpr DeclaredParameter describe() { return {DeclaredParameter::Kind::value, type_of<T>}; }

  static constexpr Id declare(Recorder& recorder, std::string_view name) {
    return recorder.add_parameter(type_of<Passed>, recorder.keep_name(name));
  }

  static constexpr Val<T> bind(Recorder& recorder, Id id) {
    if constexpr (std::same_as<Passed, T>) {
      return {Raw{}, recorder, id};
    } else if constexpr (Boolean<T>) {
      return {Cast{}, Val<Passed>(Raw{}, recorder, id)};
    } else if constexpr (is_boolean) {
      return compute<T>(Op::bit_cast, Parameter<Val<bool>>::bind(recorder, id));
    } else {
      return compute<T>(Op::bit_cast, Val<Passed>(Raw{}, recorder, id));
    }
  }
};

template <class T, Space In>
  requires(In != Space::private_)
struct Parameter<Pointer<T, In>> {
  static constexpr DeclaredParameter describe() {
    return {DeclaredParameter::Kind::pointer, pointer_type<T, In>};
  }

  static constexpr Id declare(Recorder& recorder, std::string_view name) {
    const Id pointer = recorder.add_parameter(pointer_type<T, In>, recorder.keep_name(name));
    if (recorder.is_checked()) {
      recorder.add_hidden(type_of<std::size_t>, recorder.module().keep(name, "_bytes"),
                          recorder.function().declared - 1);
    }
    return pointer;
  }

  static constexpr Pointer<T, In> bind(Recorder& recorder, Id pointer) {
    return {recorder, pointer, [&] {
              const CheckBuilder checks(recorder);
              const Id count =
                  checks.compute(Op::divide, checks.widen(pointer + 1), checks.number(sizeof(T)));
              return whole_bounds(recorder, count, recorder.graph()[pointer].name);
            }};
  }
};

/// Declares a pointer, an offset and what `declare_rest` adds. Returns the pointer plus the offset.
template <class T>
constexpr Id declare_with_offset(Recorder& recorder, std::string_view name, const auto& declare_rest) {
  const Id pointer = recorder.add_parameter(pointer_type<T, Space::global>, recorder.keep_name(name));
  const Id offset = recorder.add_parameter(type_of<std::size_t>, recorder.module().keep(name, "_offset"));
  declare_rest();
  const Id first = recorder.add({Op::rebase, pointer_type<T, Space::global>}, {pointer, offset});
  recorder.add({Op::anchor}, {first});
  return first;
}

template <class T>
struct Parameter<Span<T>> {
  static constexpr DeclaredParameter describe() {
    return {DeclaredParameter::Kind::span, pointer_type<T, Space::global>};
  }

  static constexpr Id declare(Recorder& recorder, std::string_view name) {
    return declare_with_offset<T>(recorder, name, [&] {
      recorder.add_parameter(type_of<std::size_t>, recorder.module().keep(name, "_size"));
    });
  }

  static constexpr Span<T> bind(Recorder& recorder, Id first) {
    const Id size = first - 1;
    const char* const name = recorder.graph()[recorder.graph().operand(first, 0)].name;
    return {{recorder, first, [&] { return whole_bounds(recorder, size, name); }}, {Raw{}, recorder, size}};
  }
};

}  // namespace kiln::detail
