// The verifier of graphs, and their text form.
#include "ir/inspect.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace kiln::detail {
namespace {

// In the order of `Op`, `Scalar` and `Space`.
constexpr std::string_view op_words =
    "constant parameter work_item array table sampler subject negate bit_not add subtract multiply divide "
    "remainder shift_left shift_right bit_and bit_or bit_xor less less_equal greater greater_equal equal "
    "not_equal builtin logical_not logical_and logical_or select cast saturate bit_cast construct uniform "
    "advance rebase address load pure_assembly pure_invoke check nonzero in_bounds element packed lanes "
    "field lane_at item copy move variable assign anchor atomic call invoke print discard assembly barrier "
    "break continue return loop_test if else for loop end ";
static_assert(std::ranges::count(op_words, ' ') == static_cast<int>(Op::end) + 1, "name each Op here");
constexpr std::string_view scalar_words =
    "void bool i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 struct image ";
constexpr std::string_view space_words = "private global constant local ";

std::string_view word_for(auto enumerator, std::string_view words) {
  for (int i = 0; i < static_cast<int>(enumerator); ++i) words.remove_prefix(words.find(' ') + 1);
  return words.substr(0, words.find(' '));
}

void write_node(std::ostream& out, const Graph& graph, Id id) {
  const Node& node = graph[id];
  out << '%' << id << " = " << word_for(node.op, op_words);
  for (Id i = 0; i < node.count && node.first + i < graph.operands.size; ++i)
    out << " %" << graph.operand(id, i);
  if (node.bits != 0 || node.op == Op::constant) out << " #" << static_cast<std::int64_t>(node.bits);
  if (node.text != nullptr) out << ' ' << std::quoted(node.text);
  if (node.type.scalar != Scalar::none) out << " : " << word_for(node.type.scalar, scalar_words);
  if (node.type.lanes > 1) out << 'x' << int{node.type.lanes};
  if (node.type.pointer) out << ' ' << word_for(node.type.space, space_words) << '*';
  if (node.place) out << '&';
  if (node.name != nullptr) out << " '" << node.name << "'";
}

constexpr bool opens_block(Op op) { return op >= Op::if_ && op <= Op::loop; }

// Each of the `broken_` functions returns the rule that the node `id` breaks, or null.

const char* broken_structure(const Graph& graph, Id id) {
  const Node& node = graph[id];
  const Id size = graph.nodes.size;
  if (node.first + node.count > graph.operands.size) return "its operands lie outside the list of operands";
  if (node.block >= size || (node.block != 0 && !opens_block(graph[node.block].op)))
    return "its block is no branch or loop";
  if (opens_block(node.op) &&
      (node.end >= size || graph[node.end].op != Op::end || graph[node.end].block != id))
    return "it opens a block that no end closes";
  for (Id i = 0; i < node.count; ++i) {
    const Id operand = graph.operand(id, i);
    if (operand == 0 || operand >= size) return "an operand is no node";
    const Id home = graph[operand].block;
    if (home != 0 && (home >= size || home > node.block || node.block > graph[home].end))
      return "an operand is made in a block that does not enclose it";
  }
  return nullptr;
}

const char* broken_typing(const Graph& graph, Id id) {
  const Node& node = graph[id];
  const auto type = [&](Id operand) { return graph[graph.operand(id, operand)].type; };
  const bool tests = node.op == Op::if_ || node.op == Op::loop_test;
  const bool has_two = is_binary(node.op) || node.op == Op::element || node.op == Op::assign;
  const Id count = node.op == Op::select ? 3 : has_two ? 2 : tests || node.op == Op::load ? 1 : node.count;
  if (node.count != count) return "it has the wrong number of operands";
  if ((tests || node.op == Op::select) && type(0).scalar != Scalar::boolean)
    return "its condition is no boolean";
  if (node.op == Op::select && (type(1) != node.type || type(2) != node.type))
    return "a side differs from it in type";
  if (node.op == Op::element && !type(0).pointer)
    return "it takes an element of something that is no pointer";
  const bool must_agree =
      (is_binary(node.op) && !is_shift(node.op)) || (node.op == Op::assign && node.bits == 0);
  return must_agree && type(0) != type(1) ? "its operands differ in type" : nullptr;
}

const char* broken_resolution(const Graph& graph, const EmitPlan& plan, Id id) {
  const Node& node = graph[id];
  if (node.op == Op::copy || node.op == Op::move || node.op == Op::in_bounds)
    return "only a recording may hold it";
  for (Id i = 0; i < node.count; ++i) {
    const Id operand = graph.operand(id, i);
    if (plan.facts[id].live && !plan.facts[operand].live) return "it is live, but an operand is not";
    if ((i < node.targets || node.op == Op::load) && !graph[operand].place &&
        graph[operand].op != Op::variable)
      return "it loads or stores something that is neither a place nor a variable";
  }
  return nullptr;
}

/// Follows `plan.order` as the printer does, and notes from which statement on each value is available.
class OrderVerifier {
 public:
  OrderVerifier(const Graph& graph, const EmitPlan& plan)
      : graph_(graph), plan_(plan), is_seen_(graph.nodes.size), ready_at_(graph.nodes.size) {
    for (Id statement = 1; plan.is_scheduled && statement < graph.nodes.size; ++statement) {
      if (!is_statement(graph[statement].op)) continue;
      for (Id id = plan.facts[statement].next; id != 0 && ready_at_[id] == 0; id = plan.facts[id].next)
        ready_at_[id] = statement;
    }
  }

