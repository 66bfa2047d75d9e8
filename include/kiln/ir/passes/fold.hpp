// Constant folding of integers and booleans, as `Resolver` adds nodes.
#pragma once

#include <kiln/ir/graph.hpp>

namespace kiln::detail {

/// Adds nodes to a graph, and computes on the way what is known of integers and booleans.
class ConstantFolder {
 public:
  constexpr explicit ConstantFolder(Graph& graph) : graph_(graph) {}

  /// The node that stands for `node` applied to `ids`: a new one, or one that the graph already has.
  constexpr Id add(const Node& node, const Id* ids, Id count) {
    const Id folded = count == 0 ? 0 : fold(node, ids);
    return folded != 0 ? folded : graph_.add(node, ids, count);
  }

 private:
  using Bits = std::uint64_t;

  static constexpr Bits wrap(Bits bits, Scalar scalar) {
    if (scalar == Scalar::boolean) return bits != 0 ? 1 : 0;
    const unsigned unused = 64 - 8 * bytes_of(scalar);
    if (is_signed_integer(scalar))
      return static_cast<Bits>(static_cast<std::int64_t>(bits << unused) >> unused);
    return bits << unused >> unused;
  }

  static constexpr bool is_exact(const Type& type) {
    return type.scalar != Scalar::none && type.scalar <= Scalar::u64 && type.lanes == 1 && !type.pointer;
  }

  [[nodiscard]] constexpr bool is_known(Id id) const {
    return graph_.nodes.data[id].op == Op::constant && is_exact(graph_.nodes.data[id].type);
  }

  [[nodiscard]] constexpr bool is(Id id, Bits bits) const { return is_known(id) && graph_[id].bits == bits; }

  constexpr Id constant(const Type& type, Bits bits) {
    return graph_.add({.op = Op::constant, .type = type, .bits = wrap(bits, type.scalar)});
  }

  constexpr Id fold(const Node& node, const Id* ids) {
    const Id a = ids[0];
    switch (node.op) {
      case Op::cast:
      case Op::bit_cast:
        if (graph_[a].type == node.type) return a;
        return is_known(a) && is_exact(node.type) ? constant(node.type, graph_[a].bits) : 0;
      case Op::negate:
        return is_known(a) ? constant(node.type, 0 - graph_[a].bits) : 0;
      case Op::bit_not:
        return is_known(a) ? constant(node.type, ~graph_[a].bits) : 0;
      case Op::logical_not:
        if (graph_[a].op == Op::logical_not) return graph_.operand(a, 0);
        return is_known(a) ? constant(node.type, graph_[a].bits ^ 1U) : 0;
      case Op::logical_and:
        return fold_logic(a, ids[1], 1);
      case Op::logical_or:
        return fold_logic(a, ids[1], 0);
      case Op::select:
        return fold_select(node, ids);
      case Op::uniform:
        return is_known(a) ? a : 0;
      case Op::advance:
        return is(ids[1], 0) ? a : 0;
      case Op::lanes:
        return node.type.lanes == 1 ? fold_lane(a, static_cast<Id>(node.bits)) : 0;
      case Op::field:
        return fold_part(node, a, node.bits);
      case Op::item:
        return is_known(ids[1]) ? fold_part(node, a, graph_[ids[1]].bits) : 0;
      case Op::check:
        return is(a, 1) ? a : 0;
      case Op::nonzero:
        return is_known(a) && !is(a, 0) ? a : 0;
      default:
        return is_binary(node.op) ? fold_binary(node, a, ids[1]) : 0;
    }
  }

  constexpr Id fold_binary(const Node& node, Id a, Id b) {
    if (!is_exact(graph_.nodes.data[a].type)) return 0;
    if (is_known(a) && is_known(b)) return evaluate(node, a, b);
    return node.op >= Op::less && node.op <= Op::greater_equal ? narrow_order(node, a, b)
                                                               : fold_identity(node.op, a, b);
  }

  // Mesa gets the order of a constant and an `int` that is widened to 64 bits wrong, so this compares `int`s.
  constexpr Id narrow_order(const Node& node, Id a, Id b) {
    const Id number = is_known(a) ? a : b, wide = is_known(a) ? b : a;
    if (!is_known(number) || graph_[wide].op != Op::cast || graph_[wide].type != Type{Scalar::i64}) return 0;
    const Id narrow = graph_.operand(wide, 0);
    const Type type = graph_[narrow].type;
    if (type.scalar != Scalar::i32) return 0;
    // Every `int` lies on the same side of a number that is none.
    if (const Bits bits = graph_[number].bits; wrap(bits, Scalar::i32) != bits) {
      const Id zero = constant(Type(graph_[number].type), 0);
      return number == a ? evaluate(node, a, zero) : evaluate(node, zero, b);
    }
    const Id limit = constant(type, graph_[number].bits);
    return number == a ? graph_.add(node, {limit, narrow}) : graph_.add(node, {narrow, limit});
  }

