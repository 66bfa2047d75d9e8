// Reductions such as `sum`, `min` and `reduce`, of a whole input or along one axis.
#pragma once

#include <kiln/algo/reduce/fold.hpp>
#include <kiln/algo/reduce/segments.hpp>
#include <kiln/lang/builtins/common.hpp>

#include <boost/hana/define_struct.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kiln {
namespace detail::algo {

/// The identity of `Op`. For `SkippingNan` that is a NaN, so that the result is one only if all elements are.
template <class T, class Op>
T start_of(const Queue& /*queue*/, const Op& /*op*/) {
  return identity_of<T, std::conditional_t<std::same_as<Op, Summing>, Plus, Op>>();
}

template <class T, class Op>
T start_of(const Queue& queue, const SkippingNan<Op>& /*op*/) {
  if constexpr (Floating<T>) {
    if (queue.build_options().math != Math::fast)
      return static_cast<T>(std::numeric_limits<float>::quiet_NaN());
  }
  return identity_of<T, Op>();
}

template <class Op, class T, Input X>
void fold_input(const char* name, const X& input, const Region& result) {
  using Total = Accumulator<T, Op>;
  Call call(input.queue(), name);
  const auto load = input_as<Total>(call, input);
  fold(
      call, input.size(), [&](const At& at) { return std::tuple<Val<Total>>(load(at)); },
      reduction<T>(Op(), start_of<T>(input.queue(), Op()), result, sizeof(ElementOf<X>)));
}

template <class Op, class T, Input X>
T fold_to_host(const char* name, const X& input) {
  return read_result<T>(input.queue(), [&](const Region& result) { fold_input<Op, T>(name, input, result); });
}

template <class Op, Input X>
ElementOf<X> extremum(const char* name, const char* kernel, const X& input) {
  require_elements(name, input.size());
  return fold_to_host<Op, ElementOf<X>>(kernel, input);
}

template <class T, Input X, Input Y>
void fold_products(const X& x, const Y& y, const Region& result) {
  using Total = WideSum<T>;
  require_size("the second input of dot", y.size(), x.size());
  Call call(x.queue(), "dot_product");
  const auto load_x = call.input(x);
  const auto load_y = call.input(y);
  const auto product = [&](const At& at) {
    const Val<Total> a = as<Total>(load_x(at));
    return std::tuple<Val<Total>>(as<Total>(a * as<Total>(load_y(at))));
  };
  fold(call, x.size(), product, reduction<T>(Summing(), T{}, result, sizeof(ElementOf<X>)));
}

/// What products are summed in. A signed integer keeps its sign beside an unsigned one of 32 bits.
template <class A, class B>
using ProductOf = std::conditional_t<std::same_as<std::common_type_t<A, B>, unsigned> &&
                                         (std::is_signed_v<A> || std::is_signed_v<B>),
                                     std::int64_t, WideSum<std::common_type_t<A, B>>>;

template <class T>
struct Indexed {
  BOOST_HANA_DEFINE_STRUCT(Indexed, (T, value), (std::uint64_t, index));
};

/// Compares short floats as `float`, since an expression of them is not rounded until it is stored.
template <class T>
using Compared = std::conditional_t<ShortFloat<T>, float, T>;

/// The element whose value `Op` chooses, and of two equals the earlier.
template <class Op>
struct FirstChosen {
  template <class T>
  static Val<bool> is_better(const Val<T>& x, const Val<T>& y) {
    return std::derived_from<Op, Minimum> ? x < y : x > y;
  }

  template <class T>
  static Val<bool> beats(const Val<T>& x, const Val<T>& y) {
    if constexpr (Floating<T>) {
      const auto is_no_better = std::derived_from<Op, Minimum> ? x >= y : x <= y;  // A NaN fails this.
      return !is_no_better && (Extremum<Op> ? y == y : x == x);
    }
    return is_better(x, y);
  }

