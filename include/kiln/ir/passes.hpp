#pragma once

#include <kiln/ir/divergence.hpp>
#include <kiln/ir/guards.hpp>
#include <kiln/ir/hazards.hpp>
#include <kiln/ir/inlining.hpp>
#include <kiln/ir/liveness.hpp>
#include <kiln/ir/misuse.hpp>
#include <kiln/ir/order.hpp>
#include <kiln/ir/plan.hpp>
#include <kiln/ir/resolve.hpp>
#include <kiln/ir/schedule.hpp>

namespace kiln::detail {

/// A recording after all passes, ready to print.
struct Lowered {
  Graph graph;
  Plan plan;

  constexpr Lowered(const Module& module, const Function& function)
      : graph(resolve(function.graph, module.target)) {
    plan.facts = List<Facts>(graph.nodes.size);
    mark_live(graph, plan);
    find_order(graph, plan);
    if (const Id barrier = function.has_barrier ? DivergenceFinder(module, function, graph, plan).run() : 0) {
      refuse_at(
          "a barrier depends on a condition that differs between work-items, so some would never reach it: "
          "move it out of the branch or loop and ahead of any k.return_, or mark a condition that the whole "
          "group agrees on with k.uniform",
          function.name, module.origins[graph[barrier].origin]);
    }
    find_deadlines(graph, plan);
    choose_kept(graph, plan);
    apply_guards(graph, plan);
    schedule(graph, plan);
  }
};

}  // namespace kiln::detail
