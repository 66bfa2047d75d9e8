// Writes values as OpenCL C expressions whose types are exactly those in the graph.
#pragma once

#include <kiln/emit/listing.hpp>
#include <kiln/emit/literal.hpp>
#include <kiln/emit/prelude.hpp>
#include <kiln/ir/passes/plan.hpp>

namespace kiln::detail {

/// What the three writers of a function share.
struct WriterContext {
  const Graph& graph_;
  const EmitPlan& plan_;
  Prelude& prelude_;
  Names& names_;
  Listing& listing_;
  Text& out_;
};

class ExpressionWriter : WriterContext {
 public:
  constexpr ExpressionWriter(const WriterContext& context, const List<Id>& function_names)
      : WriterContext(context), function_names_(function_names), name_of_(graph_.nodes.size) {}

  /// From now on `id` is written as this name.
  constexpr void set_name(Id id, Id name) { name_of_[id] = name; }
  [[nodiscard]] constexpr Id name_of(Id id) const { return name_of_[id]; }

  constexpr void type(const Type& type) { prelude_.types.write(out_, type); }

  /// Writes `id`, in brackets if it binds less tightly than `context`. `is_converted` says that the context
  /// converts it to the right type anyway.
  constexpr void value(Id id, Precedence context = Precedence::any, bool is_converted = false) {
    if (name_of_.data[id] != 0) {
      names_.write(out_, name_of_.data[id]);
    } else if (graph_.nodes.data[id].type.scalar == Scalar::boolean && graph_[id].type.lanes > 1) {
      mask(id, 4, context);
    } else {
      definition(id, context, is_converted);
    }
  }

  /// Writes a value that is about to be converted, as in an assignment.
  constexpr void converted(Id id) { value(id, Precedence::any, true); }

  /// The same, as a constant expression.
  constexpr void initializer(Id id) {
    is_initializer_ = true;
    converted(id);
    is_initializer_ = false;
  }

  /// Writes the operands of `id` from `first` on, with commas.
  constexpr void arguments(Id id, Id first = 0, bool are_converted = false) {
    for (Id i = first; i < graph_[id].count; ++i) {
      if (i != first) out_ << ", ";
      value(graph_.operand(id, i), Precedence::any, are_converted);
    }
  }

  /// Writes a call of a device function or an external one.
  constexpr void invocation(Id id) {
    names_.write(out_, function_names_[callee_index(graph_[id])]);
    const Brackets list(out_, true);
    arguments(id);
  }

  /// Writes the right side of an operator whose left side has the type of `id`.
  constexpr void right_side(Id id, Precedence context = Precedence::any) {
    if (is_splat(id)) {
      value(graph_.operand(id, 0), context);
    } else {
      value(id, context, true);
    }
  }

 private:
  // Brackets that close when the writer of an expression is done.
  class Brackets {
   public:
    constexpr Brackets(Text& out, bool needed) : out_(needed ? &out : nullptr) {
      if (needed) out << '(';
    }
    Brackets(const Brackets&) = delete;
    Brackets& operator=(const Brackets&) = delete;
    constexpr ~Brackets() {
      if (out_ != nullptr) *out_ << ')';
    }

   private:
    Text* out_;
  };

  [[nodiscard]] constexpr bool is_inline(Id id, Op op) const {
    return graph_.nodes.data[id].op == op && name_of_.data[id] == 0;
  }

  [[nodiscard]] constexpr bool is_splat(Id id) const {
    return is_inline(id, Op::construct) && graph_[id].count == 1;
  }

  constexpr void cast_to(const Type& to) {
    out_ << '(';
    type(to);
    out_ << ')';
  }

  // Writes `prefix`, a type and `suffix` as the name of a function, and calls it.
  constexpr void typed_call(const char* prefix, const Type& to, const char* suffix, Id argument) {
    out_ << prefix;
    type(to);
    const Brackets call(out_ << suffix, true);
    value(argument);
  }

  // A comparison's lanes are as wide as its operands', and a selection wants them as wide as its own.
  constexpr void mask(Id id, unsigned lane_bytes, Precedence context) {
    const Node& node = graph_[id];
    const bool compares = name_of_[id] == 0 && (is_comparison(node.op) || node.op == Op::builtin);
    const Type source = representation(graph_[compares ? graph_.operand(id, 0) : id].type, target_);
    const bool converts = bytes_of(source.scalar) != lane_bytes;
    if (converts) {
      out_ << "convert_";
      type({integer_scalar(lane_bytes, true), node.type.lanes});
    }
    const Brackets brackets(out_, converts);
    if (name_of_[id] != 0) {
      value(id);
    } else {
      definition(id, converts ? Precedence::any : context, false);
    }
  }

