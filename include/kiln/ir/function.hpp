// `Function`: a recorded graph with its name and signature.
#pragma once

#include <array>
#include <string_view>

#include <kiln/ir/graph.hpp>

namespace kiln::detail {

/// A kernel, a function that kernels call, or the declaration of one that is written in OpenCL C.
///
/// Kiln appends hidden parameters to the declared ones, and tells them apart by type. An integer is the size
/// in bytes of the buffer in parameter `bits`. A local pointer is an array of `bits` elements that the caller
/// declares. A global pointer, which comes last, is where faults are reported.
struct Function {
  enum class Kind : std::uint8_t { kernel, device, recursive, external };

  Kind kind = Kind::kernel;
  const char* name = "";
  const char* source = "";  ///< Of an external function.
  Graph graph{};    // NOLINT(readability-redundant-member-init): callers name only the fields before it
  Id declared = 0;  ///< How many parameters are not hidden.
  Type result{};
  std::array<std::size_t, 3> local_size{};
  int subgroup_size = 0;  ///< That a kernel requires; 0 where the driver chooses.
  bool restricts_inputs = false;
  bool has_effects = false;  ///< It does more than compute its result from values.
  bool has_barrier = false;
  bool writes = false;  ///< It may change memory that its caller sees, or print.
};

constexpr bool same_text(const char* a, const char* b) {
  return same_address(a, nullptr) || same_address(b, nullptr) ? same_address(a, b) : std::string_view(a) == b;
}

/// Whether two recordings would print alike.
constexpr bool same_function(const Function& a, const Function& b) {
  const Graph& x = a.graph;
  const Graph& y = b.graph;
  if (a.kind != b.kind || x.nodes.size != y.nodes.size || x.operands.size != y.operands.size ||
      !same_text(a.name, b.name) || !same_text(a.source, b.source)) {
    return false;
  }
  for (Id id = 0; id < x.nodes.size; ++id) {
    const Node& m = x[id];
    const Node& n = y[id];
    if (m.op != n.op || m.type != n.type || m.bits != n.bits || m.count != n.count ||
        m.targets != n.targets || !same_text(m.text, n.text) || !same_text(m.name, n.name)) {
      return false;
    }
  }
  for (Id i = 0; i < x.operands.size; ++i) {
    if (x.operands[i] != y.operands[i]) return false;
  }
  return true;
}

}  // namespace kiln::detail
