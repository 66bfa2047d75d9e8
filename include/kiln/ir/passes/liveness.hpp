// The pass that marks the nodes that have an effect, and all that they need.
#pragma once

#include <kiln/ir/passes/plan.hpp>

namespace kiln::detail {

/// The node without which `id` has no effect, or 0 if it always has one.
constexpr Id owner_of(const Graph& graph, Id id) {
  const Node& node = graph[id];
  switch (node.op) {
    case Op::assign: {
      const Id root = graph.root(graph.operand(id, 0));
      return graph.in_memory(root) ? 0 : root;
    }
    case Op::anchor:
      return graph.operand(id, 0);
    case Op::break_:
    case Op::continue_:
      return graph.loop_of(node.block);
    case Op::end:
      return node.block;
    case Op::if_:
    case Op::else_:
    case Op::for_:
      return id;  // Live only if something inside is. A `loop` may be there to wait, so it stays.
    default:
      return 0;
  }
}

constexpr void mark_live(const Graph& graph, EmitPlan& plan) {
  struct Chain {
    Id first = 0;
    Id next = 0;
  };
  List<Chain> owned(graph.nodes.size);
  List<Id> pending;
  NodeFacts* const facts = plan.facts.data;
  const auto mark = [&](Id id) {
    if (id == 0 || facts[id].live) return;
    facts[id].live = true;
    pending.push(id);
  };

  for (Id id = 1; id < graph.nodes.size; ++id) {
    if (graph.nodes.data[id].op < Op::assign) continue;
    const Id owner = owner_of(graph, id);
    if (owner == 0) {
      mark(id);
    } else if (graph[owner].op != Op::constant) {
      owned[id].next = owned[owner].first;
      owned[owner].first = id;
    }
  }

  while (pending.size != 0) {
    const Id id = pending.data[--pending.size];
    const Node& node = graph.nodes.data[id];
    for (Id i = node.first, end = i + node.count; i < end; ++i) mark(graph.operands.data[i]);
    for (Id other = owned.data[id].first; other != 0; other = owned.data[other].next) mark(other);
    if (node.op >= Op::assign) mark(node.block);
    if (node.op == Op::else_) mark(static_cast<Id>(node.bits));
  }
}

}  // namespace kiln::detail
