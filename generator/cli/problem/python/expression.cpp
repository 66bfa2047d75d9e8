// Binds the names in a syntax tree, and evaluates it.
#include "cli/problem/python/expression.hpp"

#include <algorithm>

#include "cli/problem/python/syntax.hpp"
#include "io/text.hpp"

namespace kiln::cli::python {
namespace {

class Binder {
 public:
  Binder(const Names& names, std::vector<std::size_t>& variables) : names_(names), variables_(variables) {}

  void bind(Node& node, bool needs_list = false) {
    if (node.kind == Node::Kind::name) return bind_name(node, needs_list);
    if (node.kind == Node::Kind::comprehension) return bind_comprehension(node);
    for (Node& operand : node.operands) bind(operand, &operand == node.operands.data() && takes_list(node));
  }

 private:
  static bool takes_list(const Node& node) {
    if (node.kind == Node::Kind::operations) return node.operands[1].op == Operator::subscript;
    if (node.kind != Node::Kind::call || node.operands.size() != 1) return false;
    return node.function->name == "min" || node.function->name == "max" || node.function->name == "len";
  }

  void bind_comprehension(Node& node) {
    const std::size_t outer = locals_.size();
    for (Node& clause : std::span(node.operands).subspan(1)) {
      bind(clause);
      if (clause.kind == Node::Kind::loop) locals_.push_back(clause.name);
    }
    bind(node.operands[0]);
    locals_.resize(outer);
  }

  void bind_name(Node& node, bool needs_list) {
    if (const auto local = std::find(locals_.rbegin(), locals_.rend(), node.name); local != locals_.rend()) {
      node.kind = Node::Kind::local;
      node.index = static_cast<std::size_t>(locals_.rend() - local) - 1;
      return;
    }
    const auto found = names_.find(node.name);
    if (found == names_.end()) {
      std::string known;
      for (const auto& [name, binding] : names_) known += (known.empty() ? "" : ", ") + name;
      throw Fault{node.at, detail::join("the name ", in_quotes(node.name), " is unknown",
                                        known.empty() ? "" : "; those known here are " + in_quotes(known))};
    }
    const auto& [value, variable] = found->second;
    node.kind = Node::Kind::constant;
    node.value = value;
    // Python would take the letters of a string, so the list of its values must not stand in for it.
    if (!variable || (needs_list && value.items()[0].kind() != Value::Kind::text)) return;
    node.kind = Node::Kind::variable;
    node.index = *variable;
    if (std::ranges::count(variables_, node.index) == 0) variables_.push_back(node.index);
  }

  const Names& names_;
  std::vector<std::size_t>& variables_;
  std::vector<std::string> locals_;
};

class Evaluation {
 public:
  Evaluation(Variables variables, Steps& steps) : variables_(variables), steps_(steps) {}

  /// The offset of what was last begun, which is where a `ValueError` comes from.
  [[nodiscard]] std::size_t at() const { return at_; }

  Value value_of(const Node& node) {
    steps_.take(1);
    const std::vector<Node>& operands = node.operands;
    switch (node.kind) {
      case Node::Kind::variable:
        return variables_(node.index);
      case Node::Kind::local:
        return locals_[node.index];
      case Node::Kind::operations:
        return operations(operands);
      case Node::Kind::comparisons:
        return Value::of_bool(comparisons(operands));
      case Node::Kind::all_of:
        return first_that_is(false, operands);
      case Node::Kind::any_of:
        return first_that_is(true, operands);
      case Node::Kind::negation:
        return Value::of_bool(!value_of(operands[0]).is_true());
      case Node::Kind::inversion:
        return Value::of_int(~only_operand(node).integer());
      case Node::Kind::sign:
        return with_sign(node.value, only_operand(node));
      case Node::Kind::conditional:
        return value_of(operands[value_of(operands[1]).is_true() ? 0 : 2]);
      case Node::Kind::sequence:
        return Value::of_items(all_operands(node), node.value.kind());
      case Node::Kind::call:
        return node.function->call(all_operands(node), steps_);
      case Node::Kind::comprehension: {
        std::vector<Value> items;
        collect(operands[0], std::span(operands).subspan(1), items);
        return Value::of_items(std::move(items));
      }
      default:
        return node.value;
    }
  }

 private:
  Value only_operand(const Node& node) {
    Value value = value_of(node.operands[0]);
    at_ = node.at;
    return value;
  }

  std::vector<Value> all_operands(const Node& node) {
    std::vector<Value> values;
    values.reserve(node.operands.size());
    for (const Node& operand : node.operands) values.push_back(value_of(operand));
    at_ = node.at;
    return values;
  }

  Value with_sign(const Value& sign, const Value& number) {
    if (!number.is_int()) return Value::of_real(sign.real() * number.real());
    return apply(Operator::multiply, sign, number, steps_);
  }

  Value operations(std::span<const Node> operands) {
    Value result = value_of(operands[0]);
    for (const Node& operand : operands.subspan(1)) {
      const Value right = value_of(operand);
      at_ = operand.op_at;
      result = apply(operand.op, result, right, steps_);
    }
    return result;
  }

  bool comparisons(std::span<const Node> operands) {
    Value left = value_of(operands[0]);
    for (const Node& operand : operands.subspan(1)) {
      Value right = value_of(operand);
      at_ = operand.op_at;
      if (!apply(operand.op, left, right, steps_).is_true()) return false;
      left = std::move(right);
    }
    return true;
  }

  /// Or else the last.
  Value first_that_is(bool truth, std::span<const Node> operands) {
    for (const Node& operand : operands.first(operands.size() - 1)) {
      if (Value value = value_of(operand); value.is_true() == truth) return value;
    }
    return value_of(operands.back());
  }

  void collect(const Node& item, std::span<const Node> clauses, std::vector<Value>& items) {
    if (clauses.empty()) return items.push_back(value_of(item));
    if (clauses[0].kind != Node::Kind::loop) {
      if (value_of(clauses[0]).is_true()) collect(item, clauses.subspan(1), items);
      return;
    }
    const Value sequence = only_operand(clauses[0]);
    for (const Value& local : sequence.items()) {
      locals_.push_back(local);
      collect(item, clauses.subspan(1), items);
      locals_.pop_back();
    }
  }

  Variables variables_;
  Steps& steps_;
  std::vector<Value> locals_;
  std::size_t at_ = 0;
};

}  // namespace

Expression::Expression(std::string text, std::string place, const Names& names)
    : text_(std::move(text)), place_(std::move(place)) {
  try {
    Node root = parse(text_);
    Binder(names, variables_).bind(root);
    root_ = std::make_shared<Node>(std::move(root));
  } catch (const Fault& fault) {
    refuse(fault.at, fault.cause);
  }
}

Value Expression::evaluate(Variables variables, Steps& steps) const {
  Evaluation evaluation(variables, steps);
  try {
    return evaluation.value_of(*root_);
  } catch (const ValueError& error) {
    refuse(evaluation.at(), error.what());
  }
}

Value Expression::evaluate(Variables variables) const {
  Steps steps(evaluation_steps);
  return evaluate(variables, steps);
}

Value Expression::evaluate() const {
  return evaluate([](std::size_t) { return Value(); });
}

void Expression::refuse(std::size_t at, const std::string& cause) const {
  const auto column =
      std::ranges::count_if(text_.substr(0, at), [](char c) { return (c & 0xc0) != 0x80; }) + 1;
  throw ValueError(detail::join(place_, ", column ", column, " of ", in_quotes(text_), ": ", cause));
}

}  // namespace kiln::cli::python