  template <class T>
  Val<Indexed<T>> operator()(Builder& k, const Val<Indexed<T>>& a, const Val<Indexed<T>>& b) const {
    constexpr auto value = &Indexed<T>::value;
    constexpr auto index = &Indexed<T>::index;
    auto chosen = k.var(a);
    const auto choose = [&] {
      const auto wins = k.var(beats<T>(b[value], a[value])), loses = k.var(beats<T>(a[value], b[value]));
      chosen = select(wins || (b[index] < a[index] && !loses), b, a);
    };
    // This test alone settles most pairs. But a GPU would start no load before the branch above it is taken.
    if (k.target().kind == DeviceKind::cpu) {
      k.if_(!is_better<T>(a[value], b[value]), choose);
    } else {
      choose();
    }
    return chosen;
  }
};

template <class Op>
inline constexpr bool is_choice<FirstChosen<Op>> = true;

/// Writes the `Indexed` element that `Op` chooses to `result`.
template <class Op, Input X>
void fold_indexed(const char* name, const X& input, const Region& result) {
  using T = Compared<ElementOf<X>>;
  require_elements(name, input.size());
  const Indexed<T> none{start_of<T>(input.queue(), Op()), input.size()};
  Call call(input.queue(), name);
  const auto load = call.input(input);
  // The lanes of a run are in order, so they are chosen from without comparing indices of 64 bits.
  const auto best_of_run = [&](const At& at) -> std::optional<std::tuple<Val<Indexed<T>>>> {
    if (at.lane != 0) return std::nullopt;
    Builder& k = at.builder();
    auto best = k.var(Val<T>(load(at)), "best");
    auto place = k.var(0U, "place");
    for (int lane = 1; lane < at.run.width(); ++lane) {
      const auto x = k.var(Val<T>(load(At{at.run, lane})));
      const auto is_chosen = k.var(FirstChosen<Op>::beats(x, best));
      best = select(is_chosen, x, best);
      place = select(is_chosen, static_cast<unsigned>(lane), place);
    }
    return std::tuple(Val<Indexed<T>>(best, at.index() + place));
  };
  fold(call, input.size(), best_of_run, reduction(FirstChosen<Op>(), none, result, sizeof(ElementOf<X>)));
}

template <class Op, Input X>
std::size_t find_extremum(const char* name, const X& input) {
  using T = Compared<ElementOf<X>>;
  const auto found = read_result<Indexed<T>>(
      input.queue(), [&](const Region& result) { fold_indexed<Op>(name, input, result); });
  if constexpr (Floating<T> && !Extremum<Op>) {
    require_number(static_cast<double>(found.value), name);
  }
  return found.index;
}

/// A segment of no elements gives `empty`. If `is_initial`, that is also every segment's initial value.
template <class T, Input X, class Op>
void reduce_input(const X& input, const Segments& segments, const Op& op, const T& empty, bool is_initial,
                  const Region& out) {
  static_assert(OperatorOn<Op, T>,
                "kiln: an operator takes two Val<T>, as in [](auto a, auto b) { return a * b; }");
  require_size("the output of this reduction", out.size(), segments.outer * segments.inner);
  if (segments.length == 0 || out.size() == 0) {
    out.fill(&empty);
    return;
  }
  Call call(input.queue(), "reduce");
  using Total = Accumulator<T, Op>;
  const auto load = input_as<Total>(call, input);
  const auto initial = accumulator_of<Total>(empty);
  reduce_segments<Total, T>(call, segments, load, Combine<Total>(op), is_initial ? &initial : nullptr, out);
}

template <class Op, Input X, class T>
void extremum_along_axis(const char* name, const X& input, const Elements<T>& out, const Axis& along) {
  const Segments segments = segments_of(along, input);
  require_elements(name, segments.length);
  reduce_input(input, segments, Op(), T{}, false, region_of(out));
}

template <class Op, Input X, class Index>
void find_in_segments(const char* name, const X& input, const Elements<Index>& out,
                      const Segments& segments) {
  static_assert(HostInteger<Index>, "kiln: argmin and argmax write indices; give them an output of integers");
  using Found = Indexed<Compared<ElementOf<X>>>;
  require_elements(name, segments.length);
  require_indices(segments, out.size(), static_cast<std::uint64_t>(std::numeric_limits<Index>::max()));
  if (input.size() == 0) return;

  const Region found = scratch_region(input.queue(), out.size(), sizeof(Found));
  if (out.size() == 1) {
    fold_indexed<Op>(name, input, found);
  } else {
    Call search(input.queue(), "find_along_axis");
    const auto load = search.input(input);
    const auto load_indexed = [&](const At& at) { return Val<Found>(load(at), at.index()); };
    const FirstChosen<Op> choose;
    reduce_segments<Found>(search, segments, load_indexed, Combine<Found>(choose), nullptr, found);
  }

  Call call(input.queue(), "indices_along_axis");
  const auto from = call.read<Found>(found);
  const auto to = call.write<Index>(region_of(out));
  const auto inner = call.value(segments.inner, "inner");
  const auto length = call.value(segments.length, "axis_length");
  for_each_index(call, out.size(), [&](Frame& frame, const Val<std::size_t>& i) {
    const auto position = frame.read(from)[i][&Found::index];
    frame.write(to)[i] = cast<Index>(position / frame.value(inner) % frame.value(length));
  });
}

}  // namespace detail::algo

