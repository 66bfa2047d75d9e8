// Writes a function's declarations and statements.
#pragma once

#include <kiln/emit/expression.hpp>

namespace kiln::detail {

class BodyWriter : WriterContext {
 public:
  constexpr BodyWriter(const WriterContext& context, ExpressionWriter& write)
      : WriterContext(context), write_(write) {}

  /// Writes the statements and the closing brace, and returns the bytes of local memory that they declare.
  constexpr std::size_t statements() {
    std::size_t local_bytes = 0;
    for (const Id id : plan_.order) {
      const Node& node = graph_.nodes.data[id];
      if (node.op >= Op::assign) statements_.push(id);
      if (node.op == Op::array && node.type.space == Space::local) {
        declare(id);  // OpenCL C allows them only at the top.
        local_bytes += node.bits * size_of(node.type);
      }
    }
    for (position_ = 0; position_ < statements_.size; ++position_) {
      const Id id = statements_[position_];
      for (Id value = plan_.facts[id].next; value != 0; value = plan_.facts.data[value].next) {
        if (write_.name_of(value) == 0) declare(value);
      }
      statement(id);
    }
    out_ << '}';
    listing_.end_line();
    return local_bytes;
  }

 private:
  constexpr Text& begin_line() {
    for (Id i = 0; i < depth_ && 2 * i < indent_limit; ++i) out_ << "  ";
    return out_;
  }

  constexpr void end_line(Id id, const char* ending = ";") {
    out_ << ending;
    listing_.end_line(graph_.nodes.data[id].origin);
  }

  [[nodiscard]] static constexpr const char* default_name(const Node& node) {
    constexpr const char* work_items[][3] = {{"i", "i_y", "i_z"},
                                             {"lid", "lid_y", "lid_z"},
                                             {"group", "group_y", "group_z"},
                                             {"items", "items_y", "items_z"},
                                             {"group_size", "group_size_y", "group_size_z"},
                                             {"groups", "groups_y", "groups_z"},
                                             {"offset", "offset_y", "offset_z"},
                                             {"dimensions"}};
    if (node.op == Op::work_item) return work_items[node.bits / 4][node.bits % 4];
    if (node.op != Op::array) return node.op == Op::variable ? "v" : "t";
    return node.type.space == Space::local ? "tile" : "scratch";
  }

  constexpr Id write_new_name(const Node& node) {
    const Id name = node.name != nullptr ? names_.add_given(node.name) : names_.add(default_name(node));
    names_.write(out_ << ' ', name);
    return name;
  }

  // Writes what stands left of a declaration's initializer.
  constexpr Id declarator(const Node& node) {
    const bool is_const = node.op != Op::variable;
    if (is_const && !node.type.pointer) out_ << "const ";
    write_.type(node.type);
    if (is_const && node.type.pointer) out_ << " const";
    const Id name = write_new_name(node);
    out_ << " = ";
    return name;
  }

  constexpr void declare(Id id) {
    const Node& node = graph_.nodes.data[id];
    begin_line();
    Id name = 0;
    if (node.op == Op::array) {
      if (node.type.space == Space::local) out_ << "local ";
      prelude_.types.write_element(out_, node.type);
      name = write_new_name(node);
      (out_ << '[').number(node.bits) << ']';
    } else if (node.op == Op::pure_assembly) {
      write_.type(node.type);
      name = write_new_name(node);
      write_.set_name(id, name);
      end_line(id);
      begin_line();
      assembly(id);
    } else if (node.op == Op::rebase) {
      name = write_.name_of(graph_.operand(id, 0));
      names_.write(out_, name);
      out_ << " += ";
      write_.value(graph_.operand(id, 1));
    } else {
      name = declarator(node);
      write_.converted(node.op == Op::variable ? graph_.operand(id, 0) : id);
    }
    write_.set_name(id, name);
    end_line(id);
  }

