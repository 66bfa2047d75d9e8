// Scans that start again with each segment, as plain scans of elements that carry marks.
#pragma once

#include <kiln/algo/scan/kernels.hpp>
#include <kiln/lang/cast.hpp>
#include <kiln/lang/struct.hpp>

#include <cstdint>
#include <type_traits>

namespace kiln::detail::algo {

/// Stands for consecutive elements, and holds the combination of those in the last one's segment. Above its
/// lowest bit, `marks` counts the segments that begin among them. That bit is the last element's own.
template <class T, class Marks = std::uint32_t>
struct Marked {
  BOOST_HANA_DEFINE_STRUCT(Marked, (T, value), (Marks, marks));
};

/// The marks of one element that begins a segment.
inline constexpr std::uint32_t begins_segment = 2;

/// `op` on marked elements. Unless it `counts`, it keeps only whether a segment begins, which cannot
/// overflow.
template <class T, class Marks>
struct WithinSegments {
  using Element = Marked<T, Marks>;

  Val<Element> operator()(Builder& k, const Val<Element>& a, const Val<Element>& b) const {
    const auto earlier = k.var(a[&Element::marks]), later = k.var(b[&Element::marks]);
    auto value = k.var(b[&Element::value]);
    k.if_(later < begins_segment, [&] { value = op(k, k.var(a[&Element::value]), value); });
    return {value, counts ? (earlier & ~Marks{1}) + later : earlier | later};
  }

  Combine<T> op;
  bool counts;
};

/// Scans the marked elements of `load` under `op`.
template <class T, class Marks>
void scan_marked(Call& call, std::size_t size, const WithinSegments<T, Marks>& op,
                 std::type_identity_t<InputSlot<Marked<T, Marks>>> load,
                 std::type_identity_t<FunctionRef<void(const At&, const Val<Marked<T, Marks>>&)>> emit,
                 const std::type_identity_t<Marked<T, Marks>>* initial, ScanInput input) {
  // The inner operator stands for the whole, which saves the host a recording if it is the library's.
  op.op.add_to_key(call);
  call.key(op.counts);
  input.is_marked = true;
  scan<Marked<T, Marks>>(call, size, {load, Combine<Marked<T, Marks>>(op), emit, initial, input, true});
}

/// Does the scan of `spec` in each segment. `is_edge` tells the first element of one, or in an exclusive scan
/// the last. No result there depends on that element, so the next segment's initial value takes its place.
template <class T>
void scan_each_segment(Call& call, std::size_t size, InputSlot<bool> is_edge, const ScanSpec<T>& spec) {
  using Element = Marked<T>;
  const bool is_exclusive = spec.initial != nullptr;
  const auto initial = is_exclusive ? call.value(*spec.initial, "start") : ValueSlot<T>();
  const auto load = [&](const At& at) {
    const Val<T> value = at.builder().var(spec.load(at));
    const Val<bool> begins = at.builder().var(is_edge(at));
    return Val<Element>(is_exclusive ? Val<T>(select(begins, at.frame().value(initial), value)) : value,
                        select(begins, begins_segment, 0U));
  };
  const auto emit = [&](const At& at, const Val<Element>& prefix) { spec.emit(at, prefix[&Element::value]); };
  const Element before_all{is_exclusive ? *spec.initial : T{}, begins_segment};
  scan_marked<T, std::uint32_t>(call, size, {spec.op, false}, load, emit,
                                is_exclusive ? &before_all : nullptr, spec.input);
}

}  // namespace kiln::detail::algo