  constexpr void definition(Id id, Precedence context, bool is_converted) {
    const Node& node = graph_.nodes.data[id];
    const Id first = node.count == 0 ? 0 : graph_.operands.data[node.first];
    switch (node.op) {
      case Op::constant:
        return constant(node, context, is_converted);
      case Op::work_item:
        return work_item(node, context);
      case Op::negate:
        return prefix('-', first, context);
      case Op::bit_not:
        return prefix('~', first, context);
      case Op::logical_not:
        return prefix('!', first, context);
      case Op::address:
        return prefix('&', first, context);
      case Op::builtin:
        out_ << node.text << '(';
        arguments(id);
        out_ << ')';
        return;
      case Op::select:
        return select(id, context, is_converted);
      case Op::cast:
        return cast(first, node.type, context);
      case Op::saturate:
        return typed_call("convert_", node.type, "_sat", first);
      case Op::bit_cast:
        return bit_cast(first, node.type, context);
      case Op::construct:
        return construct(id, context);
      case Op::uniform:
      case Op::load:
        return value(first, context);
      case Op::pure_invoke:
        return invocation(id);
      case Op::subject:
        out_.number(prelude_.add_site(node));
        return;
      case Op::check:
      case Op::nonzero:
        return check(id);
      case Op::field:
      case Op::item:
        value(first, Precedence::postfix);
        prelude_.types.write_field(out_ << '.', *graph_[first].type.structure, static_cast<Id>(node.bits));
        if (node.op == Op::item) subscript(id);
        return;
      case Op::element:
        value(first, Precedence::postfix);
        return subscript(id);
      case Op::packed:
        (out_ << "vload").number(node.type.lanes) << "(0, ";
        value(first);
        out_ << ')';
        return;
      case Op::lanes:
        return lanes(node, first);
      case Op::lane_at:
        return lane_at(id);
      default:
        return infix(id, context);
    }
  }

  constexpr void check(Id id) {
    if (graph_[id].op == Op::check) {
      out_ << "kiln_check";
    } else {
      prelude_.use_nonzero(out_, graph_[id].type);
    }
    const Brackets list(out_, true);
    arguments(id, 0, true);
    (out_ << ", ").number(prelude_.add_site(graph_[id]));
  }

  constexpr void constant(const Node& node, Precedence context, bool is_converted) {
    const Brackets brackets(out_, context > Precedence::unary);
    if (node.type.scalar == Scalar::struct_ && !node.type.pointer) {
      cast_to(node.type);
      out_ << "{0}";
      return;
    }
    const bool is_scalar = node.type.lanes == 1 && !node.type.pointer;
    if (!is_scalar) cast_to(node.type);
    const Brackets lane(out_, !is_scalar && !node.type.pointer);
    const Scalar scalar = node.type.pointer || is_mask(node.type) ? Scalar::i32 : node.type.scalar;
    if (is_initializer_ && is_floating(scalar) && !is_emulated(scalar, target_.fp16))
      return write_floating_initializer(out_, node.bits, scalar);
    write_literal(out_, node.bits, scalar, target_, is_converted || !is_scalar);
  }

  constexpr void work_item(const Node& node, Precedence context) {
    const bool casts = node.type.scalar != Scalar::u64;
    const Brackets brackets(out_, casts && context > Precedence::unary);
    if (casts) cast_to(node.type);
    const Brackets call(out_ << work_item_functions[node.bits / 4], true);
    if (static_cast<WorkItem>(node.bits / 4) != WorkItem::dimensions) out_.number(node.bits % 4);
  }

  constexpr void prefix(char symbol, Id operand, Precedence context) {
    const Brackets brackets(out_, context > Precedence::unary);
    out_ << symbol;
    const bool may_merge =
        symbol == '-' && (is_inline(operand, Op::negate) || is_inline(operand, Op::constant));
    value(operand, may_merge ? Precedence::postfix : Precedence::unary);
  }

  constexpr void infix(Id id, Precedence context) {
    const Node& node = graph_.nodes.data[id];
    const Id left = graph_.operands.data[node.first];
    const Id right = graph_.operands.data[node.first + 1];
    const Infix infix = infix_of(node.op == Op::advance ? Op::add : node.op);
    auto left_level = infix.level;
    auto right_level = static_cast<Precedence>(static_cast<unsigned>(infix.level) + 1);
    // Few readers, and no compiler's warnings, trust C's precedence among these.
    if (infix.level == Precedence::shift ||
        (infix.level >= Precedence::bit_or && infix.level <= Precedence::bit_and)) {
      right_level = Precedence::unary;
    }
    if (infix.level == Precedence::logical_or) right_level = Precedence::bit_or;
    if (infix.level < Precedence::sum &&
        (graph_[left].op != node.op || infix.level == Precedence::comparison)) {
      left_level = right_level;
    }
    const Brackets brackets(out_, context > infix.level);
    // A constant can take its type from the other side, except from the count of a shift.
    const bool right_is_constant =
        is_inline(right, Op::constant) || (graph_.nodes.data[right].op == Op::construct && is_splat(right));
    if (right_is_constant || infix.level == Precedence::shift) {
      value(left, left_level);
    } else {
      right_side(left, left_level);
    }
    out_ << ' ' << infix.symbol << ' ';
    if (right_is_constant) {
      right_side(right, right_level);
    } else {
      value(right, right_level);
    }
  }