  constexpr void statement(Id id) {
    switch (graph_[id].op) {
      case Op::anchor:
        return;
      case Op::assign:
        return assign(id);
      case Op::atomic:
      case Op::call:
      case Op::invoke:
        return call(id);
      case Op::print:
        write_string(begin_line() << "printf(", graph_[id].text);
        if (graph_[id].count != 0) out_ << ", ";
        write_.arguments(id);
        return end_line(id, ");");
      case Op::discard:
        begin_line() << "(void)";
        write_.value(graph_.operand(id, 0), Precedence::unary);
        return end_line(id);
      case Op::assembly:
        begin_line();
        assembly(id);
        return end_line(id);
      case Op::barrier:
        begin_line() << (is_group_barrier(graph_[id]) ? "barrier" : "mem_fence");
        if (graph_[id].bits == static_cast<unsigned>(BarrierKind::local_memory))
          return end_line(id, "(CLK_LOCAL_MEM_FENCE);");
        return end_line(id, "(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
      case Op::break_:
      case Op::continue_:
        begin_line();
        return end_line(id, graph_[id].op == Op::break_ ? "break;" : "continue;");
      case Op::return_:
        begin_line() << (graph_[id].count == 0 ? "return" : "return ");
        write_.arguments(id, 0, true);
        return end_line(id);
      case Op::loop_test:
        begin_line() << "if (!";
        write_.value(graph_.operand(id, 0), Precedence::unary);
        return end_line(id, ") break;");
      case Op::if_:
        begin_line();
        return open_if(id);
      case Op::for_:
        return open_for(id);
      case Op::loop:
        return open_while(id);
      default:
        return close(id);
    }
  }

  constexpr void assign(Id id) {
    const Id target = graph_.operand(id, 0);
    const Id value = graph_.operand(id, 1);
    begin_line();
    if (graph_[target].op == Op::packed) {
      (out_ << "vstore").number(graph_[target].type.lanes) << '(';
      write_.value(value);
      out_ << ", 0, ";
      write_.value(graph_.operand(target, 0));
      return end_line(id, ");");
    }
    write_.value(target);
    if (graph_[id].bits == 0) {
      out_ << " = ";
      write_.converted(value);
    } else {
      out_ << ' ' << infix_of(static_cast<Op>(graph_[id].bits)).symbol << "= ";
      write_.right_side(value);
    }
    end_line(id);
  }

  constexpr void call(Id id) {
    const Node& node = graph_[id];
    begin_line();
    const Id name = plan_.facts[id].declared ? declarator(node) : 0;
    write_.set_name(id, name);
    if (node.op == Op::invoke) {
      write_.invocation(id);
      return end_line(id);
    }
    if (node.op == Op::atomic) {
      const bool is_wide = bytes_of(node.type.scalar) == 8;
      if (is_wide) prelude_.features.int64_atomics = true;
      out_ << (is_wide ? "atom_" : "atomic_");
    }
    out_ << node.text << '(';
    write_.arguments(id, node.targets);
    for (Id i = 0; i < node.targets; ++i) {
      out_ << ", &";
      write_.value(graph_.operand(id, i));
    }
    end_line(id, ");");
  }

  constexpr void assembly(Id id) {
    const Node& node = graph_[id];
    const auto operand = [&](bool is_first, const char* access, Id value) {
      out_ << (is_first ? " \"" : ", \"") << access << ptx_constraint(graph_[value].type.scalar) << "\"(";
      write_.value(value);
      out_ << ')';
    };
    prelude_.features.ptx = true;
    const bool is_pure = node.op == Op::pure_assembly;
    write_string(out_ << (is_pure ? "__asm__(" : "__asm__ volatile("), node.text);
    out_ << " :";
    if (is_pure) operand(true, "=", id);
    for (Id i = 0; i < node.targets; ++i)
      operand(i == 0, i < node.bits / 2 ? "=" : "+", graph_.operand(id, i));
    out_ << " :";
    for (Id i = node.targets; i < node.count; ++i) operand(i == node.targets, "", graph_.operand(id, i));
    out_ << ((node.bits & 1U) != 0 ? " : \"memory\")" : ")");
  }

  // The statement `ahead` after the current one, if nothing is declared before it.
  [[nodiscard]] constexpr Id bare_statement(Id ahead) const {
    const Id id = position_ + ahead < statements_.size ? statements_[position_ + ahead] : 0;
    return plan_.facts[id].next == 0 ? id : 0;
  }

  constexpr void open(Id id) {
    end_line(id, ") {");
    ++depth_;
  }

  constexpr void open_if(Id id) {
    out_ << "if (";
    write_.value(graph_.operand(id, 0));
    open(id);
  }

  constexpr void open_while(Id id) {
    begin_line() << "while (";
    if (const Id test = bare_statement(1); graph_[test].op == Op::loop_test) {
      write_.value(graph_.operand(test, 0));
      ++position_;
    } else {
      out_ << "true";
    }
    open(id);
  }

  // Sibling loops share their counters' names.
  constexpr Id counter_name(Id id) {
    if (graph_[id].name != nullptr) return names_.add_given(graph_[id].name);
    constexpr const char* letters[] = {"j", "k", "l", "m"};
    while (counters_.size <= loop_depth_) counters_.push(names_.add(letters[counters_.size % 4]));
    return counters_[loop_depth_];
  }

  [[nodiscard]] constexpr bool is_never_negative(Id id, int effort = 4) const {
    const Node& node = graph_[id];
    if (is_floating(node.type.scalar)) return false;
    if (node.op == Op::work_item || !is_signed_integer(node.type.scalar)) return true;
    if (node.op == Op::constant) return node.bits >> 63 == 0;
    if (effort == 0 || (node.op != Op::add && node.op != Op::multiply && node.op != Op::cast)) return false;
    // A cast that does not widen can wrap, but for that of a size or an id.
    const Node& first = graph_[graph_.operand(id, 0)];
    const bool widens = bytes_of(first.type.scalar) < bytes_of(node.type.scalar);
    if (node.op == Op::cast && first.op != Op::work_item && !widens) return false;
    return is_never_negative(graph_.operand(id, 0), effort - 1) &&
           is_never_negative(graph_.operand(id, node.count - 1), effort - 1);
  }

  constexpr void unroll_hint(Id id) {
    if (graph_[id].bits == 0) return;
    begin_line() << "#pragma unroll";
    if (graph_[id].bits != unroll_fully) (out_ << ' ').number(graph_[id].bits);
    end_line(id, "");
  }

  constexpr void open_for(Id id) {
    const Id step = graph_.operand(id, 2);
    const bool is_fixed = graph_[step].op == Op::constant;
    const bool ascends = is_never_negative(step);
    const auto counter = [&](const char* then) {
      write_.value(id);
      out_ << then;
    };
    const auto test = [&](const char* relation) {
      counter(relation);
      write_.value(graph_.operand(id, 1), Precedence::shift, true);
    };
    unroll_hint(id);
    begin_line() << "for (";
    write_.type(graph_[id].type);
    out_ << ' ';
    write_.set_name(id, counter_name(id));
    counter(" = ");
    write_.converted(graph_.operand(id, 0));
    out_ << "; ";
    if (ascends || is_fixed) {
      test(ascends ? " < " : " > ");
    } else {
      write_.value(step, Precedence::shift);
      out_ << " > 0 ? ";
      test(" < ");
      out_ << " : ";
      write_.value(step, Precedence::shift);
      out_ << " < 0 && ";
      test(" > ");
    }
    out_ << "; ";
    const std::uint64_t stride = ascends ? graph_[step].bits : 0 - graph_[step].bits;
    if (!is_fixed) {
      counter(" += ");
      write_.value(step);
    } else if (stride == 1) {
      out_ << (ascends ? "++" : "--");
      counter("");
    } else {
      counter(ascends ? " += " : " -= ");
      out_.number(stride);
    }
    ++loop_depth_;
    open(id);
  }

  // Whether the `else_` that follows holds nothing but one `if_`, with its own `else_` if it has one.
  [[nodiscard]] constexpr bool is_else_if(Id otherwise) const {
    const Id inner = bare_statement(2);
    if (graph_[inner].op != Op::if_) return false;
    Id last = graph_[otherwise].end - 1;
    while (!is_statement(graph_[last].op) || !plan_.facts[last].live) --last;
    return graph_.ancestor(last, otherwise) == inner;
  }

  constexpr void close(Id id) {
    if (graph_[graph_[id].block].op == Op::for_) --loop_depth_;
    if (chained_.size != 0 && chained_[chained_.size - 1] == id) {
      chained_.pop();
      return;
    }
    --depth_;
    begin_line();
    const Id otherwise = bare_statement(1);
    if (graph_[otherwise].op != Op::else_) return end_line(0, "}");
    if (is_else_if(otherwise)) {
      chained_.push(graph_[otherwise].end);
      position_ += 2;
      out_ << "} else ";
      return open_if(statements_[position_]);
    }
    ++position_;
    ++depth_;
    end_line(otherwise, "} else {");
  }

  ExpressionWriter& write_;
  List<Id> statements_;
  List<Id> counters_;
  List<Id> chained_;  // The `end`s of blocks that are written as `else if`, and so have no brace.
  Id position_ = 0;
  Id depth_ = 1;
  Id loop_depth_ = 0;
};

}  // namespace kiln::detail
