// Inclusive and exclusive scans, also known as prefix sums.
#pragma once

#include <kiln/algo/scan/columns.hpp>
#include <kiln/algo/scan/marked.hpp>

namespace kiln {
namespace detail::algo {

/// Scans `size` elements along the middle dimension of `shape`.
template <class T>
void scan_along(Call& call, std::size_t size, const Segments& shape, const ScanSpec<T>& spec) {
  if (shape.inner != 1 || shape.length <= longest_column_part) return scan_columns(call, shape, spec);
  const auto length = call.value(shape.length, "length");
  // No run is longer than a row, so one division serves all its lanes.
  const auto is_edge = [&](const At& at) {
    const auto row = at.frame().value(length);
    const auto place =
        at.run.index(0) % row + static_cast<std::size_t>(at.lane + (spec.initial != nullptr ? 1 : 0));
    return place == 0U || place == row;
  };
  scan_each_segment(call, size, is_edge, spec);
}

/// Adds the input and the output to `call`, and has `run` scan with their `ScanSpec`. What `call` already
/// reads may be read for any element.
template <class T, Input X, class Op>
void scan_into(Call& call, const X& input, const Region& out, const T* initial, const Op& op,
               const auto& run) {
  static_assert(OperatorOn<Op, T>,
                "kiln: an operator takes two Val<T>, as in [](auto a, auto b) { return a * b; }");
  using Total = Accumulator<T, Op>;
  const bool hits_others = call.conflicts_with(out, Reach::anywhere);
  const auto load = input_as<Total>(call, input);
  const StagedOutput destination(call.queue(), out,
                                 hits_others || call.conflicts_with(out, Reach::own_index));
  ScanInput source{.is_overwritten = call.conflicts_with(destination.region(), Reach::anywhere)};
  if constexpr (DeviceElements<X>) source.array = &region_of(input);
  const ArraySlot<T> slot = call.write<T>(destination.region());
  const auto store = [&](const At& at, const Val<Total>& result) { at.store(slot, as<T>(result)); };
  const auto start = initial != nullptr ? std::optional(accumulator_of<Total>(*initial)) : std::nullopt;
  run(ScanSpec<Total>{load, Combine<Total>(op), store, start ? &*start : nullptr, source});
  destination.commit();
}

/// `along` is an `Axis`, or nothing.
template <class T, Input X, class Op, class... Along>
void scan_input(const X& input, const Region& out, const T* initial, const Op& op, const Along&... along) {
  require_size("the output of a scan", out.size(), input.size());
  [[maybe_unused]] const Segments shape{segments_of(along, input)...};
  if (out.size() == 0) return;
  Call call(input.queue(), sizeof...(Along) == 0 ? "scan" : "scan_along_axis");
  algo::scan_into(call, input, out, initial, op, [&](const auto& spec) {
    if constexpr (sizeof...(Along) == 0) {
      algo::scan(call, out.size(), spec);
    } else {
      algo::scan_along(call, out.size(), shape, spec);
    }
  });
}

}  // namespace detail::algo

/// `out[i]` becomes the elements up to and including `i`, combined in order by an associative operator, in
/// the type of `out`; but `half` is summed in `float`. The two may overlap. With an `Axis` in place of the
/// operator, each line along that axis is summed by itself.
template <Input X, Output Out, class Op = Plus>
void inclusive_scan(const X& input, Out&& out, const Op& op = {}) {
  if constexpr (std::same_as<Op, Axis>) {
    detail::algo::scan_input<detail::algo::ElementOf<Out>>(input, region_of(out), nullptr, Plus(), op);
  } else {
    detail::algo::scan_input<detail::algo::ElementOf<Out>>(input, region_of(out), nullptr, op);
  }
}
// These two are more specialized than `std::inclusive_scan`, which a call without `kiln::` may find too.
template <class T, class Op>
void inclusive_scan(const Array<T>& input, Array<T>& out, const Op& op) {
  kiln::inclusive_scan(input, Slice<T>(out), op);
}
template <class T, class Op>
  requires(!std::is_const_v<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would lose for temporaries
void inclusive_scan(Slice<T> input, Slice<T> out, const Op& op) {
  kiln::inclusive_scan(Slice<const T>(input), out, op);
}

/// Scans each line along an axis by itself. `out` has the input's shape, with the last index running fastest.
template <Input X, Output Out, class Op>
void inclusive_scan(const X& input, Out&& out, const Op& op, const Axis& along) {
  detail::algo::scan_input<detail::algo::ElementOf<Out>>(input, region_of(out), nullptr, op, along);
}
// As above.
template <class T, class Op>
void inclusive_scan(const Array<T>& input, Array<T>& out, const Op& op, const Axis& along) {
  kiln::inclusive_scan(input, Slice<T>(out), op, along);
}
template <class T, class Op>
  requires(!std::is_const_v<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would lose for temporaries
void inclusive_scan(Slice<T> input, Slice<T> out, const Op& op, const Axis& along) {
  kiln::inclusive_scan(Slice<const T>(input), out, op, along);
}

/// `out[i]` becomes `initial` and the elements before `i`, combined as by `inclusive_scan`. Here too an
/// `Axis` may take the operator's place.
template <Input X, Output Out, class Op = Plus>
void exclusive_scan(const X& input, Out&& out, const detail::algo::InitialFor<Out>& initial = {},
                    const Op& op = {}) {
  const detail::algo::ElementOf<Out>& first = initial;
  if constexpr (std::same_as<Op, Axis>) {
    detail::algo::scan_input(input, region_of(out), &first, Plus(), op);
  } else {
    detail::algo::scan_input(input, region_of(out), &first, op);
  }
}
// As above, these two keep `std::exclusive_scan` from being chosen.
template <class T, class Initial, class Op>
void exclusive_scan(const Array<T>& input, Array<T>& out, const Initial& initial, const Op& op) {
  kiln::exclusive_scan(input, Slice<T>(out), initial, op);
}
template <class T, class Initial, class Op>
  requires(!std::is_const_v<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would lose for temporaries
void exclusive_scan(Slice<T> input, Slice<T> out, const Initial& initial, const Op& op) {
  kiln::exclusive_scan(Slice<const T>(input), out, initial, op);
}

/// Scans each line along an axis by itself, starting each from `initial`.
template <Input X, Output Out, class Op>
void exclusive_scan(const X& input, Out&& out, const detail::algo::InitialFor<Out>& initial, const Op& op,
                    const Axis& along) {
  const detail::algo::ElementOf<Out>& first = initial;
  detail::algo::scan_input(input, region_of(out), &first, op, along);
}
// As above.
template <class T, class Initial, class Op>
void exclusive_scan(const Array<T>& input, Array<T>& out, const Initial& initial, const Op& op,
                    const Axis& along) {
  kiln::exclusive_scan(input, Slice<T>(out), initial, op, along);
}
template <class T, class Initial, class Op>
  requires(!std::is_const_v<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would lose for temporaries
void exclusive_scan(Slice<T> input, Slice<T> out, const Initial& initial, const Op& op, const Axis& along) {
  kiln::exclusive_scan(Slice<const T>(input), out, initial, op, along);
}

/// Sums each line along an axis, starting from 0.
template <Input X, Output Out>
void exclusive_scan(const X& input, Out&& out, const Axis& along) {
  kiln::exclusive_scan(input, out, {}, Plus(), along);
}

}  // namespace kiln
