// The wider types in which sums are kept, and the conversions to and from them.
#pragma once

#include <kiln/algo/run.hpp>
#include <kiln/algo/std_operators.hpp>
#include <kiln/group/operators.hpp>
#include <kiln/lang/builtins/common.hpp>

#include <cstdint>
#include <type_traits>

namespace kiln::detail::algo {

/// What a `T` is summed in: a narrower type would soon overflow.
template <class T>
using WideSum = std::conditional_t<
    Integral<T> && (sizeof(Lane<T>) < 8),
    WithLanes<std::conditional_t<std::is_signed_v<Lane<T>>, std::int64_t, std::uint64_t>, lanes_of<T>>,
    std::conditional_t<ShortFloat<Lane<T>>, WithLanes<float, lanes_of<T>>, T>>;

/// The operator of `sum` and its kin, under which integers do not wrap as they do under `Plus`.
struct Summing : Plus {};

/// The type in which `Op` works towards results of `T`.
template <class T, class Op>
using Accumulator =
    std::conditional_t<std::same_as<Op, Summing> ||
                           (ShortFloat<Lane<T>> && (std::same_as<Op, Plus> || std::same_as<Op, std::plus<>>)),
                       WideSum<T>, T>;

/// Adds an input whose elements convert to `T` without narrowing, and returns a function that loads them.
template <class T, Input X>
auto input_as(Call& call, const X& input) {
  return [load = call.input(input)](const At& at) -> Val<T> {
    if constexpr (std::same_as<T, WideSum<ElementOf<X>>>) {
      return as<T>(load(at));  // Vectors widen only on request.
    } else {
      return load(at);
    }
  };
}

/// A host value as its `Accumulator`.
template <class Wide, class T>
Wide accumulator_of(const T& x) {
  if constexpr (Vector<T>) {
    Wide wide{};
    for (int lane = 0; lane < lanes_of<T>; ++lane) wide[lane] = x[lane];
    return wide;
  } else {
    return x;
  }
}

/// An accumulator's `total` as a result. If an integer does not fit, the queue's next wait throws.
template <class Result, class T>
Val<Result> result_of(Builder& k, const Val<T>& total) {
  const Val<Result> result = k.var(as<Result>(total));
  if constexpr (Integral<T> && !std::same_as<T, Result>) {
    const auto fits = [&]() -> Val<bool> {
      if constexpr (Vector<T>) {
        return kiln::all(as<T>(result) == total);
      } else {
        return as<T>(result) == total;
      }
    }();
    k.enforce(
        fits,
        "a sum does not fit its output; give it integers of 64 bits, or let it wrap by reducing with Plus(), "
        "as in reduce(x, out, 0, Plus())");
  }
  return result;
}

}  // namespace kiln::detail::algo
