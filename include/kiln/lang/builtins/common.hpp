#pragma once

#include <kiln/lang/builtins/integer.hpp>
#include <kiln/lang/builtins/math.hpp>

namespace kiln {
namespace detail {

/// OpenCL leaves `min`, `max` and `clamp` undefined for infinities, so floating arguments go to `fmin` and
/// `fmax`.
template <FixedString ForIntegers, FixedString ForReals>
struct OrderRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    using T = Common<X...>;
    if constexpr (Boolean<T>) {
      return Val<T>(Cast{}, record(as<IntOf<T>>(x)...));
    } else {
      return builtin<T>(Floating<T> ? ForReals.text : ForIntegers.text, operand<T>(x)...);
    }
  }
};

using MinRule = OrderRule<"min", "fmin">;
using MaxRule = OrderRule<"max", "fmax">;

struct ClampRule {
  template <class X, class Low, class High>
  static constexpr auto record(const X& x, const Low& low, const High& high) {
    using T = Common<X, Low, High>;
    if constexpr (Floating<T>) {
      return MinRule::record(MaxRule::record(operand<T>(x), low), high);
    } else {
      return OrderRule<"clamp", "clamp">::record(x, low, high);
    }
  }
};

struct AbsRule {
  template <class T>
  static constexpr Val<T> record(const Val<T>& x) {
    if constexpr (Floating<T>) {
      return builtin<T>("fabs", x);
    } else if constexpr (std::is_signed_v<Lane<T>>) {
      return as<T>(builtin<UnsignedOf<T>>("abs", x));
    } else {
      return x;
    }
  }
};

}  // namespace detail

/// The magnitude, in the argument's own type.
template <detail::Operands X>
constexpr auto abs(const X& x) {
  return detail::apply<detail::AbsRule>(x);
}

/// The smaller; of a number and a NaN, the number.
template <class X, detail::Operands<X> Y>
constexpr auto min(const X& x, const Y& y) {
  return detail::apply<detail::MinRule>(x, y);
}

/// The larger; of a number and a NaN, the number.
template <class X, detail::Operands<X> Y>
constexpr auto max(const X& x, const Y& y) {
  return detail::apply<detail::MaxRule>(x, y);
}

template <class X, class Y, detail::Operands<X, Y> Z>
constexpr auto clamp(const X& x, const Y& low, const Z& high) {
  return detail::apply<detail::ClampRule>(x, low, high);
}

// Where both are visible, these are more specialized than the standard library's templates.
template <detail::Numeric T>
constexpr Val<T> min(const Val<T>& x, const Val<T>& y) {
  return detail::MinRule::record(x, y);
}

template <detail::Numeric T>
constexpr Val<T> max(const Val<T>& x, const Val<T>& y) {
  return detail::MaxRule::record(x, y);
}

template <detail::Numeric T>
constexpr Val<T> clamp(const Val<T>& x, const Val<T>& low, const Val<T>& high) {
  return detail::ClampRule::record(x, low, high);
}

template <detail::Operands X>
constexpr auto degrees(const X& x) {
  return detail::apply<detail::RealRule<"degrees">>(x);
}

template <detail::Operands X>
constexpr auto radians(const X& x) {
  return detail::apply<detail::RealRule<"radians">>(x);
}

template <detail::Operands X>
constexpr auto sign(const X& x) {
  return detail::apply<detail::RealRule<"sign">>(x);
}

template <class X, detail::Operands<X> Y>
constexpr auto step(const X& edge, const Y& x) {
  return detail::apply<detail::RealRule<"step">>(edge, x);
}

template <class X, class Y, detail::Operands<X, Y> Z>
constexpr auto mix(const X& x, const Y& y, const Z& weight) {
  return detail::apply<detail::RealRule<"mix">>(x, y, weight);
}

template <class X, class Y, detail::Operands<X, Y> Z>
constexpr auto smoothstep(const X& low, const Y& high, const Z& x) {
  return detail::apply<detail::RealRule<"smoothstep">>(low, high, x);
}

}  // namespace kiln
