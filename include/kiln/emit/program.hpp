#pragma once

#include <cstddef>

#include <kiln/emit/body.hpp>
#include <kiln/emit/generated.hpp>
#include <kiln/emit/prelude.hpp>
#include <kiln/ir/module.hpp>

namespace kiln::detail {

/// A module as OpenCL C: `head` followed by `code`.
struct Printed {
  Text head;
  Listing code;
  Text entry;
  std::size_t local_bytes = 0;
  Features features;

  constexpr explicit Printed(const Module& module) {
    const Lowered body(module.graph, module.target);
    Prelude prelude(module.target);
    Names names;
    names.write(entry, names.add_given(module.name));

    Text& out = code.text;
    out.chars.reserve(8 * body.graph.nodes.size + 512);
    if (module.local_size[0] != 0) {
      (out << "__attribute__((reqd_work_group_size(").number(module.local_size[0]);
      (out << ", ").number(module.local_size[1]);
      (out << ", ").number(module.local_size[2]) << ")))";
      code.end_line();
    }
    const Id line_start = out.chars.size;
    out << "kernel void " << entry;
    BodyWriter writer(body, module.target, prelude, names, code);
    writer.parameters(line_start);
    local_bytes = writer.statements();
    prelude.write(head);
    features = prelude.features;
  }
};

/// Prints a module at run time. It is compiled into the library, so that callers do not compile the passes.
Generated print(const Module& module);

}  // namespace kiln::detail
