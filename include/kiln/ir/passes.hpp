#pragma once

#include <kiln/ir/guards.hpp>
#include <kiln/ir/hazards.hpp>
#include <kiln/ir/inlining.hpp>
#include <kiln/ir/liveness.hpp>
#include <kiln/ir/order.hpp>
#include <kiln/ir/plan.hpp>
#include <kiln/ir/resolve.hpp>
#include <kiln/ir/schedule.hpp>

namespace kiln::detail {

/// A recording after all passes, ready to print.
struct Lowered {
  Graph graph;
  Plan plan;

  constexpr Lowered(const Graph& recorded, const Target& target) : graph(resolve(recorded, target)) {
    plan.facts = List<Facts>(graph.nodes.size);
    mark_live(graph, plan);
    find_order(graph, plan);
    find_deadlines(graph, plan);
    choose_kept(graph, plan);
    apply_guards(graph, plan);
    schedule(graph, plan);
  }
};

}  // namespace kiln::detail
