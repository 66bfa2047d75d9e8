// `!`, `&&`, `||` and `select`, which evaluate an operand only where C++ would.
#pragma once

#include <kiln/lang/builtins/apply.hpp>

namespace kiln {
namespace detail {

/// An operand in a lambda, so that the statements which compute it run only where it is needed.
template <class F>
concept Deferred = Operand<std::remove_cvref_t<std::invoke_result_t<const F&>>> ||
                   Traced<std::remove_cvref_t<std::invoke_result_t<const F&>>>;

template <class X>
concept Alternative = Operand<X> || Traced<X> || Deferred<X>;

template <Alternative X>
constexpr auto evaluate(const X& x) {
  if constexpr (Deferred<X>) {
    return x();
  } else {
    return x;
  }
}

/// Records `body` as the block that `node` opens.
template <class Body>
constexpr Id record_block(Recorder& recorder, const Node& node, std::initializer_list<Id> operands,
                          Body&& body) {
  const Id block = recorder.open(node, operands);
  body();
  recorder.close(block);
  return block;
}

template <class A, class B>
constexpr auto branch(const Val<bool>& condition, const A& if_true, const B& if_false) {
  using T = Common<decltype(evaluate(if_true)), decltype(evaluate(if_false))>;
  Recorder& recorder = Value::need_recorder({Access::of(condition)});
  const Id test = Access::of(condition)->read(recorder);
  Val<T> result(Raw{}, recorder, recorder.add({Op::constant, type_of<T>}));
  const auto store = [&](const auto& side) { return [&] { result = as<T>(evaluate(side)); }; };
  // A host value is the same wherever it is stored, so it needs no block.
  if constexpr (Host<A>) {
    store(if_true)();
    record_block(recorder, {Op::if_}, {recorder.add({Op::logical_not, type_of<bool>}, {test})},
                 store(if_false));
  } else if constexpr (Host<B>) {
    store(if_false)();
    record_block(recorder, {Op::if_}, {test}, store(if_true));
  } else {
    const Id then = record_block(recorder, {Op::if_}, {test}, store(if_true));
    record_block(recorder, {.op = Op::else_, .bits = then}, {}, store(if_false));
  }
  return result;
}

struct NotRule {
  template <class X>
  static constexpr auto record(const X& x) {
    return compute<MaskOf<Plain<X>>>(Op::logical_not, as<MaskOf<Plain<X>>>(x));
  }
};

template <Op Operation>
struct LogicRule {
  template <class A, class B>
  static constexpr auto record(const A& a, const B& b) {
    using T = Common<MaskOf<Plain<A>>, MaskOf<Plain<B>>>;
    return compute<T>(Operation, as<T>(a), as<T>(b));
  }
};

/// `Forwarded` is a reference unless `a` is a temporary.
template <Op Operation, class Forwarded, class A, class B>
constexpr auto logic(const A& a, const B& b) {
  if constexpr (Traced<B> && Traced<A> && !Vector<Plain<A>>) {
    check_right_operand(Access::of(a), !std::is_reference_v<Forwarded>, *Access::of(b));
  } else if constexpr (Traced<B> && Host<A> && !Vector<A>) {
    if (host_cast<bool>(a) == (Operation == Op::logical_or))
      check_right_operand(nullptr, false, *Access::of(b));
  }
  return apply<LogicRule<Operation>>(a, b);
}

template <class C, class A, class B>
constexpr void check_sides([[maybe_unused]] const Where& where, const C& condition, const A& if_true,
                           const B& if_false) {
  const Value host;
  [[maybe_unused]] const Value* test = &host;
  if constexpr (Traced<C>) test = Access::of(condition);
  if constexpr (Traced<A>) check_side(*test, *Access::of(if_true), where);
  if constexpr (Traced<B>) check_side(*test, *Access::of(if_false), where);
}

struct SelectRule {
  template <class C, class A, class B>
  static constexpr auto record(const C& condition, const A& if_true, const B& if_false) {
    using Condition = Plain<C>;
    static_assert(
        Boolean<Condition>,
        "kiln: select takes its condition first, as a boolean or a mask: select(x != 0, if_true, if_false)");
    using Sides = Common<A, B>;
    static_assert(!Vector<Sides> || !Vector<Condition> || lanes_of<Sides> == lanes_of<Condition>,
                  "kiln: the mask and the vectors of a select differ in length; swizzle them to match");
    using T = std::conditional_t<Vector<Sides>, Sides, WithLanes<Lane<Sides>, lanes_of<Condition>>>;
    return compute<T>(Op::select, as<Condition>(condition), operand<T>(if_true), operand<T>(if_false));
  }
};

}  // namespace detail

/// Logical negation, lane by lane for a mask.
template <detail::Operands X>
constexpr auto operator!(const X& x) {
  return detail::apply<detail::NotRule>(x);
}

/// Loads and divisions that only `b` uses happen only where `a` holds. A side effect needs a lambda.
template <class A, detail::Operands<std::remove_cvref_t<A>> B>
constexpr auto operator&&(A&& a, const B& b) {
  return detail::logic<detail::Op::logical_and, A>(a, b);
}

/// Loads and divisions that only `b` uses happen only where `a` fails. A side effect needs a lambda.
template <class A, detail::Operands<std::remove_cvref_t<A>> B>
constexpr auto operator||(A&& a, const B& b) {
  return detail::logic<detail::Op::logical_or, A>(a, b);
}

/// `condition ? if_true : if_false`, lane by lane for a mask. Each side's own loads and divisions are
/// guarded. A side effect needs a lambda.
template <class C, class A, detail::Operands<C, A> B>
constexpr auto select(const C& condition, const A& if_true, const B& if_false,
                      [[maybe_unused]] detail::Where where = detail::Where::current()) {
  if constexpr (!detail::Vector<detail::Plain<C>>) detail::check_sides(where, condition, if_true, if_false);
  return detail::apply<detail::SelectRule>(condition, if_true, if_false);
}

/// `select` for enums, structs, arrays and complex numbers. One side may be a host value.
template <class A, class B>
  requires(((detail::Traced<A> && !detail::Operand<A>) || (detail::Traced<B> && !detail::Operand<B>)) &&
           !detail::Deferred<A> && !detail::Deferred<B>)
constexpr auto select(const Val<bool>& condition, const A& if_true, const B& if_false,
                      detail::Where where = detail::Where::current()) {
  detail::check_sides(where, condition, if_true, if_false);
  using Side = std::conditional_t<detail::Traced<A> && !detail::Operand<A>, A, B>;
  const Side& a = if_true;
  const Side& b = if_false;
  return detail::compute<typename Side::value_type>(detail::Op::select, condition, a, b);
}

/// `select` on the host, for generic code.
template <std::same_as<bool> C, detail::Host A, detail::Host B>
constexpr auto select(const C& condition, const A& if_true, const B& if_false) {
  using T = detail::Common<A, B>;
  return condition ? static_cast<T>(if_true) : static_cast<T>(if_false);
}

/// With a lambda for a side, its statements too run only where it is chosen.
template <detail::Alternative A, detail::Alternative B>
  requires(detail::Deferred<A> || detail::Deferred<B>)
constexpr auto select(const Val<bool>& condition, const A& if_true, const B& if_false) {
  return detail::branch(condition, if_true, if_false);
}

/// `a && b()`, where the statements of the lambda run only where `a` holds.
template <detail::Number T, detail::Deferred B>
constexpr Val<bool> operator&&(const Val<T>& a, const B& b) {
  return detail::branch(detail::as<bool>(a), [&] { return Val<bool>(detail::Cast{}, b()); }, false);
}

/// `a || b()`, where the statements of the lambda run only where `a` fails.
template <detail::Number T, detail::Deferred B>
constexpr Val<bool> operator||(const Val<T>& a, const B& b) {
  return detail::branch(detail::as<bool>(a), true, [&] { return Val<bool>(detail::Cast{}, b()); });
}

}  // namespace kiln
