// The pass that places each declaration.
#pragma once

#include <kiln/ir/passes/plan.hpp>

namespace kiln::detail {

/// Declares each named value in the block that made it, just before the first statement that needs it.
/// A load that would be overtaken by a store is named too, and declared before the store.
constexpr void schedule(const Graph& graph, EmitPlan& plan) {
  struct Demand {
    Id first = ~Id{0};  // The first and the last statement in which the value is evaluated.
    Id last = 0;
  };
  List<Demand> demand_list(graph.nodes.size);
  Demand* const demands = demand_list.data;
  NodeFacts* const facts = plan.facts.data;

  for (Id position = plan.order.size; position-- != 0;) {
    const Id id = plan.order.data[position];
    const Node& node = graph.nodes.data[id];
    Id first = demands[id].first;
    Id last = demands[id].last;
    if (node.op >= Op::assign) {
      first = last = id;
    } else {
      const Id deadline = facts[id].deadline;
      if (deadline != 0 && last > deadline && !node.place) {
        facts[id].declared = true;
        if (deadline < first) first = deadline;
      }
      if (facts[id].declared) {
        first = last = graph.ancestor(first, node.block);
        facts[id].next = facts[first].next;
        facts[first].next = id;
      }
    }
    for (Id i = 0; i < node.count; ++i) {
      Demand& operand = demands[graph.operands.data[node.first + i]];
      const Id until = node.op == Op::for_ && i > 0 ? node.end : last;
      if (first < operand.first) operand.first = first;
      if (until > operand.last) operand.last = until;
    }
  }
  plan.is_scheduled = true;
}

}  // namespace kiln::detail
