// The arithmetic, bitwise and comparison operators of numbers and vectors.
#pragma once

#include <kiln/lang/builtins/apply.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): `symbol` is an operator
#define KILN_DETAIL_OPERATOR(symbol, op, ...)                          \
  template <class A, detail::Operands<A> B>                            \
  __VA_ARGS__ constexpr auto operator symbol(const A& a, const B& b) { \
    return detail::apply<detail::BinaryRule<detail::Op::op>>(a, b);    \
  }
#define KILN_DETAIL_HOST_UPDATE(symbol)                                                                   \
  template <detail::BuiltinNumber A, class T>                                                             \
  constexpr void operator symbol(A& /*a*/, const Val<T>& /*b*/) {                                         \
    static_assert(detail::never<A>,                                                                       \
                  "kiln: a host variable cannot take a traced value; declare it as auto x = k.var(...)"); \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace kiln {
namespace detail {

constexpr bool is_bitwise(Op op) { return op >= Op::bit_and && op <= Op::bit_xor; }
constexpr bool is_division(Op op) { return op == Op::divide || op == Op::remainder; }

template <Host X>
constexpr bool has_zero(const X& x) {
  if constexpr (Vector<X>) {
    for (int lane = 0; lane < lanes_of<X>; ++lane) {
      if (x[lane] == 0) return true;
    }
    return false;
  } else {
    return static_cast<Plain<X>>(x) == Plain<X>{};
  }
}

/// An integer divisor, which is tested in checked mode or if `is_always_tested`.
template <class T>
constexpr Val<T> divisor(const Val<T>& x, bool is_always_tested = false) {
  Recorder* const recorder = Value::find_recorder({Access::of(x)});
  if (recorder == nullptr || !(is_always_tested || recorder->is_checked())) return x;
  const Node node{Op::nonzero, type_of<T>, static_cast<std::uint64_t>(Fault::division_by_zero)};
  return {Raw{}, *recorder, recorder->add(node, {Access::of(x)->read(*recorder), recorder->report()})};
}

template <Op Operation>
struct UnaryRule {
  template <class X>
  static constexpr auto record(const X& x) {
    using T = Promoted<Plain<X>>;
    static_assert(Operation != Op::bit_not || Integral<T>,
                  "kiln: ~ needs an integer; use bit_cast to reach a float's bits");
    static_assert(Operation != Op::negate || !Boolean<T>,
                  "kiln: a mask is not a number; convert it with cast<int>(mask)");
    return compute<T>(Operation, as<T>(x));
  }
};

template <Op Operation>
struct BinaryRule {
  // A shift has the lane type of its left side. Everything else brings both sides to one type.
  template <class A, class B>
  static constexpr auto working_type() {
    if constexpr (is_shift(Operation) && (Vector<Plain<A>> || !Vector<Plain<B>>)) {
      return Promoted<Plain<A>>{};
    } else if constexpr (is_shift(Operation)) {
      return WithLanes<Promoted<Lane<Plain<A>>>, lanes_of<Plain<B>>>{};
    } else {
      return Promoted<Common<A, B>>{};
    }
  }

  template <class A, class B>
  using Working = decltype(working_type<A, B>());

  template <class A, class B>
  static constexpr decltype(auto) right_side(const B& b) {
    using T = Working<A, B>;
    static_assert(
        Operation < Op::remainder || is_comparison(Operation) || (Integral<Plain<A>> && Integral<Plain<B>>),
        "kiln: %, shifts and bitwise operators need integers; use fmod, or bit_cast to reach a float's bits");
    static_assert(!Boolean<T> || is_bitwise(Operation) || Operation >= Op::equal,
                  "kiln: a mask is not a number; convert it with cast<int>(mask)");
    if constexpr (is_shift(Operation)) {
      return as<std::conditional_t<Vector<T>, T, Promoted<Plain<B>>>>(b);
    } else if constexpr (is_division(Operation) && Integral<T>) {
      if constexpr (Host<B>) {
        if (has_zero(b)) refuse("an integer is divided by a host 0: test the divisor first");
      }
      return divisor(operand<T>(b));
    } else {
      return operand<T>(b);
    }
  }

  template <class A, class B>
  static constexpr auto record(const A& a, const B& b) {
    using T = Working<A, B>;
    using Result = std::conditional_t<is_comparison(Operation), MaskOf<T>, T>;
    return compute<Result>(Operation, operand<T>(a), right_side<A>(b));
  }
};

template <Op Operation, class T, class B>
constexpr Val<T>& update(Val<T>& target, const B& b) {
  using Rule = BinaryRule<Operation>;
  using Working = typename Rule::template Working<Val<T>, B>;
  static_assert(std::same_as<Working, T> || Converts<B, T> || (is_shift(Operation) && !Vector<Working>),
                "kiln: this compound assignment narrows its right side; say so with cast<T>(x)");
  if constexpr (std::same_as<Working, T> && !ShortFloat<Lane<T>>) {
    Access::of(target)->assign(*Access::of(Rule::template right_side<Val<T>>(b)), Operation);
  } else {
    target = as<T>(Rule::record(target, b));
  }
  return target;
}

template <class X>
concept BuiltinNumber = std::is_arithmetic_v<X>;

}  // namespace detail

/// As in C++, for values, and element by element for arrays. Vectors work lane by lane, and comparing them
/// gives a `Mask`. A host floating number takes the type of a traced floating operand.
///@{
template <detail::Operands X>
constexpr auto operator-(const X& x) {
  return detail::apply<detail::UnaryRule<detail::Op::negate>>(x);
}
template <detail::Operands X>
constexpr auto operator~(const X& x) {
  return detail::apply<detail::UnaryRule<detail::Op::bit_not>>(x);
}
template <detail::Numeric T>
constexpr Val<detail::Promoted<T>> operator+(const Val<T>& x) {
  return x;
}
KILN_DETAIL_OPERATOR(+, add, )
KILN_DETAIL_OPERATOR(-, subtract, )
KILN_DETAIL_OPERATOR(*, multiply, )
KILN_DETAIL_OPERATOR(/, divide, requires(!detail::IntegerOperand<A> || !detail::IntegerOperand<B>))
KILN_DETAIL_OPERATOR(%, remainder, requires(!detail::IntegerOperand<A> || !detail::IntegerOperand<B>))
KILN_DETAIL_OPERATOR(&, bit_and, )
KILN_DETAIL_OPERATOR(|, bit_or, )
KILN_DETAIL_OPERATOR(^, bit_xor, )
KILN_DETAIL_OPERATOR(<<, shift_left, )
KILN_DETAIL_OPERATOR(>>, shift_right, )
KILN_DETAIL_OPERATOR(<, less, )
KILN_DETAIL_OPERATOR(<=, less_equal, )
KILN_DETAIL_OPERATOR(>, greater, )
KILN_DETAIL_OPERATOR(>=, greater_equal, )
KILN_DETAIL_OPERATOR(==, equal, )
KILN_DETAIL_OPERATOR(!=, not_equal, )
///@}

/// Does not compile: a host variable cannot take a traced value. Declare it with `k.var`.
///@{
KILN_DETAIL_HOST_UPDATE(+=)
KILN_DETAIL_HOST_UPDATE(-=)
KILN_DETAIL_HOST_UPDATE(*=)
///@}

}  // namespace kiln
