// The pass that refuses a known index outside an array or a table.
#pragma once

#include <kiln/ir/module.hpp>
#include <kiln/ir/passes/plan.hpp>

namespace kiln::detail {

constexpr void check_constant_subscripts(const Module& module, const Function& function, const Graph& graph,
                                         const EmitPlan& plan) {
  const Node* const nodes = graph.nodes.data;
  for (const Id id : plan.order) {
    if (nodes[id].op != Op::element && nodes[id].op != Op::packed) continue;
    const auto is_known = [&](Id user) { return graph[graph.operand(user, 1)].op == Op::constant; };
    if (nodes[id].op == Op::element && !is_known(id)) continue;
    std::uint64_t index =
        nodes[id].op == Op::element ? graph[graph.operand(id, 1)].bits : nodes[id].type.lanes - 1U;
    Id pointer = graph.operand(id, 0);
    for (; nodes[pointer].op == Op::advance && is_known(pointer); pointer = graph.operand(pointer, 0))
      index += graph[graph.operand(pointer, 1)].bits;
    const Node& memory = nodes[pointer];
    if ((memory.op == Op::array && index >= memory.bits) ||
        (memory.op == Op::table && index >= memory.count)) {
      refuse_at("a constant index is outside its array, whose elements count from 0: make the array longer",
                function.name, module.origins[nodes[id].origin]);
    }
  }
}

}  // namespace kiln::detail
