#pragma once

#include <kiln/ir/misuse.hpp>
#include <kiln/ir/passes/divergence.hpp>
#include <kiln/ir/passes/guards.hpp>
#include <kiln/ir/passes/hazards.hpp>
#include <kiln/ir/passes/inlining.hpp>
#include <kiln/ir/passes/liveness.hpp>
#include <kiln/ir/passes/order.hpp>
#include <kiln/ir/passes/plan.hpp>
#include <kiln/ir/passes/resolve.hpp>
#include <kiln/ir/passes/schedule.hpp>

namespace kiln::detail {

/// A function on its way through the passes, in two stages since the second needs its callees to be done.
struct LoweredFunction {
  Graph graph;
  EmitPlan plan;

  /// Finds out what is live, and so which functions are called.
  constexpr LoweredFunction(const Module& module, const Function& function)
      : graph(resolve(function.graph, module.target)) {
    plan.facts = List<NodeFacts>(graph.nodes.size);
    mark_live(graph, plan);
    find_order(graph, plan);
  }

  /// Refuses a divergent barrier in `function`, which `kernel` is or calls.
  [[nodiscard]] constexpr Divergence check_barriers(const Module& module, const List<Divergence>& callees,
                                                    const Function& function, const Function& kernel) const {
    if (&function == &kernel && !kernel.has_barrier) return {};
    DivergenceFinder finder(module, callees, graph, plan, kernel.local_size);
    if (const Id barrier = finder.find_barrier()) {
      const Origin origin = module.origins[graph[barrier].origin];
      if (graph[barrier].op == Op::uniform) {
        throw_misuse(
            "a collective's source or count differs between work-items: exchange values with "
            "Subgroup::shuffle or local memory, or mark a value that the whole group agrees on with "
            "k.uniform",
            origin.collective, function.name, origin);
      }
      if (origin.collective != nullptr) {
        throw_misuse(
            "a collective, like a barrier, depends on a condition that differs between work-items, so some "
            "would never reach it: move it out of the branch or loop and ahead of any k.return_, and guard "
            "the loads and stores around it, or mark a condition that the whole group agrees on with "
            "k.uniform",
            origin.collective, function.name, origin);
      }
      refuse_at(
          "a barrier depends on a condition that differs between work-items, so some would never reach it: "
          "move it out of the branch or loop and ahead of any k.return_, or mark a condition that the whole "
          "group agrees on with k.uniform",
          function.name, origin);
    }
    return finder.summarize(function.has_barrier && &function != &kernel);
  }

  /// Makes the plan ready to print.
  constexpr void place_values() {
    find_deadlines(graph, plan);
    choose_declared(graph, plan);
    apply_guards(graph, plan);
    schedule(graph, plan);
  }
};

}  // namespace kiln::detail
