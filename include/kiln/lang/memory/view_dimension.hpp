// One dimension of a view in a kernel, with its bounds in checked mode.
#pragma once

#include <kiln/lang/logic.hpp>
#include <kiln/lang/memory/pointer.hpp>
#include <kiln/lang/memory/view_shape.hpp>

namespace kiln::detail {

/// What a view counts in. Only global memory can be large enough to need 64 bits.
template <Space In>
using ViewInteger = std::conditional_t<In == Space::global, std::ptrdiff_t, int>;

/// The register `id`, converted to an `Integer` in a register of its own.
template <class Integer>
constexpr Val<Integer> as_integer(Recorder& recorder, Id id) {
  return {Raw{}, recorder, recorder.add({Op::cast, type_of<Integer>}, {id})};
}

template <class Integer>
constexpr Val<Integer> as_integer(Recorder& recorder, const Index& index) {
  return as_integer<Integer>(recorder, index.value().read(recorder));
}

template <class Integer>
constexpr Val<Integer> known_integer(Recorder& recorder, std::ptrdiff_t value) {
  return as_integer<Integer>(recorder, CheckBuilder(recorder).number(static_cast<std::uint64_t>(value)));
}

/// One dimension of a view. A static extent or stride is a constant here, and folds as any other.
template <class Integer>
struct ViewDimension {
  Val<Integer> extent;
  Val<Integer> stride;
  OptionalBounds bounds{};  // NOLINT(readability-redundant-member-init): so that it can be left out

  /// Gives the dimension `d` of a new view its bounds, under the name of the `memory` that it shows.
  constexpr void bound(Recorder& recorder, const OptionalBounds& memory, std::size_t d) {
    if (!memory) return;
    const CheckBuilder checks(recorder);
    const Id mark = recorder.add({Op::constant, type_of<unsigned>, (d + 1) * subject_per_dimension});
    const Id subject = recorder.add({Op::add, type_of<unsigned>}, {memory->subject.read(recorder), mark});
    bounds.reset({recorder, checks.number(0), checks.widen(Access::of(extent)->read(recorder)), subject});
  }

  /// `count` indices from `first` on. Those that lie outside this dimension stay out of bounds.
  [[nodiscard]] constexpr ViewDimension slice(Recorder& recorder, const Index& first,
                                              const Val<Integer>& count) const {
    ViewDimension result{count, stride};
    if (bounds) {
      result.bounds.reset(bounds->advanced(recorder, first.value().read(recorder))
                              .narrowed(recorder, Access::of(count)->read(recorder)));
    }
    return result;
  }
};

/// One check of bounds in place of two, since a place has one. It reports the first of them that fails.
constexpr Id joined_checks(Recorder& recorder, Id first, Id second) {
  const Id passes = recorder.graph().operand(first, 0);
  const auto of_the_failed = [&](Id operand) {
    const Id early = recorder.graph().operand(first, operand);
    const Id late = recorder.graph().operand(second, operand);
    return recorder.add({Op::select, recorder.graph()[early].type}, {passes, late, early});
  };
  const CheckBuilder checks(recorder);
  const Id both = checks.compute(Op::logical_and, passes, recorder.graph().operand(second, 0));
  const Id subject = of_the_failed(2);
  const Id index = of_the_failed(3);
  return checks.check(Fault::out_of_bounds, both, subject, index, of_the_failed(4));
}

/// The bounds of the memory between the lowest and the highest element of a view.
template <class Integer, std::size_t Rank>
constexpr Bounds footprint(Recorder& recorder, const std::array<ViewDimension<Integer>, Rank>& dims,
                           const char* name) {
  const Val<Integer> zero = known_integer<Integer>(recorder, 0);
  Val<Integer> lowest = zero;
  Val<Integer> end = zero + 1;
  for (const ViewDimension<Integer>& dim : dims) {
    const Val<Integer> reach = (dim.extent - 1) * dim.stride;
    lowest += select(reach < 0, reach, zero);
    end += select(reach > 0, reach, zero);
  }
  for (const ViewDimension<Integer>& dim : dims) end = select(dim.extent == 0, lowest, end);
  const CheckBuilder checks(recorder);
  return {recorder, checks.widen(Access::of(lowest)->read(recorder)),
          checks.widen(Access::of(end)->read(recorder)), checks.subject(name)};
}

}  // namespace kiln::detail
