// Prints a whole module as OpenCL C.
#pragma once

#include <kiln/emit/body.hpp>
#include <kiln/emit/heading.hpp>
#include <kiln/ir/passes.hpp>

namespace kiln::detail {

/// A module as OpenCL C: `head` followed by `code`. Functions that no kernel reaches are left out.
class ProgramPrinter {
 public:
  Prelude prelude;
  Text head;
  Listing code;
  Text entry;
  std::size_t local_bytes = 0;  ///< Of the entry.

  /// `needs` is filled in, and `observer` is called, unless it is null.
  constexpr explicit ProgramPrinter(const Module& module, LaunchNeeds* needs = nullptr,
                                    const PassObserver* observer = nullptr)
      : prelude(module.target),
        module_(module),
        passes_(module, needs, observer),
        names_(module.functions.size),
        is_written_(module.functions.size) {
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
    if (function.kind == Function::Kind::external) return prelude.use_external(function);
    const LoweredFunction body = passes_.run(index, kernel, [&](Id callee) {
      if (!is_written_[callee]) write(callee, kernel);
    });

    if (code.text.chars.size != 0) code.end_line();
    code.text.chars.reserve(code.text.chars.size + 8 * body.graph.nodes.size + 512);
    if (names_[index] == 0) names_[index] = prelude.globals.add_given(function.name);
    Names names;
    const WriterContext context{body.graph, body.plan, prelude, names, code, code.text};
    ExpressionWriter expressions(context, names_);
    HeadingWriter heading(context, function, expressions, index == module_.entry && module_.packs_numbers());
    heading.name_globals();
    names.inherit(prelude.globals);
    heading.write(names_[index]);
    const std::size_t declared = BodyWriter(context, expressions).statements();
    if (index == module_.entry) local_bytes = declared;
  }

  const Module& module_;
  PassDriver passes_;
  List<Id> names_;
  List<bool> is_written_;
};

/// Prints a module at run time. It is compiled into the library, so that callers do not compile the passes.
Generated print(const Module& module);

}  // namespace kiln::detail
