// Computes the short floats, `half` and `bfloat16`, in `float` where the target only stores them, and where
// they meet a number of another type. C++ gives a `float` for the latter. Here the type stays, but the value
// is rounded only when it is stored or cast, so that `h * 1e-8f` is not lost on its way into a `float`.
#pragma once

#include <kiln/ir/graph.hpp>

namespace kiln::detail {

/// Whether `node` computes with an emulated number, beyond the conversions that the prelude has.
constexpr bool computes_with_emulated(const Graph& graph, const Node& node, const Id* ids, bool has_fp16) {
  if (node.op < Op::negate || (node.op > Op::builtin && node.op != Op::cast && node.op != Op::saturate)) {
    return false;
  }
  if (graph.nodes.data[ids[0]].type.pointer) return false;
  const Scalar from = graph.nodes.data[ids[0]].type.scalar;
  const Scalar to = node.type.scalar;
  if (!is_emulated(from, has_fp16) && !is_emulated(to, has_fp16)) return false;
  if (node.op != Op::cast) return true;
  if (is_short_float(from)) return to != Scalar::f32;
  // A `float` holds every integer in the range of a `half`, but would round a wide one for a `bfloat16`.
  return !is_floating(from) && (to == Scalar::f16 || bytes_of(from) < 4);
}

constexpr bool is_unrounded(const Node& node) { return node.op == Op::cast && node.bits != 0; }

/// Whether `node` goes on with the `float` behind one of its operands.
constexpr bool takes_unrounded(const Graph& graph, const Node& node, const Id* ids, Id count) {
  if (node.op < Op::negate || node.place ||
      (node.op > Op::saturate && node.op != Op::lanes && node.op != Op::lane_at))
    return false;
  for (Id i = 0; i < count; ++i) {
    if (is_unrounded(graph.nodes.data[ids[i]])) return true;
  }
  return false;
}

/// Adds a cast of `id` beside the node `beside`.
constexpr Id add_cast(Graph& graph, const Node& beside, Id id, Scalar scalar, bool defers_rounding = false) {
  const Type type{.scalar = scalar, .lanes = graph[id].type.lanes};
  return graph.add({.op = Op::cast,
                    .type = type,
                    .bits = defers_rounding ? 1U : 0U,
                    .block = beside.block,
                    .origin = beside.origin},
                   {id});
}

/// The short float `id` as a `float`.
constexpr Id widened(Graph& graph, const Node& beside, Id id) {
  return is_unrounded(graph[id]) ? graph.operand(id, 0) : add_cast(graph, beside, id, Scalar::f32);
}

/// Adds `node`, computed in `float`. A short result is rounded, unless it `defers_rounding`.
constexpr Id add_widened(Graph& graph, Node node, Id* ids, Id count, bool defers_rounding) {
  for (Id i = 0; i < count; ++i) {
    if (is_short_float(graph[ids[i]].type.scalar)) ids[i] = widened(graph, node, ids[i]);
  }
  if (defers_rounding && node.op == Op::cast)
    return graph[ids[0]].type == node.type ? ids[0] : graph.add(node, ids, count);
  const Scalar result = node.type.scalar;
  if (!is_short_float(result)) return graph.add(node, ids, count);
  node.type.scalar = Scalar::f32;
  return add_cast(graph, node, graph.add(node, ids, count), result, defers_rounding);
}

}  // namespace kiln::detail
