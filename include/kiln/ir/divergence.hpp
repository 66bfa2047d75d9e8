#pragma once

#include <kiln/ir/module.hpp>
#include <kiln/ir/plan.hpp>

namespace kiln::detail {

/// Finds a barrier that only some work-items of a group reach, because a condition depends on their id.
class DivergenceFinder {
 public:
  constexpr DivergenceFinder(const Module& module, const Function& function, const Graph& graph,
                             const Plan& plan)
      : module_(module),
        function_(function),
        graph_(graph),
        plan_(plan),
        varies_(graph.nodes.size),
        splits_(graph.nodes.size) {}

  /// The barrier, or 0.
  constexpr Id run() {
    do {
      changed_ = false;
      for (Id block = 0; block < splits_.size; ++block) splits_[block] = false;
      for (const Id id : plan_.order) {
        if (waits(graph_[id]) && is_split(graph_[id].block)) return id;
        visit(id);
      }
    } while (changed_);
    return 0;
  }

 private:
  [[nodiscard]] constexpr bool waits(const Node& node) const {
    return (node.op == Op::barrier && node.bits == 0) ||
           (node.op == Op::invoke && module_.callee(node).has_barrier);
  }

  // Whether work-items can disagree on being here, given that they agree in the block `outer`.
  [[nodiscard]] constexpr bool is_split(Id block, Id outer = ~Id{0}) const {
    for (; block != outer; block = graph_[block].block) {
      if (splits_[block] || (block != 0 && varies_[block])) return true;
      if (block == 0) break;
    }
    return false;
  }

  // What is learnt of a variable or a loop bears on nodes that were visited before.
  constexpr void learn(Id id) {
    changed_ = changed_ || !varies_[id];
    varies_[id] = true;
  }

  [[nodiscard]] constexpr bool differs_by_itself(const Node& node) const {
    if (node.op != Op::work_item) return node.op == Op::atomic;
    return node.bits / 4 <= static_cast<unsigned>(WorkItem::local_id) &&
           function_.local_size[node.bits % 4] != 1;
  }

  constexpr void visit(Id id) {
    const Node& node = graph_[id];
    bool varies = node.op == Op::else_ ? varies_[static_cast<Id>(node.bits)] : differs_by_itself(node);
    for (Id i = 0; i < node.count; ++i) varies = varies || varies_[graph_.operand(id, i)];
    if (varies && node.op != Op::uniform) varies_[id] = true;
    for (Id i = 0; i < node.targets; ++i) {
      const Id root = graph_.root(graph_.operand(id, i));
      if (!graph_.in_memory(root) && (varies || is_split(node.block, graph_[root].block))) learn(root);
    }
    if (is_exit(node.op)) leave(node, node.op == Op::loop_test && varies);
  }

  constexpr void leave(const Node& node, bool varies) {
    const Id loop = graph_.loop_of(node.block);
    if (node.op != Op::return_) {
      if (!varies && !is_split(node.block, graph_[loop].block)) return;
      splits_[loop] = true;
      if (node.op != Op::continue_) learn(loop);
    } else if (is_split(node.block)) {
      splits_[0] = true;
      for (Id outer = loop; outer != 0; outer = graph_.loop_of(graph_[outer].block)) learn(outer);
    }
  }

  const Module& module_;
  const Function& function_;
  const Graph& graph_;
  const Plan& plan_;
  List<bool> varies_;  // For a value, between work-items; for a block, whether it is entered.
  List<bool> splits_;  // Some work-items have left this block by now.
  bool changed_ = false;
};

}  // namespace kiln::detail
