// The pass driver, which lists the passes in order.
#pragma once

#include <kiln/ir/builtins.hpp>
#include <kiln/ir/function_ref.hpp>
#include <kiln/ir/passes/constant_subscripts.hpp>
#include <kiln/ir/passes/divergence.hpp>
#include <kiln/ir/passes/guards.hpp>
#include <kiln/ir/passes/inlining.hpp>
#include <kiln/ir/passes/launch_needs.hpp>
#include <kiln/ir/passes/liveness.hpp>
#include <kiln/ir/passes/loop_barriers.hpp>
#include <kiln/ir/passes/resolve.hpp>
#include <kiln/ir/passes/schedule.hpp>

namespace kiln::detail {

/// Is shown a function as it was recorded, and again after each pass.
using PassObserver = FunctionRef<void(const char* pass, const Function&, const Graph&, const EmitPlan&)>;

/// Takes the functions of one module through the passes. `needs` and `observer` are null at compile time.
class PassDriver {
 public:
  constexpr PassDriver(const Module& module, LaunchNeeds* needs, const PassObserver* observer)
      : module_(module), needs_(needs), observer_(observer), divergences_(module.functions.size) {}

  /// Makes the function `index`, which `kernel` is or calls, ready to print. `visit_callee` gets the index of
  /// each function that it calls, and must take that through here first, unless it is external.
  template <class VisitCallee>
  constexpr LoweredFunction run(Id index, const Function& kernel, const VisitCallee& visit_callee) {
    const Function& function = *module_.functions[index];
    LoweredFunction body;
    Graph& graph = body.graph;
    EmitPlan& plan = body.plan;
    const auto done = [&](const char* pass) {
      if (observer_ != nullptr) (*observer_)(pass, function, graph, plan);
    };
    if (observer_ != nullptr) (*observer_)("recording", function, function.graph, plan);

    Resolver(function.graph, module_.target, graph).run();
    plan.facts = List<NodeFacts>(graph.nodes.size);
    done("resolve");
    mark_live(graph, plan);
    done("liveness");
    find_order(graph, plan);
    done("order");

    for (Id i = 0; module_.functions.size > 1 && i < plan.order.size; ++i) {
      const Node& node = graph[plan.order[i]];
      if (node.op != Op::invoke && node.op != Op::pure_invoke) continue;
      visit_callee(callee_index(node));
      if (const Function& callee = module_.callee(node); callee.kind == Function::Kind::external)
        divergences_[callee_index(node)].result_varies = differs_between_work_items(callee.name);
    }

    // These three only read the graph and the plan.
    divergences_[index] = check_divergence(module_, divergences_, function, kernel, body);
    if (!module_.target.checked && !module_.is_library)
      check_constant_subscripts(module_, function, graph, plan);
    if (needs_ != nullptr && &kernel == module_.functions[module_.entry])
      find_launch_needs(module_, function, body, *needs_);

    find_deadlines(graph, plan);
    done("hazards");
    choose_declared(graph, plan);
    done("inlining");
    GuardInserter(graph, plan).run();
    done("guards");
    schedule(graph, plan);
    done("schedule");
    if (function.has_barrier && module_.target.kind != DeviceKind::gpu)
      open_loops_with_barriers(module_, graph, plan);
    done("loop_barriers");
    return body;
  }

 private:
  const Module& module_;
  LaunchNeeds* needs_;
  const PassObserver* observer_;
  List<Divergence> divergences_;
};

}  // namespace kiln::detail