  const char* broken_order(Id id) {
    const Node& node = graph_[id];
    if (std::exchange(is_seen_[id], true)) return "it is in the order twice";
    Id operands_ready = 0;
    for (Id i = 0; i < node.count; ++i) {
      if (!is_seen_[graph_.operand(id, i)]) return "it is ordered before an operand";
      operands_ready = std::max(operands_ready, ready_at_[graph_.operand(id, i)]);
    }
    if (!plan_.is_scheduled) return nullptr;
    if (is_statement(node.op) || !plan_.facts[id].declared) {
      ready_at_[id] = is_statement(node.op) ? id : operands_ready;
    } else if (ready_at_[id] == 0 || graph_[ready_at_[id]].block != node.block) {
      return "it needs a declaration in its own block, and has none";
    }
    return operands_ready > ready_at_[id] ? "it is computed before an operand is declared" : nullptr;
  }

 private:
  const Graph& graph_;
  const EmitPlan& plan_;
  List<bool> is_seen_;
  List<Id> ready_at_;
};

}  // namespace

std::string describe_graph(const Graph& graph, const EmitPlan& plan) {
  std::ostringstream out;
  for (Id id = 1; id < graph.nodes.size; ++id) {
    // A broken graph is written too, so this must not follow a wrong block.
    for (Id inner = id; graph[inner].block != 0 && graph[inner].block < inner; inner = graph[inner].block)
      out << "  ";
    write_node(out, graph, id);
    const NodeFacts facts = id < plan.facts.size ? plan.facts[id] : NodeFacts();
    if (facts.live) out << (facts.declared ? "  // live, declared" : "  // live");
    if (facts.after != 0) out << ", after %" << facts.after;
    if (facts.deadline != 0) out << ", deadline %" << facts.deadline;
    if (facts.next != 0) out << ", next %" << facts.next;
    out << '\n';
  }
  for (Id i = 0; i < plan.order.size; ++i)
    out << (i == 0 ? "\norder: %" : i % 16 == 0 ? "\n  %" : " %") << plan.order[i];
  out << '\n';
  return out.str();
}

std::string find_broken_invariant(const Graph& graph, const EmitPlan& plan) {
  const auto report = [&](Id id, const char* rule) {
    std::ostringstream out;
    write_node(out, graph, id);
    return out.str() + ": " + rule;
  };
  const bool is_resolved = plan.facts.size != 0;
  if (is_resolved && plan.facts.size != graph.nodes.size) return "the plan has not one entry for each node";
  for (Id id = 1; id < graph.nodes.size; ++id) {
    const char* rule = broken_structure(graph, id);
    if (rule == nullptr) rule = broken_typing(graph, id);
    if (rule == nullptr && is_resolved) rule = broken_resolution(graph, plan, id);
    if (rule != nullptr) return report(id, rule);
  }
  OrderVerifier verifier(graph, plan);
  for (const Id id : plan.order) {
    if (const char* const rule = verifier.broken_order(id)) return report(id, rule);
  }
  return "";
}

}  // namespace kiln::detail