/// Waits for the sum, which is 0 for no elements. Integers are summed in 64 bits, and `half` in `float`.
template <Input X>
[[nodiscard]] auto sum(const X& input) {
  return detail::algo::fold_to_host<detail::algo::Summing, detail::algo::WideSum<typename X::value_type>>(
      "sum", input);
}

/// Queues the sum into the one element of `out`. If that is too narrow an integer, the next wait throws.
template <Input X, Output Out>
void sum(const X& input, Out&& out) {
  detail::algo::require_size("the output of sum", out.size(), 1);
  detail::algo::fold_input<detail::algo::Summing, detail::algo::ElementOf<Out>>("sum", input, region_of(out));
}

/// Waits for the sum of the products, which is taken as by `sum`. Complex numbers are not conjugated.
template <Input X, Input Y>
[[nodiscard]] auto dot(const X& x, const Y& y) {
  using T = detail::algo::ProductOf<typename X::value_type, typename Y::value_type>;
  return detail::algo::read_result<T>(
      x.queue(), [&](const detail::Region& result) { detail::algo::fold_products<T>(x, y, result); });
}

/// Queues the sum of the products into the one element of `out`, which is no narrower than the inputs.
template <Input X, Input Y, Output Out>
void dot(const X& x, const Y& y, Out&& out) {
  using T = detail::algo::ElementOf<Out>;
  static_assert(std::same_as<std::common_type_t<T, typename X::value_type, typename Y::value_type>, T>,
                "kiln: the output of dot is narrower than its inputs; give it their type, or cast them");
  detail::algo::require_size("the output of dot", out.size(), 1);
  detail::algo::fold_products<T>(x, y, region_of(out));
}

/// The least element, or a NaN if there is one. Throws a `UsageError` for no elements.
template <Input X>
[[nodiscard]] auto min(const X& input) {
  return detail::algo::extremum<Minimum>("min", "minimum", input);
}

/// The greatest element, or a NaN if there is one. Throws a `UsageError` for no elements.
template <Input X>
[[nodiscard]] auto max(const X& input) {
  return detail::algo::extremum<Maximum>("max", "maximum", input);
}

/// The first index of what `min` gives. Throws a `UsageError` for no elements.
template <Input X>
[[nodiscard]] std::size_t argmin(const X& input) {
  return detail::algo::find_extremum<Minimum>("argmin", input);
}

/// The first index of what `max` gives. Throws a `UsageError` for no elements.
template <Input X>
[[nodiscard]] std::size_t argmax(const X& input) {
  return detail::algo::find_extremum<Maximum>("argmax", input);
}

/// Queues that index into the one element of `out`, whose integers must be able to hold any index.
///@{
template <Input X, Output Out>
void argmin(const X& input, Out&& out) {
  detail::algo::find_in_segments<Minimum>("argmin", input, out, {.length = input.size()});
}

template <Input X, Output Out>
void argmax(const X& input, Out&& out) {
  detail::algo::find_in_segments<Maximum>("argmax", input, out, {.length = input.size()});
}
///@}

/// The least element that is not NaN, or a NaN if all are. Throws a `UsageError` for no elements.
template <Input X>
[[nodiscard]] auto nanmin(const X& input) {
  return detail::algo::extremum<detail::algo::SkippingNan<Minimum>>("nanmin", "nanmin", input);
}

/// The greatest element that is not NaN, or a NaN if all are. Throws a `UsageError` for no elements.
template <Input X>
[[nodiscard]] auto nanmax(const X& input) {
  return detail::algo::extremum<detail::algo::SkippingNan<Maximum>>("nanmax", "nanmax", input);
}

/// The first index of what `nanmin` gives. Throws a `UsageError` if there is no element other than NaN.
template <Input X>
[[nodiscard]] std::size_t nanargmin(const X& input) {
  return detail::algo::find_extremum<detail::algo::SkippingNan<Minimum>>("nanargmin", input);
}

/// The first index of what `nanmax` gives. Throws a `UsageError` if there is no element other than NaN.
template <Input X>
[[nodiscard]] std::size_t nanargmax(const X& input) {
  return detail::algo::find_extremum<detail::algo::SkippingNan<Maximum>>("nanargmax", input);
}

/// Whether some element is true, as in `any(x > 0)`. It is false for no elements.
template <Input X>
  requires std::same_as<typename X::value_type, bool>
[[nodiscard]] bool any(const X& conditions) {
  return detail::algo::fold_to_host<Maximum, std::uint8_t>("any_of", conditions) == 1;
}

