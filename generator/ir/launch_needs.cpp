// Finds the narrow ids, unguarded subscripts and vector alignments that a launch can check.
#include <kiln/ir/passes/launch_needs.hpp>

#include <kiln/ir/module.hpp>
#include <kiln/ir/passes/plan.hpp>

#include <algorithm>
#include <optional>
#include <utility>

namespace kiln::detail {
namespace {

unsigned position_of(const Graph& graph, Id parameter) {
  return static_cast<unsigned>(std::ranges::find(graph.parameters, parameter) - graph.parameters.begin());
}

/// Translates the subscripts that nothing guards into steps.
class SubscriptFinder {
 public:
  SubscriptFinder(const Module& module, const LoweredFunction& body, LaunchNeeds& needs)
      : module_(module),
        graph_(body.graph),
        plan_(body.plan),
        needs_(needs),
        is_seen_(graph_.nodes.size),
        is_entered_(graph_.nodes.size) {}

  void run() {
    std::vector<Id> pending;
    for (const Id statement : plan_.order) {
      const Node& node = graph_[statement];
      if (node.op == Op::return_ || needs_.steps.size() == LaunchNeeds::step_limit) return;
      if (node.op == Op::break_ || node.op == Op::continue_) is_entered_[graph_.loop_of(node.block)] = false;
      if (!is_statement(node.op) || (node.block != 0 && !is_entered_[node.block])) continue;
      is_entered_[statement] = node.op == Op::for_ && runs_at_least_once(statement);
      for (pending.push_back(statement); !pending.empty();) {
        const Id id = pending.back();
        pending.pop_back();
        if (graph_.in_memory(id)) add(id);
        const Id always_run = is_guard(graph_[id].op) ? 1 : graph_[id].count;
        for (Id i = 0; i < always_run; ++i) {
          const Id operand = graph_.operand(id, i);
          if (!std::exchange(is_seen_[operand], true)) pending.push_back(operand);
        }
      }
    }
  }

 private:
  using Step = LaunchNeeds::Step;
  using Found = std::optional<std::uint8_t>;

  [[nodiscard]] bool runs_at_least_once(Id loop) const {
    const auto bound = [&](Id i) -> const Node& { return graph_[graph_.operand(loop, i)]; };
    if (bound(0).op != Op::constant || bound(1).op != Op::constant || bound(2).op != Op::constant)
      return false;
    const auto distance = static_cast<std::int64_t>(bound(1).bits - bound(0).bits);
    return static_cast<std::int64_t>(bound(2).bits) > 0 ? distance > 0 : distance < 0;
  }

  void add(Id place) {
    const std::size_t known_steps = needs_.steps.size();
    needs_groups_ = false;
    Found index = graph_[place].op == Op::element ? step_of(graph_.operand(place, 1))
                                                  : push({.bits = graph_[place].type.lanes - 1U});
    Id pointer = graph_.operand(place, 0);
    std::size_t element_bytes = size_of(graph_[pointer].type);
    for (; index; pointer = graph_.operand(pointer, 0)) {
      const Node& node = graph_[pointer];
      if (node.op == Op::parameter || node.op == Op::array) {
        const LaunchNeeds::Subscript found{*index,
                                           position_of(graph_, pointer),
                                           node.op == Op::array ? node.bits : 0,
                                           element_bytes,
                                           needs_groups_,
                                           module_.origins[graph_[place].origin]};
        const bool is_new = std::ranges::none_of(needs_.subscripts, [&](const auto& other) {
          return other.step == found.step && other.parameter == found.parameter &&
                 other.length == found.length;
        });
        if (is_new && needs_.subscripts.size() < LaunchNeeds::step_limit) needs_.subscripts.push_back(found);
        return;
      }
      if (node.op == Op::advance || node.op == Op::rebase) {
        // A launch knows where a slice starts, and counts from there.
        if (node.op == Op::rebase) continue;
        const Found distance = step_of(graph_.operand(pointer, 1));
        index = distance ? push({.op = Op::add, .left = *index, .right = *distance}) : std::nullopt;
      } else if (node.op != Op::bit_cast ||
                 !rescale(index, element_bytes, graph_[graph_.operand(pointer, 0)].type)) {
        break;
      }
    }
    needs_.steps.resize(known_steps);
  }

