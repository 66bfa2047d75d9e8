// Checks a graph, and writes it out, for those who work on the passes.
#pragma once

#include <string>

#include <kiln/ir/passes/plan.hpp>

namespace kiln::detail {

/// A line for each node, indented by block, with what `plan` says of it. A recording has an empty plan.
std::string describe_graph(const Graph& graph, const EmitPlan& plan);

/// The first invariant that `graph` and `plan` break, with its node, or "" if there is none.
std::string find_broken_invariant(const Graph& graph, const EmitPlan& plan);

}  // namespace kiln::detail
