#pragma once

#include <kiln/lang/memory/span.hpp>

namespace kiln::detail {

/// One parameter's worth of an argument. A span, or a checked pointer, has several.
struct Part {
  Id value = 0;
  const char* suffix = "";  ///< For its parameter's name.
};

/// How a type crosses into a device function. `give` lists its parts in the caller. `take` rebuilds it in the
/// callee, whose parameters for them are the nodes from `first` on.
template <class P>
struct Passing {
  static_assert(never<P>,
                "kiln: a function takes traced values, pointers, spans, views and textures; capture a host "
                "value instead");
};

template <class T>
struct Passing<Val<T>> {
  static constexpr void give(Recorder& recorder, const Val<T>& value, List<Part>& parts) {
    parts.push({Access::of(value)->read(recorder)});
  }
  static constexpr Val<T> take(Recorder& recorder, Id first) { return {Raw{}, recorder, first}; }
};

/// A compile-time constant specializes the function, and needs no parameter.
template <IntegralConstant C>
struct Passing<C> {
  static constexpr void give(Recorder& /*recorder*/, const C& /*value*/, List<Part>& /*parts*/) {}
  static constexpr C take(Recorder& /*recorder*/, Id /*first*/) { return {}; }
};

template <class T, Space In>
struct Passing<Pointer<T, In>> {
  static constexpr void give(Recorder& recorder, const Pointer<T, In>& pointer, List<Part>& parts) {
    parts.push({Access::of(pointer)->read(recorder)});
    if (const OptionalBounds& bounds = Access::bounds(pointer)) {
      parts.push({bounds->begin.read(recorder), "_begin"});
      parts.push({bounds->end.read(recorder), "_end"});
      parts.push({bounds->subject.read(recorder), "_name"});
    }
  }

  static constexpr Pointer<T, In> take(Recorder& recorder, Id first) {
    return {recorder, first, [&] { return Bounds(recorder, first + 1, first + 2, first + 3); }};
  }
};

template <class T>
struct Passing<Span<T>> {
  static constexpr void give(Recorder& recorder, const Span<T>& span, List<Part>& parts) {
    parts.push({Access::of(span.size())->read(recorder), "_size"});
    Passing<Global<T>>::give(recorder, span.data(), parts);
  }

  static constexpr Span<T> take(Recorder& recorder, Id first) {
    return {Passing<Global<T>>::take(recorder, first + 1), {Raw{}, recorder, first}};
  }
};

}  // namespace kiln::detail