  constexpr void select(Id id, Precedence context, bool is_converted) {
    const Id condition = graph_.operand(id, 0);
    const Type result = representation(graph_[id].type, target_);
    if (is_mask(graph_[condition].type)) {
      out_ << "select(";
      value(graph_.operand(id, 2));
      out_ << ", ";
      value(graph_.operand(id, 1));
      out_ << ", ";
      mask(condition, bytes_of(result.scalar), Precedence::any);
      out_ << ')';
      return;
    }
    // C promotes a narrow result to `int`, which would pick the wrong overload of a built-in.
    const bool narrows = !is_converted && is_integer(result.scalar) && bytes_of(result.scalar) < 4 &&
                         result.lanes == 1 && !result.pointer;
    const Brackets outer(out_, narrows && context > Precedence::unary);
    if (narrows) cast_to(result);
    const Brackets inner(out_, narrows || context > Precedence::conditional);
    value(condition, Precedence::logical_or);
    out_ << " ? ";
    value(graph_.operand(id, 1), Precedence::logical_or, is_converted || narrows);
    out_ << " : ";
    value(graph_.operand(id, 2), Precedence::conditional, is_converted || narrows);
  }

  constexpr void cast(Id operand, const Type& to, Precedence context) {
    const Type& from = graph_[operand].type;
    if (is_emulated(from.scalar, target_.fp16) || is_emulated(to.scalar, target_.fp16)) {
      prelude_.use_conversion(out_, from, to);
      const Brackets call(out_, true);
      value(operand);
    } else if (to.lanes > 1) {
      typed_call("convert_", to, "", operand);
    } else {
      const Brackets brackets(out_, context > Precedence::unary);
      cast_to(to);
      value(operand, Precedence::unary, true);
    }
  }

  constexpr void bit_cast(Id operand, const Type& to, Precedence context) {
    if (representation(graph_[operand].type, target_) == representation(to, target_)) {
      value(operand, context);
    } else if (to.pointer || graph_[operand].type.pointer) {
      const Brackets brackets(out_, context > Precedence::unary);
      cast_to(to);
      value(operand, Precedence::unary);
    } else {
      typed_call("as_", to, "", operand);
    }
  }

  constexpr void construct(Id id, Precedence context) {
    const Brackets brackets(out_, context > Precedence::unary);
    cast_to(graph_[id].type);
    if (graph_[id].type.scalar == Scalar::struct_) return fields(id, *graph_[id].type.structure);
    const Brackets list(out_, true);
    arguments(id, 0, true);
  }

  constexpr void fields(Id id, const StructType& structure) {
    if (structure.length != 0) {
      out_ << "{{";
      arguments(id, 0, true);
      out_ << "}}";
      return;
    }
    for (Id i = 0; i < structure.count; ++i) {
      prelude_.types.write_field(out_ << (i == 0 ? "{." : ", ."), structure, i);
      out_ << " = ";
      converted(graph_.operand(id, i));
    }
    out_ << '}';
  }

  constexpr void subscript(Id id) {
    out_ << '[';
    converted(graph_.operand(id, 1));
    out_ << ']';
  }

  constexpr void lanes(const Node& node, Id vector) {
    value(vector, Precedence::postfix);
    const bool by_letter = graph_[vector].type.lanes <= 4 && node.type.lanes <= 4;
    out_ << (by_letter ? "." : ".s");
    // Named, since GCC's sanitizer miscompiles a subscript on a choice between two arrays.
    const char* const digits = by_letter ? "xyzw" : "0123456789abcdef";
    for (unsigned i = 0; i < node.type.lanes; ++i) out_ << digits[node.bits >> (4 * i) & 15U];
  }

  // OpenCL C has no subscript on vectors, so the lane is reached through the vector's address.
  constexpr void lane_at(Id id) {
    const Id root = graph_.root(id);
    Type lane = graph_[id].type;
    lane.pointer = true;
    lane.read_only = !graph_[id].place;
    if (graph_.in_memory(root)) {
      lane.space = graph_[graph_.operand(root, 0)].type.space;
      lane.read_only = graph_[graph_.operand(root, 0)].type.read_only;
    }
    out_ << '(';
    cast_to(lane);
    prefix('&', graph_.operand(id, 0), Precedence::unary);
    out_ << ')';
    subscript(id);
  }

  const Target& target_ = prelude_.target();
  const List<Id>& function_names_;
  List<Id> name_of_;
  bool is_initializer_ = false;
};

}  // namespace kiln::detail
