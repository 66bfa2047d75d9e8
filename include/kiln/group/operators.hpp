// The operators that collectives and algorithms combine values with, and how any operator is applied.
#pragma once

#include <concepts>

#include <kiln/lang/builder.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>

namespace kiln {

/// Adds. Collectives take any associative operator, but only this, `Minimum` and `Maximum` are instructions.
struct Plus {
  constexpr auto operator()(const auto& a, const auto& b) const { return a + b; }  ///< The sum.
};

/// Takes the smaller. Of a number and a NaN, that is the number.
struct Minimum {
  constexpr auto operator()(const auto& a, const auto& b) const { return kiln::min(a, b); }  ///< Calls `min`.
};

/// Takes the larger. Of a number and a NaN, that is the number.
struct Maximum {
  constexpr auto operator()(const auto& a, const auto& b) const { return kiln::max(a, b); }  ///< Calls `max`.
};

/// Combines two `Val<T>`, as `op(a, b)` or, as a device function does, `op(k, a, b)`.
template <class Op, class T>
concept OperatorOn = std::invocable<const Op&, const Val<T>&, const Val<T>&> ||
                     std::invocable<const Op&, Builder&, const Val<T>&, const Val<T>&>;

namespace detail::collective {

/// How both PTX and OpenCL C spell an operator; null for one of the user's.
template <class Op>
inline constexpr const char* operator_name = std::same_as<Op, Plus>      ? "add"
                                             : std::same_as<Op, Minimum> ? "min"
                                             : std::same_as<Op, Maximum> ? "max"
                                                                         : nullptr;

template <class Op>
concept KnownOperator = operator_name<Op> != nullptr;

/// The type in which `Op` combines values of `T`. A sum in `half` would stop growing at 2048 times its terms.
template <class T, class Op>
struct Accumulation {
  using type = T;
};

template <Floating T>
  requires ShortFloat<Lane<T>>
struct Accumulation<T, Plus> {
  using type = WithLanes<float, lanes_of<T>>;
};

template <class T, class Op>
using Accumulator = typename Accumulation<T, Op>::type;

/// To or from an accumulator.
template <class To, class From>
constexpr Val<To> converted(const Val<From>& x) {
  if constexpr (std::same_as<To, From>) {
    return x;
  } else {
    return cast<To>(x);
  }
}

template <class Op, class T>
constexpr Val<Accumulator<T, Op>> widened(const Val<T>& x) {
  return converted<Accumulator<T, Op>>(x);
}

/// `op(a, b)` as a `T`: small integers are promoted on the way, and wrap on return.
template <class T, class Op>
constexpr Val<T> combine(Builder& k, const Op& op, const Val<T>& a, const Val<T>& b) {
  const auto result = [&] {
    if constexpr (std::invocable<const Op&, const Val<T>&, const Val<T>&>) {
      return op(a, b);
    } else {
      return op(k, a, b);
    }
  }();
  if constexpr (Integral<T>) {
    return as<T>(result);
  } else {
    return result;
  }
}

/// `op(a, b)` where `has_a` holds, else `b`. The operator never sees an `a` that is not there.
template <class T, class Op>
constexpr Val<T> combine_if(Builder& k, const Val<bool>& has_a, const Op& op, const Val<T>& a,
                            const Val<T>& b) {
  auto result = k.var(b);
  k.if_(has_a, [&] { result = combine(k, op, a, result); });
  return result;
}

/// What a scan tells one work-item. `before` combines the earlier items, and means nothing in the first.
template <class T>
struct Prefix {
  Val<T> before;
  Val<T> total;
};

}  // namespace detail::collective
}  // namespace kiln
