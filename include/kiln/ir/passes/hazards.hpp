// The pass that finds between which stores each load must happen.
#pragma once

#include <kiln/ir/passes/plan.hpp>

namespace kiln::detail {

/// Whether evaluating the node can fault: a load from memory, an integer division, a call or a check.
constexpr bool can_fault(const Graph& graph, Id id) {
  const Node& node = graph.nodes.data[id];
  if (node.op == Op::load) {
    Id place = graph.operand(id, 0);
    while (graph[place].op == Op::lanes || graph[place].op == Op::field) place = graph.operand(place, 0);
    return graph[place].place;
  }
  if (node.op >= Op::pure_invoke && node.op <= Op::nonzero) return true;
  if (node.op == Op::lane_at || node.op == Op::item) return !node.place;
  if (node.op != Op::divide && node.op != Op::remainder) return false;
  const Node& divisor = graph[graph.operand(id, 1)];
  return is_integer(node.type.scalar) && (divisor.op != Op::constant || divisor.bits + 1 <= 1);
}

/// The nearest write to each variable and to each space. Any two pointers into one space may alias.
class WriteTracker {
 public:
  constexpr explicit WriteTracker(const Graph& graph) : graph_(graph), variables_(graph.nodes.size) {}

  constexpr Id& to(Id place) {
    const Id root = graph_.root(place);
    return graph_.in_memory(root) ? through(graph_.operand(root, 0)) : variables_[root];
  }

  constexpr void note(Id statement) {
    const Node& node = graph_[statement];
    for (Id i = 0; i < node.targets; ++i) to(graph_.operand(statement, i)) = statement;
    if (node.op == Op::atomic) through(graph_.operand(statement, 0)) = statement;
    const bool calls_out = (node.op == Op::invoke || node.op == Op::assembly) && (node.bits & 1U) != 0;
    if (calls_out) in(Space::private_) = statement;
    if (calls_out || node.op == Op::barrier) in(Space::global) = in(Space::local) = statement;
  }

 private:
  constexpr Id& in(Space space) { return spaces_[static_cast<unsigned>(space)]; }
  constexpr Id& through(Id pointer) { return in(graph_[pointer].type.space); }

  const Graph& graph_;
  List<Id> variables_;
  Id spaces_[4] = {};
};

/// Finds for each load the statement before which it has to happen.
constexpr void find_deadlines(const Graph& graph, EmitPlan& plan) {
  WriteTracker next(graph);
  for (Id id = graph.nodes.size - 1; id != 0; --id) {
    const Node& node = graph.nodes.data[id];
    if (node.op < Op::load || !plan.facts.data[id].live) continue;
    if (node.op >= Op::assign) next.note(id);
    if (node.op != Op::load) continue;
    plan.facts[id].deadline = graph.ancestor(next.to(graph.operand(id, 0)), node.block);
  }
}

/// Finds for each value how early it could be computed.
constexpr void find_earliest(const Graph& graph, EmitPlan& plan) {
  WriteTracker previous(graph);
  Id last_exit = 0;
  for (Id id = 1; id < graph.nodes.size; ++id) {
    if (!plan.facts[id].live) continue;
    const Node& node = graph[id];
    Id after = 0;
    const auto follow = [&](Id statement) { after = statement > after ? statement : after; };
    if (is_statement(node.op)) {
      previous.note(id);
      if (is_exit(node.op)) last_exit = id;
      follow(id);
    }
    for (Id i = 0; i < node.count; ++i) follow(plan.facts[graph.operand(id, i)].after);
    if (node.op == Op::load) follow(previous.to(graph.operand(id, 0)));
    if (can_fault(graph, id)) follow(last_exit);
    plan.facts[id].after = after;
  }
}

}  // namespace kiln::detail
