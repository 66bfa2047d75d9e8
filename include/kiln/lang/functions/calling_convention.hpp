// How values, pointers and spans are passed to a device function.
#pragma once

#include <kiln/lang/memory/span.hpp>

namespace kiln::detail {

/// An argument in the emitted call. A span, or a checked pointer, becomes several.
struct FlatArgument {
  Id value = 0;
  const char* suffix = "";  ///< For its parameter's name.
};

/// `flatten` lists the arguments that the caller passes for a `P`. `rebuild` makes the `P` again in the
/// callee, whose parameters for them are the nodes from `first` on.
template <class P>
struct CallingConvention {
  static_assert(never<P>,
                "kiln: a function takes traced values, pointers, spans, views and textures; capture a host "
                "value instead");
};

template <class P>
struct PassedAsOneValue {
  static constexpr void flatten(Recorder& recorder, const P& value, List<FlatArgument>& flat) {
    flat.push({Access::of(value)->read(recorder)});
  }
  static constexpr P rebuild(Recorder& recorder, Id first) { return {Raw{}, recorder, first}; }
};

template <class T>
struct CallingConvention<Val<T>> : PassedAsOneValue<Val<T>> {};

/// A compile-time constant specializes the function, and needs no parameter.
template <IntegralConstant C>
struct CallingConvention<C> {
  static constexpr void flatten(Recorder& /*recorder*/, const C& /*value*/, List<FlatArgument>& /*flat*/) {}
  static constexpr C rebuild(Recorder& /*recorder*/, Id /*first*/) { return {}; }
};

template <class T, Space In>
struct CallingConvention<Pointer<T, In>> {
  static constexpr void flatten(Recorder& recorder, const Pointer<T, In>& pointer, List<FlatArgument>& flat) {
    flat.push({Access::of(pointer)->read(recorder)});
    if (const OptionalBounds& bounds = Access::bounds(pointer)) {
      flat.push({bounds->begin.read(recorder), "_begin"});
      flat.push({bounds->end.read(recorder), "_end"});
      flat.push({bounds->subject.read(recorder), "_name"});
    }
  }

  static constexpr Pointer<T, In> rebuild(Recorder& recorder, Id first) {
    return {recorder, first, [&] { return Bounds(recorder, first + 1, first + 2, first + 3); }};
  }
};

template <class T>
struct CallingConvention<Span<T>> {
  static constexpr void flatten(Recorder& recorder, const Span<T>& span, List<FlatArgument>& flat) {
    flat.push({Access::of(span.size())->read(recorder), "_size"});
    CallingConvention<Global<T>>::flatten(recorder, span.data(), flat);
  }

  static constexpr Span<T> rebuild(Recorder& recorder, Id first) {
    return {CallingConvention<Global<T>>::rebuild(recorder, first + 1), {Raw{}, recorder, first}};
  }
};

}  // namespace kiln::detail
