// Refuses a side effect, or a load that is meant to be guarded, in an operand that C++ would skip.
// By the time that `&&`, `||` or `select` is called, it has been recorded without its condition.
#pragma once

#include <kiln/lang/value.hpp>

namespace kiln::detail {

/// A parameter of each function that has a side effect. Its argument is a temporary, and so lives until the
/// end of the caller's full expression. That tells `a && f()` from `auto b = f(); a && b`.
class SideEffect {
 public:
  constexpr SideEffect(Where where) : where_(where) {}
  SideEffect(const SideEffect&) = delete;
  SideEffect& operator=(const SideEffect&) = delete;
  constexpr ~SideEffect() {
    if (recorder_ != nullptr) recorder_->audit.effects.pop();
  }

  [[nodiscard]] constexpr const Where& where() const { return where_; }

  /// Says that the effect was recorded just now, and that the expression goes on with `result`.
  KILN_DETAIL_NOINLINE constexpr void gives(const Value& result) {
    recorder_ = Value::find_recorder({&result});
    if (recorder_ == nullptr) return;
    recorder_->audit.effects.push({result.refer(*recorder_), recorder_->graph().nodes.size,
                                   recorder_->block(), where_.function_name()});
  }

 private:
  Where where_;
  Recorder* recorder_ = nullptr;
};

/// Whether the statement `id` changes something that was there before the node `start`.
constexpr bool writes_outside(const Module& module, const Graph& graph, Id id, Id start) {
  const Node& node = graph[id];
  switch (node.op) {
    case Op::assign: {
      const Id root = graph.root(graph.operand(id, 0));
      if (!graph.in_memory(root)) return root < start;
      Id pointer = graph.operand(root, 0);
      while (graph[pointer].op == Op::copy || graph[pointer].op == Op::move ||
             graph[pointer].op == Op::advance)
        pointer = graph.operand(pointer, 0);
      return graph[pointer].op != Op::array || pointer < start;
    }
    case Op::invoke: {
      const Function& callee = module.callee(node);
      if (callee.kind != Function::Kind::external) return callee.writes;
      for (Id i = 0; i < node.count; ++i) {
        const Type& type = graph[graph.operand(id, i)].type;
        if (type.pointer && !type.read_only) return true;
      }
      return false;
    }
    case Op::call:
      return node.targets == 0;
    case Op::assembly:
      return (node.bits & 1U) != 0;
    default:
      return node.op == Op::atomic || node.op == Op::print;
  }
}

/// Whether `value` is computed from the result of `effect`.
constexpr bool follows_from(const Graph& graph, Id value, const Audit::Effect& effect) {
  if (value < effect.first) return value == effect.result;
  List<bool> follows(value + 1 - effect.first);
  for (Id id = effect.first; id <= value; ++id) {
    for (Id i = 0; i < graph[id].count; ++i) {
      const Id operand = graph.operand(id, i);
      if (operand == effect.result || (operand >= effect.first && follows[operand - effect.first]))
        follows[id - effect.first] = true;
    }
  }
  return follows[value - effect.first];
}

/// Whether `value` is `source`, or a few steps of arithmetic or logic away from it.
constexpr bool is_near(const Graph& graph, Id value, Id source, int steps = 6) {
  if (value == source) return true;
  const Op op = graph[value].op;
  if (steps == 0 || op == Op::load || op == Op::equal || op == Op::not_equal || is_statement(op))
    return false;
  for (Id i = 0; i < graph[value].count; ++i) {
    if (is_near(graph, graph.operand(value, i), source, steps - 1)) return true;
  }
  return false;
}

/// Whether `condition` sets a bound on `index`, or on something that it is computed from.
constexpr bool bounds(const Graph& graph, Id condition, Id index, int steps = 3) {
  const Node& node = graph[index];
  if (node.op != Op::constant && is_near(graph, condition, index)) return true;
  for (Id i = 0; steps != 0 && node.op != Op::load && !is_statement(node.op) && i < node.count; ++i) {
    if (bounds(graph, condition, graph.operand(index, i), steps - 1)) return true;
  }
  return false;
}

/// Refuses an element that a helper's statement has read, where `condition` is there to keep it from being
/// read. Only a load that is part of a value can be moved behind its guard.
constexpr void check_subscript(const Graph& graph, Id condition, const Audit::Effect& subscript) {
  enum class From : std::uint8_t { elsewhere, index, element };
  List<From> from(graph.nodes.size - subscript.first);
  for (Id id = subscript.first; id < graph.nodes.size; ++id) {
    const Node& node = graph[id];
    From& own = from[id - subscript.first];
    for (Id i = 0; i < node.count; ++i) {
      const Id operand = graph.operand(id, i);
      const From given = operand == subscript.result ? From::index
                         : operand < subscript.first ? From::elsewhere
                                                     : from[operand - subscript.first];
      if (given > own) own = given;
    }
    if (own == From::index && graph.in_memory(id)) own = From::element;
    const bool is_value = !is_statement(node.op) || (node.op == Op::assign && node.block == subscript.block);
    if (own == From::element && !is_value && bounds(graph, condition, subscript.result)) {
      refuse(
          "a function with statements reads an element in an operand of &&, || or select, which would happen "
          "even where the index is out of bounds: put the operand in a lambda, as in a && [&] { return "
          "f(x[i]); }");
    }
  }
}

constexpr void refuse_unguarded_effect() {
  refuse(
      "an operand of &&, || or select has a side effect, which would happen even where C++ skips the "
      "operand: put the operand in a lambda, as in a && [&] { return b; }, or give it a name first if it is "
      "always to run");
}

/// Checks `left && right` or `left || right`. `left` is null for a host value.
KILN_DETAIL_NOINLINE constexpr void check_right_operand(const Value* left, bool is_temporary,
                                                        const Value& right) {
  Recorder* const recorder = Value::find_recorder({left != nullptr ? left : &right, &right});
  if (recorder == nullptr || recorder->module().is_library) return;
  const Graph& graph = recorder->graph();
  const Id condition = left != nullptr ? left->id() : 0;
  for (const Audit::Effect& effect : recorder->audit.effects) {
    if (effect.block == recorder->block() && effect.first > condition && effect.result != condition &&
        follows_from(graph, right.id(), effect)) {
      refuse_unguarded_effect();
    }
  }
  for (const Audit::Effect& subscript : recorder->audit.subscripts) {
    if (subscript.block == recorder->block() && subscript.first > condition &&
        recorder->last_statement() > subscript.first)
      check_subscript(graph, condition, subscript);
  }
  if (!is_temporary || condition == 0) return;

  // The left operand is evaluated first, so all that was recorded after it belongs to the right one.
  bool writes = false;
  for (Id id = graph.nodes.size - 1; id > condition; --id) {
    const Node& node = graph[id];
    // A collective cannot be skipped by only some work-items, so it is meant to run.
    if (node.op == Op::barrier || (node.op == Op::invoke && recorder->module().callee(node).has_barrier))
      return;
    bool is_left = false;
    for (Id i = 0; i < node.count; ++i) is_left = is_left || graph.operand(id, i) == condition;
    if (is_left) break;
    writes = writes || writes_outside(recorder->module(), graph, id, condition);
  }
  if (writes) refuse_unguarded_effect();
}

/// Checks one side of the `select` at `where`. Compilers evaluate a call's arguments in any order.
KILN_DETAIL_NOINLINE constexpr void check_side(const Value& condition, const Value& side,
                                               const Where& where) {
  Recorder* const recorder = Value::find_recorder({&side});
  if (recorder == nullptr || recorder->module().is_library) return;
  for (const Audit::Effect& effect : recorder->audit.effects) {
    if (effect.block == recorder->block() && same_text(effect.function, where.function_name()) &&
        follows_from(recorder->graph(), side.id(), effect)) {
      recorder->locate(where);
      refuse_unguarded_effect();
    }
  }
  for (const Audit::Effect& subscript : recorder->audit.subscripts) {
    if (recorder->last_statement() > subscript.first && subscript.block == recorder->block() &&
        side.id() > subscript.first && same_text(subscript.function, where.function_name())) {
      check_subscript(recorder->graph(), condition.id(), subscript);
    }
  }
}

}  // namespace kiln::detail
