// Writes what precedes a function's statements: the tables and samplers that it uses, and its signature.
#pragma once

#include <kiln/emit/expression.hpp>
#include <kiln/ir/module.hpp>

namespace kiln::detail {

class HeadingWriter : WriterContext {
 public:
  constexpr HeadingWriter(const WriterContext& context, const Function& function, ExpressionWriter& write,
                          bool packs_numbers)
      : WriterContext(context), function_(function), write_(write), packs_numbers_(packs_numbers) {}

  /// Takes the global names that the function needs, so that its own names can avoid them.
  constexpr void name_globals() {
    prelude_.use(function_.result);
    for (const Id id : graph_.parameters) prelude_.use(graph_[id].type);
    if (packs_numbers_) numbers_type_ = prelude_.globals.add_given("Numbers");
    for (const Id id : plan_.order) {
      const Node& node = graph_.nodes.data[id];
      if (node.type.scalar >= Scalar::f16 || node.type.pointer) prelude_.use(node.type);
      if (node.op == Op::work_item && function_.kind != Function::Kind::kernel)
        prelude_.note_helper_reads_id();
      if (node.op != Op::table && node.op != Op::sampler) continue;
      const char* const fallback = node.op == Op::table ? "table" : "sampler";
      Text contents;
      describe(contents, id);
      Id& name = prelude_.constant_name(contents);
      if (name == 0) {
        name = prelude_.globals.add_given(node.name != nullptr ? node.name : fallback);
        constants_.push(id);
      }
      write_.set_name(id, name);
    }
  }

  constexpr void write(Id name) {
    for (const Id id : constants_) constant(id);
    if (constants_.size != 0) listing_.end_line();
    for (const Id id : graph_.parameters) write_.set_name(id, names_.add_given(graph_[id].name));
    if (packs_numbers_) numbers_struct();
    if (const auto& size = function_.local_size; function_.kind == Function::Kind::kernel && size[0] != 0) {
      (out_ << "__attribute__((reqd_work_group_size(").number(size[0]) << ", ";
      (out_.number(size[1]) << ", ").number(size[2]) << ")))";
      listing_.end_line();
    }
    if (function_.subgroup_size != 0) {
      prelude_.features.subgroups = true;
      prelude_.features.subgroup_size = function_.subgroup_size;
      out_ << "__attribute__((intel_reqd_sub_group_size(";
      out_.number(static_cast<unsigned>(function_.subgroup_size)) << ")))";
      listing_.end_line();
    }
    // Inlining each level of a recursion into the last could take exponential room.
    if (function_.kind == Function::Kind::recursive) {
      out_ << "__attribute__((noinline))";
      listing_.end_line();
    }
    out_ << (function_.kind == Function::Kind::kernel ? "kernel " : prelude_.helper_linkage());
    write_.type(function_.result);
    names_.write(out_ << ' ', name);
    parameters();
  }

 private:
  static constexpr Id line_limit = 100;

  // Ends an item of a list, and starts a new line if `room` more characters would not fit.
  constexpr void separate(Id room, Id indent) {
    out_ << ',';
    if (out_.chars.size - listing_.line_start + room > line_limit) {
      listing_.end_line();
      for (Id i = 1; i < indent; ++i) out_ << ' ';
    }
    out_ << ' ';
  }

  // Writes text that tells different tables and samplers apart.
  constexpr void describe(Text& out, Id id) const {
    const Node& node = graph_[id];
    prelude_.types.write(out, node.type, true);
    ((out << ' ').number(static_cast<unsigned>(node.op)) << ' ').number(node.bits) << '(';
    for (Id i = 0; i < node.count; ++i) describe(out, graph_.operand(id, i));
    out << ')';
  }

  constexpr void constant(Id id) {
    const Node& node = graph_[id];
    if (node.op == Op::sampler) {
      out_ << "constant sampler_t ";
      write_.value(id);
      out_ << " = CLK_NORMALIZED_COORDS_" << ((node.bits & 1U) != 0 ? "TRUE" : "FALSE");
      out_ << " | CLK_FILTER_" << ((node.bits & 2U) != 0 ? "LINEAR" : "NEAREST");
      out_ << " | CLK_ADDRESS_" << edge_names[node.bits / 4] << ';';
    } else {
      prelude_.types.write_element(out_ << "constant ", node.type);
      out_ << ' ';
      write_.value(id);
      (out_ << '[').number(node.count) << "] = {";
      for (Id i = 0; i < node.count; ++i) {
        if (i != 0) separate(16, 4);
        write_.initializer(graph_.operand(id, i));
      }
      out_ << "};";
    }
    listing_.end_line(node.origin);
  }

  [[nodiscard]] constexpr bool is_packed(Id parameter) const {
    return packs_numbers_ && is_small_value(graph_[parameter].type);
  }

  constexpr void numbers_struct() {
    out_ << "typedef struct {";
    listing_.end_line();
    for (const Id id : graph_.parameters) {
      if (!is_packed(id)) continue;
      prelude_.types.write(out_ << "  ", graph_[id].type);
      names_.write(out_ << ' ', write_.name_of(id));
      out_ << " __attribute__((aligned(8)));";
      listing_.end_line();
    }
    prelude_.globals.write(out_ << "} ", numbers_type_);
    out_ << ';';
    listing_.end_line();
    listing_.end_line();
  }

  constexpr void unpack_numbers(Id numbers) {
    for (const Id id : graph_.parameters) {
      if (!is_packed(id)) continue;
      prelude_.types.write(out_ << "  ", graph_[id].type);
      names_.write(out_ << ' ', write_.name_of(id));
      names_.write(out_ << " = ", numbers);
      names_.write(out_ << '.', write_.name_of(id));
      out_ << ';';
      listing_.end_line();
    }
  }

  constexpr void parameters() {
    out_ << '(';
    const Id indent = out_.chars.size - listing_.line_start;
    const Id numbers = packs_numbers_ ? names_.add_given("numbers") : 0;
    if (packs_numbers_) {
      prelude_.globals.write(out_, numbers_type_);
      names_.write(out_ << ' ', numbers);
    }
    for (const Id id : graph_.parameters) {
      if (is_packed(id)) continue;
      Text parameter;
      prelude_.types.write(parameter, graph_[id].type);
      // Other work-items may write a writable array, and compilers move restricted loads past barriers.
      const Type& type = graph_[id].type;
      if (function_.restricts_inputs && type.pointer && type.read_only && type.space == Space::global)
        parameter << " restrict";
      names_.write(parameter << ' ', write_.name_of(id));
      if (packs_numbers_ || id != graph_.parameters[0]) separate(parameter.chars.size + 4, indent);
      out_ << parameter;
    }
    out_ << (graph_.parameters.size == 0 ? "void) {" : ") {");
    listing_.end_line();
    unpack_numbers(numbers);
  }

  const Function& function_;
  ExpressionWriter& write_;
  bool packs_numbers_;  // As for `Module`.
  Id numbers_type_ = 0;
  List<Id> constants_;
};

}  // namespace kiln::detail
