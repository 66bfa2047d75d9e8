// The pass that refuses a barrier or a collective which only some work-items of a group reach.
#pragma once

#include <array>

#include <kiln/ir/module.hpp>
#include <kiln/ir/passes/plan.hpp>

namespace kiln::detail {

/// What a caller must know of a function to tell whether work-items can disagree about a barrier.
struct Divergence {
  bool result_varies = false;            ///< Even if all work-items pass the same arguments.
  std::uint64_t guarding_arguments = 0;  ///< A bit for each of the first 64 that a barrier depends on.
};

/// Tracks which values and blocks depend on the work-item's id, up to a fixed point.
class DivergenceFinder {
 public:
  /// `callees` has an entry for each function of the module that `graph` calls.
  constexpr DivergenceFinder(const Module& module, const List<Divergence>& callees, const Graph& graph,
                             const EmitPlan& plan, const std::array<std::size_t, 3>& local_size)
      : module_(module), callees_(callees), graph_(graph), plan_(plan), local_size_(local_size) {}

  /// A barrier, or an argument of a collective, on which work-items can disagree, or 0.
  /// `varying` is a parameter to take as differing between work-items.
  constexpr Id find_barrier(Id varying = 0) {
    states_ = List<State>(graph_.nodes.size);
    states_[varying].varies = varying != 0;
    result_varies_ = false;
    do {
      changed_ = false;
      for (Id id = 0; id < graph_.nodes.size; ++id) {
        states_[id].has_split = false;
        states_[id].holder = id;
        if (!plan_.facts[id].live) continue;
        if (is_reached_by_some(id)) return id;
        visit(id);
      }
    } while (changed_);
    return 0;
  }

  /// For a function in which `find_barrier()` has just found nothing.
  constexpr Divergence summarize(bool has_barrier) {
    Divergence summary{result_varies_};
    for (Id i = 0; has_barrier && i < graph_.parameters.size && i < 64; ++i) {
      if (find_barrier(graph_.parameters[i]) != 0) summary.guarding_arguments |= std::uint64_t{1} << i;
    }
    return summary;
  }

 private:
  struct State {
    bool varies = false;     // For a value, between work-items; for a block, whether it is entered.
    bool has_split = false;  // Some work-items have left this block by now.
    Id holder = 0;  // Whose `varies` counts: a variable starts afresh when its own block overwrites it.
  };

  [[nodiscard]] constexpr bool varies(Id id) const { return states_[states_[id].holder].varies; }

  [[nodiscard]] constexpr bool is_reached_by_some(Id id) const {
    const Node& node = graph_[id];
    if (module_.origins[node.origin].collective != nullptr) {
      if (node.op == Op::uniform) return varies(graph_.operand(id, 0));
      if (is_statement(node.op)) return is_split(node.block);
    }
    if (node.op == Op::barrier) return is_group_barrier(node) && is_split(node.block);
    if (node.op != Op::invoke || !module_.callee(node).has_barrier) return false;
    for (Id i = 0; i < node.count && i < 64; ++i) {
      if ((callees_[callee_index(node)].guarding_arguments >> i & 1U) != 0 && varies(graph_.operand(id, i)))
        return true;
    }
    return is_split(node.block);
  }

  // Whether work-items can disagree on being here, given that they agree in the block `outer`.
  [[nodiscard]] constexpr bool is_split(Id block, Id outer = ~Id{0}) const {
    for (; block != outer; block = graph_[block].block) {
      if (states_[block].has_split || states_[block].varies) return true;
      if (block == 0) break;
    }
    return false;
  }

  // Marks a variable or a loop as varying. Earlier nodes may use it, so the walk must run again.
  constexpr void mark_varying(Id id) {
    changed_ = changed_ || !varies(id);
    states_[states_[id].holder].varies = true;
  }

  [[nodiscard]] constexpr bool differs_by_itself(const Node& node) const {
    if (node.op == Op::invoke || node.op == Op::pure_invoke)
      return callees_[callee_index(node)].result_varies;
    if (node.op == Op::else_) return varies(static_cast<Id>(node.bits));
    if (node.op != Op::work_item) return node.op == Op::atomic;
    return node.bits / 4 <= static_cast<unsigned>(WorkItem::local_id) && local_size_[node.bits % 4] != 1;
  }

  // The variable or the private array that a place is in, or 0.
  [[nodiscard]] constexpr Id private_storage(Id place) const {
    Id root = graph_.root(place);
    if (!graph_.in_memory(root)) return root;
    do {
      root = graph_.operand(root, 0);
    } while (graph_[root].op == Op::advance || graph_[root].op == Op::bit_cast);
    return graph_[root].op == Op::array && graph_[root].type.space == Space::private_ ? root : 0;
  }

  constexpr void visit(Id id) {
    const Node& node = graph_[id];
    if (node.op == Op::assign && node.bits == 0) {
      const Id target = graph_.operand(id, 0);
      if (graph_[target].op == Op::variable && graph_[target].block == node.block)
        states_[target].holder = id;
    }
    bool differs = differs_by_itself(node);
    for (Id i = 0; i < node.count; ++i) {
      const Id operand = graph_.operand(id, i);
      const bool is_overwritten = node.op == Op::assign && i == 0 && !graph_[operand].place;
      differs = differs || (!is_overwritten && varies(operand));
    }
    if (differs && node.op != Op::uniform) states_[id].varies = true;
    for (Id i = 0; i < node.targets; ++i) {
      const Id storage = private_storage(graph_.operand(id, i));
      if (storage != 0 && (differs || is_split(node.block, graph_[storage].block))) mark_varying(storage);
    }
    if (node.op == Op::return_) result_varies_ = result_varies_ || differs || is_split(node.block);
    if (is_exit(node.op)) leave(node, node.op == Op::loop_test && differs);
  }

  constexpr void leave(const Node& node, bool differs) {
    const Id loop = graph_.loop_of(node.block);
    if (node.op != Op::return_) {
      if (!differs && !is_split(node.block, graph_[loop].block)) return;
      states_[loop].has_split = true;
      if (node.op != Op::continue_) mark_varying(loop);
    } else if (is_split(node.block)) {
      states_[0].has_split = true;
      for (Id outer = loop; outer != 0; outer = graph_.loop_of(graph_[outer].block)) mark_varying(outer);
    }
  }

  const Module& module_;
  const List<Divergence>& callees_;
  const Graph& graph_;
  const EmitPlan& plan_;
  const std::array<std::size_t, 3>& local_size_;
  List<State> states_;
  bool result_varies_ = false;
  bool changed_ = false;
};

/// Refuses a divergent barrier in `function`, which `kernel` is or calls, and returns its summary.
constexpr Divergence check_divergence(const Module& module, const List<Divergence>& callees,
                                      const Function& function, const Function& kernel,
                                      const LoweredFunction& body) {
  if (&function == &kernel && !kernel.has_barrier) return {};
  const Graph& graph = body.graph;
  DivergenceFinder finder(module, callees, graph, body.plan, kernel.local_size);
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

}  // namespace kiln::detail
