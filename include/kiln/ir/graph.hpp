// `Graph`, the nodes of one function.
#pragma once

#include <initializer_list>

#include <kiln/ir/node.hpp>

namespace kiln::detail {

/// The body of one function, as a flat list in which statements stand in program order.
struct Graph {
  List<Node> nodes;
  List<Id> operands;
  List<Id> parameters;

  constexpr Graph() { nodes.push({}); }

  // Fields are set in place, since a processor stalls on copying what it has just changed in part.
  constexpr Id add(const Node& node, const Id* ids, Id count) {
    const Id id = nodes.push(node);
    nodes.data[id].first = operands.size;
    nodes.data[id].count = count;
    for (Id i = 0; i < count; ++i) operands.push(ids[i]);
    return id;
  }

  constexpr Id add(const Node& node, std::initializer_list<Id> ids = {}) {
    return add(node, ids.begin(), static_cast<Id>(ids.size()));
  }

  constexpr const Node& operator[](Id id) const { return nodes.data[id]; }

  [[nodiscard]] constexpr Id operand(Id id, Id index) const {
    return operands.data[nodes.data[id].first + index];
  }

  /// What a place is a part of: the register or variable, or the place that takes it from memory.
  [[nodiscard]] constexpr Id root(Id place) const {
    while (nodes.data[place].place && !in_memory(place)) place = operand(place, 0);
    return place;
  }

  [[nodiscard]] constexpr bool in_memory(Id root) const {
    return nodes.data[root].op == Op::element || nodes.data[root].op == Op::packed;
  }

  /// The statement of `block` that is or holds `statement`, or 0. An `else_` counts as part of its `if_`.
  [[nodiscard]] constexpr Id ancestor(Id statement, Id block) const {
    while (statement != 0 && nodes.data[statement].block != block) statement = nodes.data[statement].block;
    const Node& found = nodes.data[statement];
    return found.op == Op::else_ ? static_cast<Id>(found.bits) : statement;
  }

  /// The innermost loop that is or holds `block`, or 0.
  [[nodiscard]] constexpr Id loop_of(Id block) const {
    while (block != 0 && !is_loop(nodes.data[block].op)) block = nodes.data[block].block;
    return block;
  }
};

}  // namespace kiln::detail
