// The pass that chooses which values get a name, and which are written where they are used.
#pragma once

#include <kiln/ir/passes/plan.hpp>

namespace kiln::detail {

/// Longer expressions are split, which keeps lines readable and bounds the printer's recursion.
inline constexpr Id expression_limit = 24;

struct ValueUsage {
  Id uses = 0;
  Id size = 0;
  bool needs_name = false;
  bool literal = false;  ///< Made of constants alone, so that repeating it costs nothing.
};

constexpr void count_uses(const Graph& graph, const EmitPlan& plan, ValueUsage* usage) {
  const Node* const nodes = graph.nodes.data;
  const Id* const operands = graph.operands.data;
  for (Id position = plan.order.size; position-- != 0;) {
    const Id id = plan.order.data[position];
    const Node& node = nodes[id];
    // `v.x` reads better than a name for it, so its uses pass to `v`.
    if (usage[id].uses > 1 && node.name == nullptr &&
        (node.op == Op::field || (node.op == Op::lanes && node.type.lanes == 1))) {
      usage[operands[node.first]].uses += usage[id].uses;
      usage[id].uses = 1;
    }
    for (Id i = 0; i < node.count; ++i) {
      const Id used = operands[node.first + i];
      const Node& operand = nodes[used];
      // A use inside a loop that the value was made outside of is as many uses as iterations.
      const bool repeats =
          (node.op == Op::for_ && i > 0) ||
          (operand.block != node.block && graph.loop_of(operand.block) != graph.loop_of(node.block));
      // An id has the device's own width until it is declared, which would show in arithmetic.
      const bool needs_width = operand.op == Op::work_item && operand.type.scalar == Scalar::u64 &&
                               node.op != Op::element && node.op != Op::cast && node.op != Op::assign;
      usage[used].uses += repeats || needs_width || node.op == Op::anchor ? 2 : 1;
      if (node.op == Op::lane_at && i == 0) usage[used].needs_name = true;
    }
  }
}

constexpr void choose_declared(const Graph& graph, EmitPlan& plan) {
  const List<ValueUsage> usage_list(graph.nodes.size);
  ValueUsage* const usage = usage_list.data;
  NodeFacts* const facts = plan.facts.data;
  const Node* const nodes = graph.nodes.data;
  const Id* const operands = graph.operands.data;
  count_uses(graph, plan, usage);

  for (const Id id : plan.order) {
    const Node& node = nodes[id];
    ValueUsage& own = usage[id];
    if (node.op >= Op::assign) facts[id].declared = own.uses != 0;
    if (node.op >= Op::assign || node.op == Op::parameter || node.op == Op::table || node.op == Op::sampler)
      continue;
    bool literal = node.op == Op::constant || node.op == Op::subject ||
                   (node.op >= Op::negate && node.op <= Op::construct) || node.op == Op::lanes;
    Id size = node.count == 0 || node.op == Op::load ? 0 : 1;
    for (Id i = node.first, end = i + node.count; i < end; ++i) {
      literal = literal && usage[operands[i]].literal;
      size += usage[operands[i]].size;
    }
    own.literal = literal && size <= expression_limit;
    const bool is_variable_read = node.op == Op::load && nodes[operands[node.first]].op == Op::variable;
    const bool is_declaration = node.op == Op::variable || node.op == Op::array || node.op == Op::rebase ||
                                node.op == Op::pure_assembly;
    const bool is_worth_a_name =
        node.name != nullptr || size > expression_limit || (own.uses > 1 && !is_variable_read);
    facts[id].declared =
        !node.place && (is_declaration || own.needs_name || (is_worth_a_name && !own.literal));
    own.size = facts[id].declared ? 0 : size;
  }
}

}  // namespace kiln::detail
