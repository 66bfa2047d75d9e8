#pragma once

#include <kiln/ir/graph.hpp>

namespace kiln::detail {

/// Whether `node` computes with `half`, beyond moving it or converting it to and from wider floats.
constexpr bool computes_with_half(const Graph& graph, const Node& node, const Id* ids) {
  if (node.op < Op::negate || (node.op > Op::builtin && node.op != Op::cast && node.op != Op::saturate)) {
    return false;
  }
  if (graph.nodes.data[ids[0]].type.pointer) return false;
  const Scalar from = graph.nodes.data[ids[0]].type.scalar;
  const Scalar to = node.type.scalar;
  if (from != Scalar::f16 && to != Scalar::f16) return false;
  if (node.op != Op::cast) return true;
  return from == Scalar::f16 ? to != Scalar::f32 : !is_floating(from);
}

/// Adds `node` for a target that only stores `half`: it computes in `float`, and rounds the result.
constexpr Id add_widened(Graph& graph, Node node, Id* ids, Id count) {
  const auto cast = [&](Id id, Scalar scalar) {
    const Type type{.scalar = scalar, .lanes = graph[id].type.lanes};
    return graph.add({.op = Op::cast, .type = type, .block = node.block, .origin = node.origin}, {id});
  };
  for (Id i = 0; i < count; ++i) {
    if (graph[ids[i]].type.scalar == Scalar::f16) ids[i] = cast(ids[i], Scalar::f32);
  }
  if (node.type.scalar != Scalar::f16) return graph.add(node, ids, count);
  node.type.scalar = Scalar::f32;
  return cast(graph.add(node, ids, count), Scalar::f16);
}

}  // namespace kiln::detail
