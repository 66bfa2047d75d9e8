// The pass that starts each iteration of a `while` loop with a barrier, if the loop holds one anyway.
#pragma once

#include <kiln/ir/module.hpp>
#include <kiln/ir/passes/plan.hpp>

namespace kiln::detail {

/// Where such a loop ends with one branch on the work-item's id and starts with another, as a work queue
/// does, LLVM joins the two into a jump that PoCL compiles to an endless loop. A barrier keeps them apart.
/// GPUs need none, and a counted loop has its test between the two.
constexpr void open_loops_with_barriers(const Module& module, Graph& graph, EmitPlan& plan) {
  const auto is_barrier = [&](Id id) { return is_group_barrier(graph[id]); };
  List<bool> waits(graph.nodes.size);
  for (const Id id : plan.order) {
    const bool calls_barrier = graph[id].op == Op::invoke && module.callee(graph[id]).has_barrier;
    if (!is_barrier(id) && !calls_barrier) continue;
    for (Id block = graph[id].block; block != 0 && !waits[block]; block = graph[block].block)
      waits[block] = true;
  }

  List<Id> order;
  Id loop = 0;  // That still lacks its barrier.
  for (const Id id : plan.order) {
    // A test that comes first is printed in the loop's heading.
    const bool is_heading = graph[id].op == Op::loop_test && plan.facts[id].next == 0;
    if (loop != 0 && is_statement(graph[id].op) && !is_heading) {
      if (!is_barrier(id)) {
        order.push(graph.add({.op = Op::barrier, .block = loop, .origin = graph[loop].origin}));
        plan.facts.push({.live = true});
      }
      loop = 0;
    }
    if (graph[id].op == Op::loop && waits[id]) loop = id;
    order.push(id);
  }
  plan.order = static_cast<List<Id>&&>(order);
}

}  // namespace kiln::detail
