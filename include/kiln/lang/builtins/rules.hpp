// The rules that ir/builtins.def names: each checks and converts a built-in's operands, and records the call.
#pragma once

#include <kiln/lang/logic.hpp>
#include <kiln/lang/operators.hpp>

namespace kiln::detail {

template <class T>
using IntOf = WithLanes<int, lanes_of<T>>;

template <std::size_t Bytes>
using UnsignedOfSize =
    std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>;

/// Floating arguments of one type, and a result of that type or of the one that `Result` makes of it.
template <FixedString Name, template <class> class Result = std::type_identity_t>
struct RealRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    return builtin<Result<RealOf<X...>>>(Name.text, operand<RealOf<X...>>(x)...);
  }
};

template <FixedString Name>
using ExponentRule = RealRule<Name, IntOf>;
template <FixedString Name>
using TestRule = RealRule<Name, MaskOf>;

/// A floating argument and an `int`.
template <FixedString Name>
struct ScaleRule {
  template <class X, class N>
  static constexpr auto record(const X& x, const N& n) {
    using T = RealOf<X>;
    const Val<IntOf<T>>& exponent = n;
    if constexpr (ShortFloat<Lane<T>>) {
      return unrounded<T>(record(as<WithLanes<float, lanes_of<T>>>(x), exponent));
    } else {
      return builtin<T>(Name.text, as<T>(x), exponent);
    }
  }
};

template <FixedString Name>
struct NextAfterRule {
  template <class X, class Y>
  static constexpr auto record(const X& x, const Y& y) {
    static_assert(
        sizeof(Lane<RealOf<X, Y>>) > 2,
        "kiln: nextafter takes float or double; step the bits of a half or a bfloat16 with bit_cast");
    return RealRule<Name>::record(x, y);
  }
};

/// The faster, less exact functions, which exist for `float` alone.
template <FixedString Name>
struct ApproximateRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    static_assert(std::same_as<Lane<Common<X...>>, float>,
                  "kiln: native_ and half_ functions take float; use cast<float>(x), or the exact function");
    return RealRule<Name>::record(x...);
  }
};

template <class T>
using UnsignedOf = WithLanes<std::make_unsigned_t<Lane<T>>, lanes_of<T>>;

/// Integer arguments of one type, and a result of that type or of the unsigned type of the same width.
template <FixedString Name, bool IsUnsigned = false>
struct IntegerRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    using T = IntegerOf<X...>;
    static_assert((Integral<Plain<X>> && ...) && !Boolean<T>,
                  "kiln: this function takes integers; convert with cast<T>(x)");
    return builtin<std::conditional_t<IsUnsigned, UnsignedOf<T>, T>>(Name.text, operand<T>(x)...);
  }
};

template <FixedString Name>
using UnsignedRule = IntegerRule<Name, true>;

template <FixedString Name>
struct Integer24Rule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    static_assert(sizeof(Lane<IntegerOf<X...>>) == 4,
                  "kiln: mul24 and mad24 take 32-bit integers; convert with cast<int>(x)");
    return IntegerRule<Name>::record(x...);
  }
};

template <FixedString Name>
struct UpsampleRule {
  template <class High, class Low>
  static constexpr auto record(const High& high, const Low& low) {
    using T = Plain<High>;
    constexpr std::size_t bytes = sizeof(Lane<T>);
    static_assert(Integral<T> && bytes < 8,
                  "kiln: upsample joins integers of 8, 16 or 32 bits; convert with cast<T>(x)");
    using Bits = UnsignedOfSize<2 * bytes>;
    using Wide = std::conditional_t<std::is_signed_v<Lane<T>>, std::make_signed_t<Bits>, Bits>;
    const Val<UnsignedOf<T>>& bottom = low;
    return builtin<WithLanes<Wide, lanes_of<T>>>(Name.text, as<T>(high), bottom);
  }
};

/// OpenCL leaves `min`, `max` and `clamp` undefined for infinities, so floats go to `fmin` and `fmax`.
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

template <FixedString Name>
using MinRule = OrderRule<Name, "fmin">;
template <FixedString Name>
using MaxRule = OrderRule<Name, "fmax">;

