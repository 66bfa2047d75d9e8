// The pass that keeps loads and divisions behind their conditions.
#pragma once

#include <kiln/ir/passes/hazards.hpp>
#include <kiln/ir/passes/order.hpp>

namespace kiln::detail {

/// Keeps loads and divisions behind the `&&`, `||` or `select` whose later operand is their only user.
///
/// What is written inside that operand is guarded by C's own rules. What has to be declared ahead of it is
/// rewritten to `condition ? value : 0`.
class GuardInserter {
 public:
  constexpr GuardInserter(Graph& graph, EmitPlan& plan)
      : graph_(graph), plan_(plan), states_(graph.nodes.size) {}

  constexpr void run() {
    if (!find_arms()) return;
    find_earliest(graph_, plan_);
    const Id size = graph_.nodes.size;
    for (const Id id : plan_.order) visit(id);
    if (graph_.nodes.size != size) find_order(graph_, plan_);
  }

 private:
  // A later operand of a guard. Arms nest, and 0 is outside of all.
  struct Arm {
    Id parent = 0;
    Id depth = 0;
    Id condition = 0;
    bool negated = false;
    Id predicate = 0;  // A boolean that holds where this arm and all around it are taken.
  };

  struct State {
    Id arm = 0;  // The innermost arm that holds all uses.
    bool used = false;
    bool faults = false;  // It, or something written inside it, can fault.
  };

  [[nodiscard]] constexpr Id common_arm(Id a, Id b) const {
    while (a != b && a != 0 && b != 0) {
      Id& deeper = arms_[a].depth > arms_[b].depth ? a : b;
      deeper = arms_[deeper].parent;
    }
    return a == b ? a : 0;
  }

  // Returns whether any arm holds something that can fault.
  constexpr bool find_arms() {
    arms_.push({});
    bool found = false;
    for (Id position = plan_.order.size; position-- != 0;) {
      const Id id = plan_.order.data[position];
      const Node& node = graph_.nodes.data[id];
      if (node.op >= Op::variable) states_.data[id].arm = 0;
      const Id own = states_.data[id].arm;
      found = found || (own != 0 && can_fault(graph_, id));
      for (Id i = 0; i < node.count; ++i) {
        Id arm = own;
        if (i > 0 && is_guard(node.op)) {
          const bool negated = i == 2 || node.op == Op::logical_or;
          arm = arms_.push({own, arms_[own].depth + 1, graph_.operand(id, 0), negated});
        }
        State& operand = states_.data[graph_.operands.data[node.first + i]];
        operand.arm = operand.used && arm != 0 ? common_arm(operand.arm, arm) : arm;
        operand.used = true;
      }
    }
    return found;
  }

  constexpr void visit(Id id) {
    const Node node = graph_[id];
    states_[id].faults = can_fault(graph_, id);
    const bool divides = node.op == Op::divide || node.op == Op::remainder;
    if (states_[id].faults && node.type.lanes > 1 && (divides || node.op == Op::nonzero))
      guard_lanes(id, divides ? 1 : 0);
    // A mask chooses lane by lane, so C evaluates both of its sides.
    const bool is_eager = is_guard(node.op) && is_mask(graph_[graph_.operand(id, 0)].type);
    for (Id i = 0; i < node.count; ++i) {
      const Id operand = graph_.operand(id, i);
      if (states_[operand].arm == 0 || !states_[operand].faults || plan_.facts[operand].declared) continue;
      if ((is_eager && i > 0) || !inherit_deadline(id, operand)) {
        guard(operand);
      } else {
        states_[id].faults = true;
      }
    }
    if (plan_.facts[id].declared) guard(id);
  }

  // If a store forces a load to come early, the expression around it comes along, as far as it can.
  constexpr bool inherit_deadline(Id user, Id operand) {
    const Id deadline = plan_.facts[operand].deadline;
    if (deadline == 0) return true;
    if (graph_[user].block != graph_[operand].block || plan_.facts[user].after >= deadline) return false;
    Id& own = plan_.facts[user].deadline;
    if (own == 0 || deadline < own) own = deadline;
    return true;
  }

