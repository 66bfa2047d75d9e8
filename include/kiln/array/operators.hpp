#pragma once

// Lifts the language's operators and built-ins to arrays.

#include <kiln/array/map.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/enum.hpp>

#include <concepts>
#include <type_traits>

namespace kiln {
namespace detail {
namespace lazy {

// The rules know only numbers. Complex numbers, enums and structs go to their own overloads.
template <Op Operation>
auto beyond_numbers(BinaryRule<Operation> /*rule*/, const auto& a, const auto& b) {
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

auto beyond_numbers(UnaryRule<Op::negate> /*rule*/, const auto& z) { return -z; }
auto beyond_numbers(AbsRule<"abs"> /*rule*/, const auto& z) { return abs(z); }
auto beyond_numbers(RealRule<"exp"> /*rule*/, const auto& z) { return exp(z); }
auto beyond_numbers(RealRule<"log"> /*rule*/, const auto& z) { return log(z); }
auto beyond_numbers(RealRule<"sqrt"> /*rule*/, const auto& z) { return sqrt(z); }
auto beyond_numbers(RealRule<"sin"> /*rule*/, const auto& z) { return sin(z); }
auto beyond_numbers(RealRule<"cos"> /*rule*/, const auto& z) { return cos(z); }
auto beyond_numbers(RealRule<"pow"> /*rule*/, const auto& z, const auto& w) { return pow(z, w); }
auto beyond_numbers(SelectRule /*rule*/, const auto& c, const auto& a, const auto& b) {
  return select(c, a, b);
}

template <class T>
auto beyond_numbers(CastRule<T> /*rule*/, const auto& x) {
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
          requires { lazy::beyond_numbers(Rule(), x...); },
          "kiln: this function takes arrays of numbers; for other elements, write it with map");
      return lazy::beyond_numbers(Rule(), x...);
    }
  }
};

// Other elements may have operators that a user wrote.
template <class Rule, class... T>
inline constexpr bool is_fixed<ByRule<Rule>, T...> = ((Numeric<T> || Complex<T>) && ...);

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

/// Of the arrays among `X...`, the element with the most say in a host number's type: floating before
/// integer, then the wider. It is `bool` if there is none.
template <class Best, class... X>
struct Peer {
  using type = Best;
};

template <class T>
inline constexpr int say_of = Numeric<T> && !Boolean<T> ? int{sizeof(Lane<T>)} + (Floating<T> ? 8 : 0) : 0;

template <class Best, class X, class... Rest>
struct Peer<Best, X, Rest...>
    : Peer<std::conditional_t<(Elementwise<X> && say_of<ComponentOf<ElementOf<X>>> > say_of<Best>),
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

/// The operand that gives elements of type `T`. A host number beside `half`s keeps the digits of a `float`.
template <class T, class X>
decltype(auto) passed(const X& x) {
  if constexpr (std::same_as<T, half> && !std::same_as<ElementOf<X>, half>) {
    const auto function = fixed([](const Val<float>& wide) { return unrounded<T>(wide); });
    return Mapping<std::remove_const_t<decltype(function)>, float>::over(function, x);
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
inline constexpr bool is_fixed<TestDivisor, T> = true;
template <>
inline constexpr bool may_fault<TestDivisor> = true;
template <>
inline constexpr bool may_guard<ByRule<SelectRule>> = true;
template <Op Operation>
inline constexpr bool may_guard<ByRule<LogicRule<Operation>>> = true;

/// `BinaryRule` under another name, for a division whose divisor has been seen to.
template <Op Operation>
struct Division : BinaryRule<Operation> {};

template <class X>
concept ComplexElements = Elementwise<X> && Complex<typename X::value_type>;

}  // namespace lazy

template <class Rule>
struct ForEachElement {
  template <class... X>
  static auto make(const X&... operands) {
    using Other = typename lazy::Peer<bool, X...>::type;
    return lazy::Mapping<lazy::ByRule<Rule>, lazy::Passed<Rule, X, Other>...>::over(
        {}, lazy::passed<lazy::Passed<Rule, X, Other>>(operands)...);
  }
};

/// An integer divisor of 0 is refused if it is the host's, and else reported at the next wait.
template <Op Operation>
  requires(is_division(Operation))
struct ForEachElement<BinaryRule<Operation>> {
  template <class A, class B>
  static auto make(const A& a, const B& b) {
    using Unchecked = ForEachElement<lazy::Division<Operation>>;
    if constexpr (!Integral<lazy::ElementOf<A>> || !Integral<lazy::ElementOf<B>>) {
      return Unchecked::make(a, b);
    } else if constexpr (Elementwise<B>) {
      return Unchecked::make(a, kiln::map(lazy::TestDivisor(), b));
    } else {
      if (has_zero(b))
        throw UsageError("an array of integers is divided by a host 0; test the divisor first");
      return Unchecked::make(a, b);
    }
  }
};

}  // namespace detail

// `sum(x, s)` writes `s`, so these read as if they did too.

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

/// To complex numbers or to an enum.
template <class T, detail::Elementwise X>
  requires(detail::Complex<T> || detail::Enumeration<T>)
auto cast(const X& x) {
  return kiln::map(detail::lazy::fixed([](const auto& element) { return kiln::cast<T>(element); }), x);
}

auto real(const detail::lazy::ComplexElements auto& z) {
  return kiln::map(detail::lazy::fixed([](const auto& element) { return kiln::real(element); }), z);
}

auto imag(const detail::lazy::ComplexElements auto& z) {
  return kiln::map(detail::lazy::fixed([](const auto& element) { return kiln::imag(element); }), z);
}

auto conj(const detail::lazy::ComplexElements auto& z) {
  return kiln::map(detail::lazy::fixed([](const auto& element) { return kiln::conj(element); }), z);
}

auto norm(const detail::lazy::ComplexElements auto& z) {
  return kiln::map(detail::lazy::fixed([](const auto& element) { return kiln::norm(element); }), z);
}

auto arg(const detail::lazy::ComplexElements auto& z) {
  return kiln::map(detail::lazy::fixed([](const auto& element) { return kiln::arg(element); }), z);
}

}  // namespace kiln
