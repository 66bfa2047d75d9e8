// Applies the language's operators and built-ins to whole arrays.
#pragma once

#include <kiln/array/map.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/enum.hpp>

#include <concepts>
#include <type_traits>

namespace kiln {
namespace detail {
namespace lazy {

// A rule records only plain numbers. Complex numbers, enums and structs go to their ordinary overloads.
template <Op Operation>
auto call_overload(BinaryRule<Operation> /*rule*/, const auto& a, const auto& b) {
  // clang-format off
  if constexpr (Operation == Op::add) return a + b;
  else if constexpr (Operation == Op::subtract) return a - b;
  else if constexpr (Operation == Op::multiply) return a * b;
  else if constexpr (Operation == Op::divide) return a / b;
  else if constexpr (Operation == Op::less) return a < b;
  else if constexpr (Operation == Op::less_equal) return a <= b;
  else if constexpr (Operation == Op::greater) return a > b;
  else if constexpr (Operation == Op::greater_equal) return a >= b;
  else if constexpr (Operation == Op::equal) return a == b;
  else if constexpr (Operation == Op::not_equal) return a != b;
  else static_assert(never<decltype(a)>, "kiln: %, shifts and bitwise operators need arrays of integers");
  // clang-format on
}

auto call_overload(UnaryRule<Op::negate> /*rule*/, const auto& z) { return -z; }
auto call_overload(AbsRule<"abs"> /*rule*/, const auto& z) { return abs(z); }
auto call_overload(RealRule<"exp"> /*rule*/, const auto& z) { return exp(z); }
auto call_overload(RealRule<"log"> /*rule*/, const auto& z) { return log(z); }
auto call_overload(RealRule<"sqrt"> /*rule*/, const auto& z) { return sqrt(z); }
auto call_overload(RealRule<"sin"> /*rule*/, const auto& z) { return sin(z); }
auto call_overload(RealRule<"cos"> /*rule*/, const auto& z) { return cos(z); }
auto call_overload(RealRule<"pow"> /*rule*/, const auto& z, const auto& w) { return pow(z, w); }
auto call_overload(SelectRule /*rule*/, const auto& c, const auto& a, const auto& b) {
  return select(c, a, b);
}

template <class T>
auto call_overload(CastRule<T> /*rule*/, const auto& x) {
  return kiln::cast<T>(x);
}

template <class Rule>
struct ByRule {
  template <class... X>
  auto operator()(const X&... x) const {
    if constexpr ((Operand<X> && ...)) {
      return Rule::record(x...);
    } else {
      static_assert(
          requires { lazy::call_overload(Rule(), x...); },
          "kiln: this function takes arrays of numbers; for other elements, write it with map");
      return lazy::call_overload(Rule(), x...);
    }
  }
};

// Other elements may have operators that a user wrote.
template <class Rule, class... T>
inline constexpr bool is_pure<ByRule<Rule>, T...> = ((Numeric<T> || Complex<T>) && ...);

template <FixedString Name>
inline constexpr bool is_real_builtin<ByRule<RealRule<Name>>> = true;
template <FixedString Name>
inline constexpr bool is_real_builtin<ByRule<ApproximateRule<Name>>> = true;

/// Whether host integers take the type of the arrays' lanes, given whether those are a vector's.
template <class Rule>
constexpr bool adopts_integers(Rule /*rule*/, bool is_vector) {
  return is_vector;
}
template <FixedString Name, bool IsUnsigned>
constexpr bool adopts_integers(IntegerRule<Name, IsUnsigned> /*rule*/, bool /*is_vector*/) {
  return true;
}
template <FixedString Name>
constexpr bool adopts_integers(ScaleRule<Name> /*rule*/, bool /*is_vector*/) {
  return false;
}

/// Of the arrays among `X...`, the element type that host numbers are converted to: floating before
/// integer, then the wider. It is `bool` if there is none.
template <class Best, class... X>
struct DominantElement {
  using type = Best;
};

template <class T>
inline constexpr int priority_of =
    Numeric<T> && !Boolean<T> ? int{sizeof(Lane<T>)} + (Floating<T> ? 8 : 0) : 0;

template <class Best, class X, class... Rest>
struct DominantElement<Best, X, Rest...>
    : DominantElement<
          std::conditional_t<(Elementwise<X> && priority_of<ComponentOf<ElementOf<X>>> > priority_of<Best>),
                             ComponentOf<ElementOf<X>>, Best>,
          Rest...> {};

/// The type in which an operand is passed. A host number is converted as a body would convert it, so that
/// `x * 0.5` stays `float`.
template <class Rule, class X, class Other>
constexpr auto passed_type() {
  using Own = ElementOf<X>;
  if constexpr (Elementwise<X> || Boolean<Other> || Boolean<Own> || Vector<Own>) {
    return std::type_identity<Own>();
  } else if constexpr (Complex<Own> && Floating<Other>) {
    return std::type_identity<typename WithComponent<Own, Lane<Other>>::type>();
  } else {
    constexpr bool adopts =
        Integral<Own> ? adopts_integers(Rule(), Vector<Other>) : Floating<Own> && Floating<Other>;
    return std::type_identity<std::conditional_t<adopts, Lane<Other>, Own>>();
  }
}

template <class Rule, class X, class Other>
using Passed = typename decltype(passed_type<Rule, X, Other>())::type;

/// The operand that gives elements of type `T`. A host number beside short floats keeps the digits of a
/// `float`.
template <class T, class X>
decltype(auto) passed(const X& x) {
  if constexpr (ShortFloat<T> && !std::same_as<ElementOf<X>, T>) {
    const auto function = pure([](const Val<float>& wide) { return unrounded<T>(wide); });
    return MapOperation<std::remove_const_t<decltype(function)>, float>::over(function, x);
  } else {
    return x;
  }
}

struct TestDivisor {
  template <class T>
  auto operator()(const Val<T>& x) const {
    return divisor(as<Promoted<T>>(x), true);
  }
};

template <class T>
inline constexpr bool is_pure<TestDivisor, T> = true;
template <>
inline constexpr bool may_fault<TestDivisor> = true;
template <>
inline constexpr bool may_guard<ByRule<SelectRule>> = true;
template <Op Operation>
inline constexpr bool may_guard<ByRule<LogicRule<Operation>>> = true;

/// `BinaryRule` under another name, for a division whose divisor is already checked.
template <Op Operation>
struct Division : BinaryRule<Operation> {};

template <class X>
concept ComplexElements = Elementwise<X> && Complex<typename X::value_type>;

}  // namespace lazy

template <class Rule>
struct ForEachElement {
  template <class... X>
  static auto make(const X&... operands) {
    using Other = typename lazy::DominantElement<bool, X...>::type;
    return lazy::MapOperation<lazy::ByRule<Rule>, lazy::Passed<Rule, X, Other>...>::over(
        {}, lazy::passed<lazy::Passed<Rule, X, Other>>(operands)...);
  }
};

/// An integer divisor of 0 is refused if it is the host's, and else reported at the next wait.
template <Op Operation>
  requires(is_division(Operation))
struct ForEachElement<BinaryRule<Operation>> {
  template <class A, class B>
  static auto make(const A& a, const B& b) {
    using Divide = ForEachElement<lazy::Division<Operation>>;
    if constexpr (!Integral<lazy::ElementOf<A>> || !Integral<lazy::ElementOf<B>>) {
      return Divide::make(a, b);
    } else if constexpr (Elementwise<B>) {
      return Divide::make(a, kiln::map(lazy::TestDivisor(), b));
    } else {
      if (has_zero(b))
        throw UsageError("an array of integers is divided by a host 0; test the divisor first");
      return Divide::make(a, b);
    }
  }
};

}  // namespace detail

/// Does not compile, since it would look as if it wrote `s`, as `sum(x, s)` does. Put the scalar first.
///@{
template <detail::Elementwise X, class T>
  requires(!std::derived_from<X, DeviceScalar<typename X::value_type>>)
void min(const X& /*x*/, DeviceScalar<T>& /*s*/) {
  static_assert(
      detail::never<X>,
      "kiln: min(x, s) with a DeviceScalar could mean two things; write min(s, x) for each element's "
      "minimum, or fuse(assign_min(s, x)) to reduce x into s");
}

template <detail::Elementwise X, class T>
  requires(!std::derived_from<X, DeviceScalar<typename X::value_type>>)
void max(const X& /*x*/, DeviceScalar<T>& /*s*/) {
  static_assert(
      detail::never<X>,
      "kiln: max(x, s) with a DeviceScalar could mean two things; write max(s, x) for each element's "
      "maximum, or fuse(assign_max(s, x)) to reduce x into s");
}
///@}

/// Converts each element to a complex number or to an enum.
template <class T, detail::Elementwise X>
  requires(detail::Complex<T> || detail::Enumeration<T>)
auto cast(const X& x) {
  return kiln::map(detail::lazy::pure([](const auto& element) { return kiln::cast<T>(element); }), x);
}

/// The real part of each complex element.
auto real(const detail::lazy::ComplexElements auto& z) {
  return kiln::map(detail::lazy::pure([](const auto& element) { return kiln::real(element); }), z);
}

/// The imaginary part of each complex element.
auto imag(const detail::lazy::ComplexElements auto& z) {
  return kiln::map(detail::lazy::pure([](const auto& element) { return kiln::imag(element); }), z);
}

/// The conjugate of each complex element.
auto conj(const detail::lazy::ComplexElements auto& z) {
  return kiln::map(detail::lazy::pure([](const auto& element) { return kiln::conj(element); }), z);
}

/// The squared magnitude of each complex element.
auto norm(const detail::lazy::ComplexElements auto& z) {
  return kiln::map(detail::lazy::pure([](const auto& element) { return kiln::norm(element); }), z);
}

/// The phase angle, in radians, of each complex element.
auto arg(const detail::lazy::ComplexElements auto& z) {
  return kiln::map(detail::lazy::pure([](const auto& element) { return kiln::arg(element); }), z);
}

}  // namespace kiln
