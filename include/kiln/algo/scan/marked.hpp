// Scans that start again with each segment, as plain scans of elements that carry marks.
#pragma once

#include <kiln/algo/scan/kernels.hpp>
#include <kiln/lang/struct.hpp>

#include <cstdint>
#include <type_traits>

namespace kiln::detail::algo {

/// Stands for consecutive elements, and holds the combination of those in the last one's segment. The lowest
/// bit of `marks` says whether the last element ends that segment. The others count the ends before it.
template <class T, class Marks = std::uint32_t>
struct Marked {
  BOOST_HANA_DEFINE_STRUCT(Marked, (T, value), (Marks, marks));
};

/// The marks of one element that ends no segment, but follows the end of one.
inline constexpr std::uint32_t follows_an_end = 2;

/// `op` on marked elements. Unless it `counts`, it keeps only whether there is an end, which cannot overflow.
template <class T, class Marks>
struct WithinSegments {
  using Element = Marked<T, Marks>;

  Val<Element> operator()(Builder& k, const Val<Element>& a, const Val<Element>& b) const {
    const auto earlier = k.var(a[&Element::marks]), later = k.var(b[&Element::marks]);
    auto value = k.var(b[&Element::value]);
    k.if_((earlier & 1U) == 0U && later <= 1U, [&] { value = op(k, k.var(a[&Element::value]), value); });
    if (counts) return {value, earlier + (earlier & 1U) + later};
    return {value, later | cast<Marks>(earlier != 0U) << 1};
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

/// Does the scan of `spec` in each segment. `ends` tells the last element of one.
template <class T>
void scan_each_segment(Call& call, std::size_t size, InputSlot<bool> ends, const ScanSpec<T>& spec) {
  using Element = Marked<T>;
  const bool is_exclusive = spec.initial != nullptr;
  const auto initial = is_exclusive ? call.value(*spec.initial, "start") : ValueSlot<T>();
  const auto load = [&](const At& at) {
    const Val<T> value = spec.load(at);
    return Val<Element>(value, cast<std::uint32_t>(ends(at)));
  };
  const auto emit = [&](const At& at, const Val<Element>& prefix) {
    if (!is_exclusive) return spec.emit(at, prefix[&Element::value]);
    Builder& k = at.builder();
    auto result = k.var(at.frame().value(initial));
    k.if_((prefix[&Element::marks] & 1U) == 0U,
          [&] { result = spec.op(k, result, k.var(prefix[&Element::value])); });
    spec.emit(at, result);
  };
  const Element before_all{is_exclusive ? *spec.initial : T{}, 1U};
  scan_marked<T, std::uint32_t>(call, size, {spec.op, false}, load, emit,
                                is_exclusive ? &before_all : nullptr, spec.input);
}

}  // namespace kiln::detail::algo