  constexpr Id add(Op op, const Type& type, std::initializer_list<Id> operands, const char* text = nullptr) {
    NodeFacts facts{.live = true};
    Id block = 0;
    for (const Id operand : operands) {
      if (plan_.facts[operand].after > facts.after) facts.after = plan_.facts[operand].after;
      if (graph_[operand].block > block) block = graph_[operand].block;
    }
    plan_.facts.push(facts);
    states_.push({});
    return graph_.add({.op = op, .type = type, .text = text, .block = block}, operands);
  }

  // The arm's condition, for one more use.
  constexpr Id share_condition(Id arm) {
    const Id condition = arms_[arm].condition;
    if (graph_[condition].op != Op::parameter && !is_statement(graph_[condition].op)) {
      guard(condition);
      plan_.facts[condition].declared = true;
    }
    return arms_[arm].negated ? add(Op::logical_not, Type(graph_[condition].type), {condition}) : condition;
  }

  constexpr Id predicate(Id innermost) {
    constexpr Type boolean{Scalar::boolean};
    List<Id> missing;
    for (Id arm = innermost; arm != 0 && arms_[arm].predicate == 0; arm = arms_[arm].parent)
      missing.push(arm);
    while (missing.size != 0) {
      const Id arm = missing.pop();
      Id taken = share_condition(arm);
      if (is_mask(graph_[taken].type)) taken = add(Op::builtin, boolean, {taken}, "any");
      if (const Id outer = arms_[arm].parent; outer != 0) {
        taken = add(Op::logical_and, boolean, {arms_[outer].predicate, taken});
        plan_.facts[taken].declared = true;
      }
      arms_[arm].predicate = taken;
    }
    return arms_[innermost].predicate;
  }

  // Whether `condition` is known by the time `id` must be computed. If not, C++ would not guard `id` either.
  [[nodiscard]] constexpr bool is_ready_for(Id condition, Id id) const {
    const Id deadline = plan_.facts[id].deadline;
    return graph_[condition].block <= graph_[id].block &&
           (deadline == 0 || plan_.facts[condition].after < deadline);
  }

  constexpr void guard(Id id) {
    if (!states_[id].faults) return;
    states_[id].faults = false;
    if (graph_[id].place || graph_[id].op == Op::pure_assembly) {  // Neither can stand in a `?:`.
      for (Id i = 0; i < graph_[id].count; ++i) guard(graph_.operand(id, i));
      plan_.facts[id].deadline = 0;
      return;
    }
    Id arm = states_[id].arm;
    while (arm != 0 && !is_ready_for(predicate(arm), id)) arm = arms_[arm].parent;
    if (arm == 0) return;

    // The `select` takes over the node's id, so that the nodes that use it need no change.
    const Node original = graph_[id];
    const Id zero = add(Op::constant, original.type, {});
    const Id inner = graph_.nodes.size;
    add(Op::select, original.type, {arms_[arm].predicate, inner - 1, zero});
    graph_.operands[graph_[inner].first + 1] = inner;
    graph_.nodes[id] = graph_[inner];
    graph_.nodes[id].block = original.block;
    graph_.nodes[id].name = original.name;
    graph_.nodes[id].origin = original.origin;
    graph_.nodes[inner] = original;
    plan_.facts[id].declared = true;
  }

  // The lanes that a mask leaves out divide by one.
  constexpr void guard_lanes(Id division, Id position) {
    const Type type = graph_[division].type;
    for (Id arm = states_[division].arm; arm != 0; arm = arms_[arm].parent) {
      const Id condition = arms_[arm].condition;
      if (graph_[condition].type.lanes != type.lanes || !is_ready_for(condition, division)) continue;
      const Id one = add(Op::constant, {type.scalar}, {});
      graph_.nodes[one].bits = 1;
      const Id ones = add(Op::construct, type, {one});
      const Id divisor = graph_.operand(division, position);
      guard(divisor);
      const Id safe = add(Op::select, type, {share_condition(arm), divisor, ones});
      graph_.operands[graph_[division].first + position] = safe;
    }
  }

  Graph& graph_;
  EmitPlan& plan_;
  List<State> states_;
  List<Arm> arms_;
};

}  // namespace kiln::detail