  /// Makes `index` that of the last of the smaller elements that a reinterpreted one covers.
  bool rescale(Found& index, std::size_t& element_bytes, const Type& original) {
    if (element_bytes % size_of(original) != 0) return false;
    const std::size_t ratio = std::exchange(element_bytes, size_of(original)) / size_of(original);
    const auto apply = [&](Op op, std::size_t number) {
      const Found right = index ? push({.bits = number}) : std::nullopt;
      index = index && right ? push({.op = op, .left = *index, .right = *right}) : std::nullopt;
    };
    if (ratio != 1) {
      apply(Op::multiply, ratio);
      apply(Op::add, ratio - 1);
    }
    return true;
  }

  Found step_of(Id id, int depth = 0) {
    constexpr int depth_limit = 6;
    const Node& node = graph_[id];
    if (!is_integer(node.type.scalar) || node.type.lanes != 1 || node.type.pointer || depth > depth_limit)
      return {};
    Step step{.op = node.op, .scalar = node.type.scalar, .bits = node.bits};
    switch (node.op) {
      case Op::constant:
        return push(step);
      case Op::parameter:
        step.bits = position_of(graph_, id);
        return push(step);
      case Op::work_item: {
        const auto item = static_cast<WorkItem>(node.bits / 4);
        if (item >= WorkItem::global_offset) return {};
        needs_groups_ = needs_groups_ || (item != WorkItem::global_id && item != WorkItem::global_size);
        return push(step);
      }
      case Op::cast:
      case Op::add:
      case Op::subtract:
      case Op::multiply: {
        const Found left = step_of(graph_.operand(id, 0), depth + 1);
        const Found right = left && node.count > 1 ? step_of(graph_.operand(id, 1), depth + 1) : left;
        if (!left || !right) return {};
        return push({node.op, node.type.scalar, *left, *right});
      }
      default:
        return {};
    }
  }

  Found push(const Step& step) {
    auto& steps = needs_.steps;
    const auto same = std::ranges::find(steps, step);
    const auto position = static_cast<std::uint8_t>(same - steps.begin());
    if (position == LaunchNeeds::step_limit) return {};
    if (same == steps.end()) steps.push_back(step);
    return position;
  }

  const Module& module_;
  const Graph& graph_;
  const EmitPlan& plan_;
  LaunchNeeds& needs_;
  List<bool> is_seen_;
  List<bool> is_entered_;  // For a loop: whether every work-item reaches its next statement.
  bool needs_groups_ = false;
};

/// Lists the spans and views that are reinterpreted as vectors, unless the kernel looks at addresses itself.
void find_alignments(const Module& module, const LoweredFunction& body, LaunchNeeds& needs) {
  const Graph& graph = body.graph;
  for (const Id id : body.plan.order) {
    const Node& node = graph.nodes.data[id];
    if (node.op != Op::bit_cast || !graph[graph.operand(id, 0)].type.pointer) continue;
    if (!node.type.pointer) return needs.alignments.clear();
    const Id start = graph.operand(id, 0);
    if (graph[start].op != Op::rebase || node.type.lanes == 1 ||
        size_of(node.type) <= size_of(graph[start].type))
      continue;
    needs.alignments.push_back(
        {position_of(graph, graph.operand(start, 0)), size_of(node.type), module.origins[node.origin]});
  }
}

}  // namespace

void find_launch_needs(const Module& module, const Function& function, const LoweredFunction& body,
                       LaunchNeeds& needs) {
  for (const Id id : body.plan.order) {
    const Node& node = body.graph.nodes.data[id];
    if (node.op != Op::work_item || bytes_of(node.type.scalar) == sizeof(std::uint64_t)) continue;
    const auto item = static_cast<WorkItem>(node.bits / 4);
    const unsigned digits = 8 * bytes_of(node.type.scalar) - (is_signed_integer(node.type.scalar) ? 1 : 0);
    const bool is_small = item == WorkItem::local_id || item == WorkItem::local_size;
    if (item >= WorkItem::global_offset || (is_small && digits > 16)) continue;
    needs.queries.push_back({item, static_cast<unsigned>(node.bits % 4), (std::uint64_t{1} << digits) - 1,
                             module.origins[node.origin]});
  }
  if (function.restricts_inputs) needs.restricts_inputs = true;
  if (&function != module.functions[module.entry] || module.is_library) return;
  find_alignments(module, body, needs);
  // Checked mode has a better report of its own.
  if (!module.target.checked) SubscriptFinder(module, body, needs).run();
}

}  // namespace kiln::detail
