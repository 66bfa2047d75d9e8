#pragma once

#include <string_view>

#include <kiln/lang/span.hpp>

namespace kiln::detail {

/// How a type becomes a kernel's parameter. `declare` extends the signature, and so must be called in order.
/// `bind` turns its result into what the body receives.
template <class P>
struct Parameter {};

template <class P>
concept KernelParameter = requires { &Parameter<P>::declare; };

template <Storable T>
struct Parameter<Val<T>> {
  // A signature may hold neither a `bool` nor, without an extension, a `half`.
  using Bits = std::conditional_t<std::same_as<Lane<T>, half>, WithLanes<std::uint16_t, lanes_of<T>>, T>;
  using Passed = std::conditional_t<Boolean<T>, std::uint8_t, Bits>;

  static constexpr Id declare(Recorder& recorder, std::string_view name) {
    return recorder.add_parameter(type_of<Passed>, recorder.keep_name(name));
  }

  static constexpr Val<T> bind(Recorder& recorder, Id id) {
    if constexpr (std::same_as<Passed, T>) {
      return {Raw{}, recorder, id};
    } else if constexpr (Boolean<T>) {
      return {Cast{}, Val<Passed>(Raw{}, recorder, id)};
    } else {
      return compute<T>(Op::bit_cast, Val<Passed>(Raw{}, recorder, id));
    }
  }
};

template <class T, Space Where>
  requires(Where != Space::private_)
struct Parameter<Pointer<T, Where>> {
  static constexpr Id declare(Recorder& recorder, std::string_view name) {
    return recorder.add_parameter(pointer_type<T, Where>, recorder.keep_name(name));
  }

  static constexpr Pointer<T, Where> bind(Recorder& recorder, Id id) { return {Raw{}, recorder, id}; }
};

template <class T>
struct Parameter<Span<T>> {
  static constexpr Id declare(Recorder& recorder, std::string_view name) {
    const Id pointer = Parameter<Global<T>>::declare(recorder, name);
    const Id offset = recorder.add_parameter(type_of<std::size_t>, recorder.module().keep(name, "_offset"));
    recorder.add_parameter(type_of<std::size_t>, recorder.module().keep(name, "_size"));
    const Id first = recorder.add({Op::rebase, pointer_type<T, Space::global>}, {pointer, offset});
    recorder.add({Op::anchor}, {first});
    return first;
  }

  static constexpr Span<T> bind(Recorder& recorder, Id first) {
    return {{Raw{}, recorder, first}, {Raw{}, recorder, first - 1}};
  }
};

}  // namespace kiln::detail
