#pragma once

#include <kiln/algo/fold.hpp>
#include <kiln/algo/segments.hpp>
#include <kiln/lang/relational.hpp>

#include <boost/hana/define_struct.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kiln {
namespace detail::algo {

/// What a `T` is summed in: narrow types would soon overflow.
template <class T>
using SumOf = std::conditional_t<std::integral<T> && sizeof(T) < sizeof(int),
                                 std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>,
                                 std::conditional_t<std::same_as<T, half>, float, T>>;

template <class Op, class T, Input X>
void fold_input(const char* name, const X& input, const Region& result) {
  Call call(input.queue(), name);
  const auto load = bind_input_as<T>(call, input);
  fold(
      call, input.size(), [&](const At& at) { return std::tuple<Val<T>>(load(at)); },
      reduction<T>(Op(), identity_of<T, Op>(), result, sizeof(ValueOf<X>)));
}

template <class Op, class T, Input X>
T fold_to_host(const char* name, const X& input) {
  return read_result<T>(input.queue(), [&](const Region& result) { fold_input<Op, T>(name, input, result); });
}

template <class T, Input X, Input Y>
void fold_products(const X& x, const Y& y, const Region& result) {
  require_size("the second input of dot", y.size(), x.size());
  Call call(x.queue(), "dot_product");
  const auto load_x = bind_input(call, x);
  const auto load_y = bind_input(call, y);
  const auto product = [&](const At& at) {
    const Val<T> a = as<T>(load_x(at));
    return std::tuple<Val<T>>(as<T>(a * as<T>(load_y(at))));
  };
  fold(call, x.size(), product, reduction<T>(Plus(), T{}, result, sizeof(ValueOf<X>)));
}

template <Input X, Input Y>
using ProductOf = SumOf<std::common_type_t<ValueOf<X>, ValueOf<Y>>>;

template <class T>
struct Indexed {
  BOOST_HANA_DEFINE_STRUCT(Indexed, (T, value), (std::uint64_t, index));
};

/// The element whose value `Op` chooses, and of two equals the earlier.
template <class Op>
struct FirstChosen {
  template <class T>
  Val<Indexed<T>> operator()(Builder& k, const Val<Indexed<T>>& a, const Val<Indexed<T>>& b) const {
    const auto is_better = [](const Val<T>& x, const Val<T>& y) -> Val<bool> {
      return std::same_as<Op, Minimum> ? x < y : x > y;
    };
    const auto beats = [&](const Val<T>& x, const Val<T>& y) -> Val<bool> {
      if constexpr (Floating<T>) return is_better(x, y) || (isnan(y) && !isnan(x));
      return is_better(x, y);
    };
    constexpr auto value = &Indexed<T>::value;
    constexpr auto index = &Indexed<T>::index;
    auto chosen = k.var(a);
    k.if_(!is_better(a[value], b[value]), [&] {  // This alone settles most pairs.
      k.if_(beats(b[value], a[value]) || (b[index] < a[index] && !beats(a[value], b[value])),
            [&] { chosen = b; });
    });
    return chosen;
  }
};

template <class Op>
inline constexpr bool is_commutative<FirstChosen<Op>> = true;

template <class Op, Input X>
std::size_t find_extremum(const char* name, const X& input) {
  using T = ValueOf<X>;
  const Queue& queue = input.queue();
  const Indexed<T> none{start_of_extremum(queue, input.size(), identity_of<T, Op>()), input.size()};
  const auto find = [&](const Region& result) {
    Call call(queue, name);
    const auto load = bind_input(call, input);
    fold(
        call, input.size(), [&](const At& at) { return std::tuple(Val<Indexed<T>>(load(at), at.index())); },
        reduction(FirstChosen<Op>(), none, result, sizeof(T)));
  };
  return read_result<Indexed<T>>(queue, find).index;
}

/// A segment of no elements gives `empty`; the others start with it only if `is_initial`.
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
  const auto load = bind_input_as<T>(call, input);
  reduce_segments<T>(call, segments, load, Combine<T>(op), is_initial ? &empty : nullptr, out);
}

template <class Op, Input X, class T>
void reduce_axis(const X& input, const Elements<T>& out, const Axis& along) {
  reduce_input(input, segments_of(along, input), Op(), identity_of<T, Op>(), false, region_of(out));
}

template <class Op, Input X, class Index>
void find_along_axis(const char* name, const X& input, const Elements<Index>& out, const Axis& along) {
  static_assert(HostInteger<Index>, "kiln: argmin and argmax write indices; give them an output of integers");
  using Found = Indexed<ValueOf<X>>;
  const Segments segments = segments_of(along, input);
  require_indices(segments, out.size(), static_cast<std::uint64_t>(std::numeric_limits<Index>::max()));
  if (input.size() == 0) return region_of(out).fill_with_zeros();

  const Scratch found(input.queue(), out.size(), sizeof(Found));
  Call search(input.queue(), name);
  const auto load = bind_input(search, input);
  const auto load_indexed = [&](const At& at) { return Val<Found>(load(at), at.index()); };
  const FirstChosen<Op> choose;
  reduce_segments<Found>(search, segments, load_indexed, Combine<Found>(choose), nullptr, found.region());

  Call call(input.queue(), "indices_along_axis");
  const auto from = call.read<Found>(found.region());
  const auto to = call.write<Index>(region_of(out));
  const auto inner = call.value(segments.inner, "inner");
  const auto length = call.value(segments.length, "axis_length");
  for_each_index(call, out.size(), [&](Frame& frame, const Val<std::size_t>& i) {
    const auto position = frame.read(from)[i][&Found::index];
    frame.write(to)[i] = cast<Index>(position / frame.value(inner) % frame.value(length));
  });
}

}  // namespace detail::algo

