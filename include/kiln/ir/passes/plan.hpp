// What the passes find out about a graph, for the printer.
#pragma once

#include <kiln/ir/graph.hpp>

namespace kiln::detail {

/// What the passes find out about one node of a resolved graph.
struct NodeFacts {
  bool live = false;
  bool declared = false;  ///< Gets a name, instead of being written where it is used.
  Id after = 0;           ///< The last statement that must have run before the value can be computed.
  Id deadline = 0;        ///< The statement that changes what the value reads, or 0.
  Id next = 0;  ///< For a statement, the first value declared before it; for that value, the next one.
};

/// How a graph is to be written out.
struct EmitPlan {
  List<NodeFacts> facts;
  List<Id> order;             ///< The live nodes, each after its operands.
  bool is_scheduled = false;  ///< Whether `NodeFacts::next` is filled in.
};

/// A function after the passes.
struct LoweredFunction {
  Graph graph;
  EmitPlan plan;
};

}  // namespace kiln::detail
