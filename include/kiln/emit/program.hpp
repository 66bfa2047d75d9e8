#pragma once

#include <cstddef>

#include <kiln/emit/body.hpp>
#include <kiln/emit/generated.hpp>
#include <kiln/emit/heading.hpp>
#include <kiln/emit/prelude.hpp>
#include <kiln/ir/module.hpp>
#include <kiln/ir/passes/constant_subscripts.hpp>
#include <kiln/ir/passes/loop_barriers.hpp>

namespace kiln::detail {

/// A module as OpenCL C: `head` followed by `code`. Functions that no kernel reaches are left out.
class ProgramPrinter {
 public:
  Prelude prelude;
  Text head;
  Listing code;
  Text entry;
  std::size_t local_bytes = 0;  ///< Of the entry.

  /// `needs` is filled in unless it is null.
  constexpr explicit ProgramPrinter(const Module& module, LaunchNeeds* needs = nullptr)
      : prelude(module.target),
        module_(module),
        needs_(needs),
        names_(module.functions.size),
        is_written_(module.functions.size),
        divergences_(module.functions.size) {
    prelude.types.allow_aliasing(module.punned);
    // These names are fixed outside the program, so they get first pick.
    for (Id index = 0; index < names_.size; ++index) {
      const Function& function = *module.functions[index];
      if (function.kind == Function::Kind::external)
        names_[index] = prelude.globals.add_exactly(function.name);
    }
    for (Id index = 0; index < names_.size; ++index) {
      if (is_kernel(index)) names_[index] = prelude.globals.add_given(module.functions[index]->name);
    }
    prelude.globals.write(entry, names_[module.entry]);
    for (Id index = 0; index < names_.size; ++index) {
      if (is_kernel(index)) write(index, *module.functions[index]);
    }
    prelude.write(head);
  }

 private:
  [[nodiscard]] constexpr bool is_kernel(Id index) const {
    return module_.functions[index]->kind == Function::Kind::kernel;
  }

  constexpr void write(Id index, const Function& kernel) {
    const Function& function = *module_.functions[index];
    is_written_[index] = true;
    if (function.kind == Function::Kind::external) {
      const std::string_view name = function.name;
      divergences_[index].result_varies = name == "get_sub_group_id" || name == "get_sub_group_local_id";
      return prelude.use_external(function);
    }
    LoweredFunction body(module_, function);
    for (Id i = 0; names_.size > 1 && i < body.plan.order.size; ++i) {
      const Node& node = body.graph[body.plan.order[i]];
      const bool calls = node.op == Op::invoke || node.op == Op::pure_invoke;
      if (calls && !is_written_[callee_index(node)]) write(callee_index(node), kernel);
    }
    divergences_[index] = body.check_barriers(module_, divergences_, function, kernel);
    if (!module_.target.checked && !module_.is_library)
      check_constant_subscripts(module_, function, body.graph, body.plan);
    if (needs_ != nullptr && &kernel == module_.functions[module_.entry])
      find_launch_needs(module_, function, body, *needs_);
    body.place_values();
    if (function.has_barrier && module_.target.kind != DeviceKind::gpu)
      open_loops_with_barriers(module_, body.graph, body.plan);

    if (code.text.chars.size != 0) code.end_line();
    code.text.chars.reserve(code.text.chars.size + 8 * body.graph.nodes.size + 512);
    if (names_[index] == 0) names_[index] = prelude.globals.add_given(function.name);
    Names names;
    ExpressionWriter expressions(body.graph, prelude, names, names_, code.text);
    HeadingWriter heading(function, body, prelude, expressions, code);
    heading.name_globals();
    names.inherit(prelude.globals);
    heading.write(names_[index], names);
    const std::size_t declared = BodyWriter(body, prelude, names, expressions, code).statements();
    if (index == module_.entry) local_bytes = declared;
  }

  const Module& module_;
  LaunchNeeds* needs_;
  List<Id> names_;
  List<bool> is_written_;
  List<Divergence> divergences_;
};

/// Prints a module at run time. It is compiled into the library, so that callers do not compile the passes.
Generated print(const Module& module);

}  // namespace kiln::detail