  [[nodiscard]] constexpr Id fold_select(const Node& node, const Id* ids) const {
    if (is_known(ids[0])) return ids[2 - graph_[ids[0]].bits];
    // Without optimization, Intel's CPU compiler misreads `(c ? x : x)[1]` for a local array.
    return node.type.pointer && before_casts(ids[1]) == before_casts(ids[2]) ? ids[1] : 0;
  }

  [[nodiscard]] constexpr Id before_casts(Id pointer) const {
    while (graph_[pointer].op == Op::bit_cast) pointer = graph_.operand(pointer, 0);
    return pointer;
  }

  [[nodiscard]] constexpr Id fold_logic(Id a, Id b, Bits neutral) const {
    if (is_known(a)) return is(a, neutral) ? b : a;
    if (is_known(b)) return is(b, neutral) ? a : b;
    return 0;
  }

  [[nodiscard]] constexpr Id fold_lane(Id vector, Id lane) const {
    const Node& node = graph_[vector];
    if (node.op != Op::construct) return 0;
    if (node.count == 1) return graph_.operand(vector, 0);
    return node.count == node.type.lanes ? graph_.operand(vector, lane) : 0;
  }

  constexpr Id fold_part(const Node& node, Id whole, Bits index) {
    if (graph_[whole].op == Op::constant) return graph_.add({Op::constant, node.type});
    const bool is_listed = graph_[whole].op == Op::construct && index < graph_[whole].count;
    return is_listed ? graph_.operand(whole, static_cast<Id>(index)) : 0;
  }

  [[nodiscard]] constexpr Id fold_identity(Op op, Id a, Id b) const {
    switch (op) {
      case Op::add:
      case Op::bit_or:
      case Op::bit_xor:
        if (is(a, 0)) return b;
        [[fallthrough]];
      case Op::subtract:
      case Op::shift_left:
      case Op::shift_right:
        return is(b, 0) ? a : 0;
      case Op::multiply:
        if (is(a, 1) || is(b, 0)) return b;
        return is(b, 1) || is(a, 0) ? a : 0;
      case Op::divide:
        return is(b, 1) ? a : 0;
      default:
        return 0;
    }
  }

  // Both operands are known. Their bits are sign-extended, so only division, `>>` and order need the sign.
  constexpr Id evaluate(const Node& node, Id left, Id right) {
    const Scalar scalar = graph_[left].type.scalar;
    const bool is_signed = is_signed_integer(scalar);
    const Bits x = graph_[left].bits;
    const Bits y = graph_[right].bits;
    const auto a = static_cast<std::int64_t>(x);
    const auto b = static_cast<std::int64_t>(y);
    const Bits shift = y & (8 * bytes_of(scalar) - 1);
    const bool divides = y != 0 && (x != Bits{1} << 63 || y != ~Bits{0});
    const bool is_less = is_signed ? a < b : x < y;
    const Type type = node.type;
    switch (node.op) {
      case Op::add:
        return constant(type, x + y);
      case Op::subtract:
        return constant(type, x - y);
      case Op::multiply:
        return constant(type, x * y);
      case Op::divide:
        return divides ? constant(type, is_signed ? static_cast<Bits>(a / b) : x / y) : 0;
      case Op::remainder:
        return divides ? constant(type, is_signed ? static_cast<Bits>(a % b) : x % y) : 0;
      case Op::shift_left:
        return constant(type, x << shift);
      case Op::shift_right:
        return constant(type, is_signed ? static_cast<Bits>(a >> shift) : x >> shift);
      case Op::bit_and:
        return constant(type, x & y);
      case Op::bit_or:
        return constant(type, x | y);
      case Op::bit_xor:
        return constant(type, x ^ y);
      case Op::less:
        return constant(type, is_less);
      case Op::less_equal:
        return constant(type, is_less || x == y);
      case Op::greater:
        return constant(type, !is_less && x != y);
      case Op::greater_equal:
        return constant(type, !is_less);
      case Op::equal:
        return constant(type, a == b);
      default:
        return constant(type, a != b);
    }
  }

  Graph& graph_;
};

}  // namespace kiln::detail