// Those that return a value wait for it. Those that take an output only queue work, and compute in its type.

/// The sum. Booleans and integers narrower than `int` are summed in 64 bits, and `half` in `float`.
template <Input X>
[[nodiscard]] auto sum(const X& input) {
  return detail::algo::fold_to_host<Plus, detail::algo::SumOf<typename X::value_type>>("sum", input);
}

/// Writes the sum to the one element of `out`.
template <Input X, Output Out>
void sum(const X& input, Out&& out) {
  detail::algo::require_size("the output of sum", out.size(), 1);
  detail::algo::fold_input<Plus, detail::algo::ElementOf<Out>>("sum", input, region_of(out));
}

/// The sum of the products. Complex numbers are not conjugated.
template <Input X, Input Y>
[[nodiscard]] auto dot(const X& x, const Y& y) {
  using T = detail::algo::ProductOf<X, Y>;
  return detail::algo::read_result<T>(
      x.queue(), [&](const detail::Region& result) { detail::algo::fold_products<T>(x, y, result); });
}

template <Input X, Input Y, Output Out>
void dot(const X& x, const Y& y, Out&& out) {
  using T = detail::algo::ElementOf<Out>;
  static_assert(std::same_as<std::common_type_t<T, typename X::value_type, typename Y::value_type>, T>,
                "kiln: the output of dot is narrower than its inputs; give it their type, or cast them");
  detail::algo::require_size("the output of dot", out.size(), 1);
  detail::algo::fold_products<T>(x, y, region_of(out));
}

/// The least element. NaNs are passed over, unless all elements are NaN.
template <Input X>
[[nodiscard]] auto min(const X& input) {
  return detail::algo::fold_to_host<Minimum, typename X::value_type>("minimum", input);
}

/// The greatest element. NaNs are passed over, unless all elements are NaN.
template <Input X>
[[nodiscard]] auto max(const X& input) {
  return detail::algo::fold_to_host<Maximum, typename X::value_type>("maximum", input);
}

/// The first index of what `min` gives; 0 if there are no elements.
template <Input X>
[[nodiscard]] std::size_t argmin(const X& input) {
  return detail::algo::find_extremum<Minimum>("argmin", input);
}

/// The first index of what `max` gives; 0 if there are no elements.
template <Input X>
[[nodiscard]] std::size_t argmax(const X& input) {
  return detail::algo::find_extremum<Maximum>("argmax", input);
}

template <Input X>
  requires std::same_as<typename X::value_type, bool>
[[nodiscard]] bool any(const X& conditions) {
  return detail::algo::fold_to_host<Maximum, std::uint8_t>("any_of", conditions) == 1;
}

template <Input X>
  requires std::same_as<typename X::value_type, bool>
[[nodiscard]] bool all(const X& conditions) {
  return detail::algo::fold_to_host<Minimum, std::uint8_t>("all_of", conditions) != 0;
}

/// `initial` and the elements, combined in order by an associative operator, in the type of `initial`.
template <Input X, Storable T, class Op>
[[nodiscard]] T reduce(const X& input, const T& initial, const Op& op) {
  return detail::algo::read_result<T>(input.queue(), [&](const detail::Region& result) {
    detail::algo::reduce_input(input, {.length = input.size()}, op, initial, true, result);
  });
}

template <Input X, Output Out, class Op>
void reduce(const X& input, Out&& out, const detail::algo::ElementOf<Out>& initial, const Op& op) {
  detail::algo::reduce_input(input, {.length = input.size()}, op, initial, true, region_of(out));
}

// Where both are visible, these are more specialized than std::reduce.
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

// Along an axis. `out` holds the other dimensions, with the last index running fastest.

template <Input X, Output Out, class Op>
void reduce(const X& input, Out&& out, const detail::algo::ElementOf<Out>& initial, const Op& op,
            const Axis& along) {
  detail::algo::reduce_input(input, detail::algo::segments_of(along, input), op, initial, true,
                             region_of(out));
}

template <Input X, Output Out>
void sum(const X& input, Out&& out, const Axis& along) {
  detail::algo::reduce_axis<Plus>(input, out, along);
}

template <Input X, Output Out>
void min(const X& input, Out&& out, const Axis& along) {
  detail::algo::reduce_axis<Minimum>(input, out, along);
}

template <Input X, Output Out>
void max(const X& input, Out&& out, const Axis& along) {
  detail::algo::reduce_axis<Maximum>(input, out, along);
}

/// Writes, as integers, where on the axis the first of the least elements is; 0 if the axis is empty.
template <Input X, Output Out>
void argmin(const X& input, Out&& out, const Axis& along) {
  detail::algo::find_along_axis<Minimum>("argmin_along_axis", input, out, along);
}

/// The same for the greatest.
template <Input X, Output Out>
void argmax(const X& input, Out&& out, const Axis& along) {
  detail::algo::find_along_axis<Maximum>("argmax_along_axis", input, out, along);
}

}  // namespace kiln