/// Whether every element is true, as in `all(x > 0)`. It is true for no elements.
template <Input X>
  requires std::same_as<typename X::value_type, bool>
[[nodiscard]] bool all(const X& conditions) {
  return detail::algo::fold_to_host<Minimum, std::uint8_t>("all_of", conditions) != 0;
}

/// Waits for `initial` and the elements, combined in order and in the type of `initial`. `op` takes two
/// `Val`s, after an optional `Builder&`. It must be associative, but need not commute.
template <Input X, Storable T, class Op>
[[nodiscard]] T reduce(const X& input, const T& initial, const Op& op) {
  return detail::algo::read_result<T>(input.queue(), [&](const detail::Region& result) {
    detail::algo::reduce_input(input, {.length = input.size()}, op, initial, true, result);
  });
}

/// Queues the same reduction into the one element of `out`, in its type. Throws if `initial` does not fit.
template <Input X, Output Out, class Op>
void reduce(const X& input, Out&& out, const detail::algo::InitialFor<Out>& initial, const Op& op) {
  detail::algo::reduce_input<detail::algo::ElementOf<Out>>(input, {.length = input.size()}, op, initial, true,
                                                           region_of(out));
}
// These two are more specialized than `std::reduce`, which a call without `kiln::` may find too.
template <class T, class Initial, class Op>
void reduce(const Array<T>& input, Array<T>& out, const Initial& initial, const Op& op) {
  kiln::reduce(input, Slice<T>(out), initial, op);
}
template <class T, class Initial, class Op>
  requires(!std::is_const_v<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would lose for temporaries
void reduce(Slice<T> input, Slice<T> out, const Initial& initial, const Op& op) {
  kiln::reduce(Slice<const T>(input), out, initial, op);
}

/// Queues a reduction along one axis. `out` holds the other dimensions, with the last index running fastest.
template <Input X, Output Out, class Op>
void reduce(const X& input, Out&& out, const detail::algo::InitialFor<Out>& initial, const Op& op,
            const Axis& along) {
  detail::algo::reduce_input<detail::algo::ElementOf<Out>>(input, detail::algo::segments_of(along, input), op,
                                                           initial, true, region_of(out));
}

/// Queues the sums along one axis. `out` holds the other dimensions, with the last index running fastest.
template <Input X, Output Out>
void sum(const X& input, Out&& out, const Axis& along) {
  detail::algo::reduce_input(input, detail::algo::segments_of(along, input), detail::algo::Summing(),
                             detail::algo::ElementOf<Out>{}, false, region_of(out));
}

/// Queues the least or greatest elements along one axis into `out`. Throws if the axis is empty.
///@{
template <Input X, Output Out>
void min(const X& input, Out&& out, const Axis& along) {
  detail::algo::extremum_along_axis<Minimum>("min", input, out, along);
}

template <Input X, Output Out>
void max(const X& input, Out&& out, const Axis& along) {
  detail::algo::extremum_along_axis<Maximum>("max", input, out, along);
}

template <Input X, Output Out>
void nanmin(const X& input, Out&& out, const Axis& along) {
  detail::algo::extremum_along_axis<detail::algo::SkippingNan<Minimum>>("nanmin", input, out, along);
}

template <Input X, Output Out>
void nanmax(const X& input, Out&& out, const Axis& along) {
  detail::algo::extremum_along_axis<detail::algo::SkippingNan<Maximum>>("nanmax", input, out, along);
}
///@}

/// Queues the first index on one axis of each least or greatest element into `out`, whose integers must be
/// able to hold any index. Where all elements are NaN, the index is 0. Throws if the axis is empty.
///@{
template <Input X, Output Out>
void argmin(const X& input, Out&& out, const Axis& along) {
  detail::algo::find_in_segments<Minimum>("argmin", input, out, detail::algo::segments_of(along, input));
}

template <Input X, Output Out>
void argmax(const X& input, Out&& out, const Axis& along) {
  detail::algo::find_in_segments<Maximum>("argmax", input, out, detail::algo::segments_of(along, input));
}

template <Input X, Output Out>
void nanargmin(const X& input, Out&& out, const Axis& along) {
  detail::algo::find_in_segments<detail::algo::SkippingNan<Minimum>>("nanargmin", input, out,
                                                                     detail::algo::segments_of(along, input));
}

template <Input X, Output Out>
void nanargmax(const X& input, Out&& out, const Axis& along) {
  detail::algo::find_in_segments<detail::algo::SkippingNan<Maximum>>("nanargmax", input, out,
                                                                     detail::algo::segments_of(along, input));
}
///@}

}  // namespace kiln
