// Finds which registers of a recording need a variable, for `Resolver`.
#pragma once

#include <kiln/ir/graph.hpp>

namespace kiln::detail {

/// What becomes of a recorded node in its role as a register.
struct Register {
  Id alias = 0;        ///< The register that holds its value: itself, unless a move was elided.
  Id declared_at = 0;  ///< The last statement of its own block to overwrite it before it must be a variable.
  Id last_use = 0;
  Id uses = 0;            ///< Reads and writes, without anchors and elided moves.
  bool variable = false;  ///< Written in part, or under a branch or a loop.
};

/// Finds the registers that need a variable. All others only ever name one value after another.
constexpr List<Register> find_registers(const Graph& graph) {
  List<Register> result(graph.nodes.size);
  Register* const registers = result.data;
  const Node* const nodes = graph.nodes.data;
  const Id* const operands = graph.operands.data;

  for (Id id = 1; id < graph.nodes.size; ++id) {
    for (Id i = nodes[id].first, end = i + nodes[id].count; i < end; ++i) {
      const Id used = operands[i];
      registers[nodes[used].place ? graph.root(used) : used].last_use = id;
    }
  }

  for (Id id = 1; id < graph.nodes.size; ++id) {
    const Node& node = nodes[id];
    registers[id].alias = registers[id].declared_at = id;
    // Compilers differ in when they elide the move of a returned value, so every last move is elided here.
    if (node.op == Op::move) {
      const Id source = operands[node.first];
      if (registers[source].last_use == id && nodes[source].block == node.block) {
        registers[id].alias = registers[source].alias;
      }
    }
    const Id uses = node.op == Op::anchor || registers[id].alias != id ? 0 : node.count;
    for (Id i = 0; i < uses; ++i) ++registers[registers[operands[node.first + i]].alias].uses;
    for (Id i = 0; i < node.targets; ++i) {
      const Id target = operands[node.first + i];
      const Id root = graph.root(target);
      if (graph.in_memory(root)) continue;
      Register& written = registers[registers[root].alias];
      if (node.op != Op::assign || root != target || nodes[root].block != node.block) written.variable = true;
      if (!written.variable) written.declared_at = id;
    }
  }
  return result;
}

}  // namespace kiln::detail