template <FixedString Name>
struct ClampRule {
  template <class X, class Low, class High>
  static constexpr auto record(const X& x, const Low& low, const High& high) {
    using T = Common<X, Low, High>;
    if constexpr (Floating<T>) {
      return MinRule<"min">::record(MaxRule<"max">::record(operand<T>(x), low), high);
    } else {
      return OrderRule<Name, Name>::record(x, low, high);
    }
  }
};

template <FixedString Name>
struct AbsRule {
  template <class T>
  static constexpr Val<T> record(const Val<T>& x) {
    if constexpr (Floating<T>) {
      return builtin<T>("fabs", x);
    } else if constexpr (std::is_signed_v<Lane<T>>) {
      return as<T>(builtin<UnsignedOf<T>>(Name.text, x));
    } else {
      return x;
    }
  }
};

/// Floating vectors of up to four lanes, and a result that is one number or such a vector.
template <FixedString Name, bool IsVector>
struct GeometricRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    using T = Common<X...>;
    static_assert(
        Floating<T> && lanes_of<T> <= 4,
        "kiln: geometric functions take floating vectors of up to 4 lanes; cast or swizzle the argument");
    static_assert(std::same_as<Lane<T>, float> || !std::string_view(Name.text).starts_with("fast_"),
                  "kiln: fast_ functions take float; use cast<float>(x), or the exact function");
    return builtin<std::conditional_t<IsVector, T, Lane<T>>>(Name.text, operand<T>(x)...);
  }
};

template <FixedString Name>
using LengthRule = GeometricRule<Name, false>;
template <FixedString Name>
using DirectionRule = GeometricRule<Name, true>;

template <FixedString Name>
struct CrossRule {
  template <class X, class Y>
  static constexpr auto record(const X& x, const Y& y) {
    static_assert(lanes_of<Common<X, Y>> >= 3, "kiln: cross takes vectors of 3 or 4 lanes");
    return DirectionRule<Name>::record(x, y);
  }
};

template <FixedString Name>
struct NormalRule {
  template <class X>
  static constexpr auto record(const X& x) {
    static_assert(sizeof(Lane<RealOf<X>>) > 2,
                  "kiln: isnormal takes float or double; compare a half's magnitude with 0x1p-14, or cast a "
                  "bfloat16 to float");
    return TestRule<Name>::record(x);
  }
};

template <FixedString Name>
struct BitSelectRule {
  template <class... X>
  static constexpr auto record(const X&... x) {
    using T = IntegerOf<X...>;
    static_assert(!Boolean<T>, "kiln: bitselect takes numbers; use select for booleans");
    if constexpr (ShortFloat<Lane<T>>) {  // Computed through `float`, it would pick other bits.
      return compute<T>(Op::bit_cast,
                        record(compute<WithLanes<std::uint16_t, lanes_of<T>>>(Op::bit_cast, as<T>(x))...));
    } else {
      return builtin<T>(Name.text, operand<T>(x)...);
    }
  }
};

template <FixedString Name>
struct ReduceRule {
  template <class T>
  static constexpr Val<bool> record(const Val<T>& mask) {
    if constexpr (Vector<T>) {
      return builtin<bool>(Name.text, mask);
    } else {
      return mask;
    }
  }
};

/// Records a built-in that has a second result. A short float goes through `float`.
template <class T, class Out, class... X>
constexpr Val<T> with_output(const char* name, Val<Out>& out, const X&... x) {
  using Wide = WithLanes<float, lanes_of<T>>;
  using Real = std::conditional_t<ShortFloat<Lane<T>>, Wide, T>;
  using Second = std::conditional_t<ShortFloat<Lane<Out>>, Wide, Out>;
  Recorder& recorder = Value::need_recorder({Access::of(x)..., Access::of(out)});
  const Val<Second> second(Raw{}, recorder, recorder.add({Op::constant, type_of<Second>}));
  const Val<Real> first(Raw{}, Node{.op = Op::call, .type = type_of<Real>, .text = name, .targets = 1},
                        Values{Access::of(second), Access::of(as<Real>(x))...});
  out = as<Out>(second);
  if constexpr (ShortFloat<Lane<T>>) {
    // A fraction must not round up to 1.
    const Val<Real> most(std::same_as<Lane<T>, half> ? 1 - 0x1p-11F : 1 - 0x1p-8F);
    if (same_text(name, "fract"))
      return as<T>(compute<Real>(Op::select, compute<MaskOf<T>>(Op::greater, first, most), most, first));
  }
  return as<T>(first);
}

}  // namespace kiln::detail
