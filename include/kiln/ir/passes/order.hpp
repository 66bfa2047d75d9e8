// The pass that orders the live nodes by a walk from each statement through its operands, left to right.
#pragma once

#include <kiln/ir/passes/plan.hpp>

namespace kiln::detail {

/// The order of recording will not do: it follows the order in which a C++ compiler evaluates operands.
constexpr void find_order(const Graph& graph, EmitPlan& plan) {
  const Node* const nodes = graph.nodes.data;
  List<Id> visit_list(graph.nodes.size);  // One more than the number of operands done, once reached.
  List<Id> path_list(graph.nodes.size);
  Id* const visits = visit_list.data;
  Id* const path = path_list.data;
  plan.order.size = 0;
  plan.order.reserve(graph.nodes.size);

  for (Id statement = 1; statement < graph.nodes.size; ++statement) {
    if (nodes[statement].op < Op::assign || !plan.facts.data[statement].live) continue;
    Id depth = 0;
    path[depth++] = statement;
    visits[statement] = 1;
    while (depth != 0) {
      const Id id = path[depth - 1];
      const Id done = visits[id]++ - 1;
      if (done == nodes[id].count) {
        plan.order.data[plan.order.size++] = id;
        --depth;
      } else if (const Id operand = graph.operands.data[nodes[id].first + done]; visits[operand] == 0) {
        visits[operand] = 1;
        path[depth++] = operand;
      }
    }
  }
}

}  // namespace kiln::detail
