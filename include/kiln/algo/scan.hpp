// Inclusive and exclusive scans, also known as prefix sums.
#pragma once

#include <kiln/algo/scan/kernels.hpp>

namespace kiln {
namespace detail::algo {

template <class T, Input X, class Op>
void scan_input(const X& input, const Region& out, const T* initial, const Op& op) {
  static_assert(OperatorOn<Op, T>,
                "kiln: an operator takes two Val<T>, as in [](auto a, auto b) { return a * b; }");
  require_size("the output of a scan", out.size(), input.size());
  if (out.size() == 0) return;
  Call call(input.queue(), "scan");
  using Total = Accumulator<T, Op>;
  const auto load = input_as<Total>(call, input);
  const StagedOutput destination(call, out, Reach::own_index);
  ScanInput source{.is_overwritten = call.conflicts_with(destination.region(), Reach::anywhere)};
  if constexpr (DeviceElements<X>) source.array = &region_of(input);
  const ArraySlot<T> slot = call.write<T>(destination.region());
  const auto store = [&](const At& at, const Val<Total>& result) { at.store(slot, as<T>(result)); };
  const auto start = initial != nullptr ? std::optional(accumulator_of<Total>(*initial)) : std::nullopt;
  scan<Total>(call, out.size(), {load, Combine<Total>(op), store, start ? &*start : nullptr, source});
  destination.commit();
}

}  // namespace detail::algo

/// `out[i]` becomes the elements up to and including `i`, combined in order by an associative operator, in
/// the type of `out`; but `half` is summed in `float`. The two may overlap.
template <Input X, Output Out, class Op = Plus>
void inclusive_scan(const X& input, Out&& out, const Op& op = {}) {
  detail::algo::scan_input<detail::algo::ElementOf<Out>>(input, region_of(out), nullptr, op);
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

/// `out[i]` becomes `initial` and the elements before `i`, combined as by `inclusive_scan`.
template <Input X, Output Out, class Op = Plus>
void exclusive_scan(const X& input, Out&& out, const detail::algo::InitialFor<Out>& initial = {},
                    const Op& op = {}) {
  const detail::algo::ElementOf<Out>& first = initial;
  detail::algo::scan_input(input, region_of(out), &first, op);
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

}  // namespace kiln
