// Packs all that decides the source of a module into a string of bytes.
#include "ir/digest.hpp"

#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace kiln::detail {
namespace {

// Structs are taken apart with structured bindings, so that a new field fails to compile until it is added.
class Digester {
 public:
  std::string bytes;

  void add(const Function& function) {
    const auto& [kind, name, source, graph, declared, result, local_size, subgroup_size, restricts_inputs,
                 has_effects, has_barrier, writes] = function;
    plain(kind, declared, local_size, subgroup_size, restricts_inputs, has_effects, has_barrier, writes,
          graph.nodes.size);
    text(name);
    text(source);
    add(result);
    for (const Node& node : graph.nodes) add(node);
    ids(graph.operands);
    ids(graph.parameters);
  }

  template <class... Values>
    requires(std::has_unique_object_representations_v<Values> && ...)
  void plain(const Values&... values) {
    char packed[(sizeof(Values) + ...)];
    char* next = packed;
    ((std::memcpy(next, static_cast<const void*>(&values), sizeof(Values)), next += sizeof(Values)), ...);
    bytes.append(packed, sizeof(packed));
  }

 private:
  void add(const Node& node) {
    const auto& [op, type, bits, literal, name, place, targets, first, count, block, end, origin] = node;
    const auto& [scalar, lanes, pointer, read_only, space, structure] = type;
    // One append for the usual node, since each launch makes a digest. `first` follows from the counts.
    plain(op, bits, place, targets, count, block, end, origin, scalar, lanes, pointer, read_only, space,
          literal != nullptr, name != nullptr);
    if (literal != nullptr) text(literal);
    if (name != nullptr) text(name);
    if (structure != nullptr) add(*structure);
  }

  void add(const Type& type) {
    const auto& [scalar, lanes, pointer, read_only, space, structure] = type;
    plain(scalar, lanes, pointer, read_only, space);
    if (structure != nullptr) add(*structure);
  }

  /// The address tells apart structs of one name. The contents count too, as plug-ins may reuse an address.
  void add(const StructType& structure) {
    const auto& [name, fields, count, length, size, alignment] = structure;
    plain(reinterpret_cast<std::uintptr_t>(&structure), count, length, size, alignment);
    text(name);
    for (const auto& [field_name, type, offset] : std::span(fields, count)) {
      plain(offset);
      text(field_name);
      add(type);
    }
  }

  void text(const char* characters) { bytes.append(characters, std::strlen(characters) + 1); }

  void ids(const List<Id>& list) {
    plain(list.size);
    if (list.size != 0) bytes.append(reinterpret_cast<const char*>(list.data), list.size * sizeof(Id));
  }
};

}  // namespace

std::string digest(const Module& module) {
  constexpr std::size_t usual_node_bytes = 64;
  Digester digester;
  digester.bytes.reserve(usual_node_bytes * (module.limits.nodes + 16));
  digester.plain(module.entry, module.functions.size, module.punned);
  for (const Function* function : module.functions) digester.add(*function);
  for (const auto& [file, line, collective] : module.origins) digester.plain(file, line, collective);
  return std::move(digester.bytes);
}

}  // namespace kiln::detail
