// `Module`, all that recording a program produces.
#pragma once

#include <string_view>
#include <type_traits>

#include <kiln/ir/function.hpp>
#include <kiln/ir/origin.hpp>
#include <kiln/ir/target.hpp>

namespace kiln::detail {

/// What a recording has used, and may use, before it is taken to be endless.
struct RecordingLimits {
  std::size_t nodes = 0;
  std::size_t node_limit = std::is_constant_evaluated() ? 100'000 : 8'000'000;
  std::uintptr_t stack_start = 0;
  std::size_t stack_limit = std::size_t{4} << 20;
};

constexpr bool is_small_value(const Type& type) { return !type.pointer && size_of(type) <= 8; }

class Module {
 public:
  Target target;
  List<Function*> functions;  ///< Each after those that it calls.
  Id entry = 0;               ///< The kernel to launch.
  List<Origin> origins;
  RecordingLimits limits;
  /// Whether it is one of Kiln's own kernels. Their users' functions are audited when they enter a key.
  bool is_library = false;
  unsigned punned = 0;  ///< The `alias_class` of each type that a pointer was reinterpreted from or to.

  /// Whether the kernel's small values come first, in one struct with 8 bytes for each. NVIDIA's driver takes
  /// as long to queue that as one number. No host but Kiln launches such a kernel.
  [[nodiscard]] constexpr bool packs_numbers() const {
    if (!is_library || target.vendor != Vendor::nvidia || target.checked) return false;
    const Graph& graph = functions[entry]->graph;
    bool has_number = false;
    for (const Id id : graph.parameters) has_number = has_number || is_small_value(graph[id].type);
    return has_number;
  }

  constexpr explicit Module(const Target& device) : target(device) { origins.push({}); }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  constexpr ~Module() {
    for (const char* text : texts_) delete[] text;
    for (const Function* function : functions) delete function;
  }

  /// Takes a finished function, unless it has the same one already, and returns its index.
  KILN_DETAIL_NOINLINE constexpr Id add(Function&& function) {
    if (function.kind == Function::Kind::kernel && functions.size == 0)
      return functions.push(new Function(static_cast<Function&&>(function)));
    if (2 * functions.size >= table_.size) {
      table_ = List<Id>(table_.size == 0 ? 16 : 4 * table_.size);
      for (Id index = 0; index < functions.size; ++index) slot_of(*functions[index]) = index + 1;
    }
    Id& slot = slot_of(function);
    if (slot == 0) slot = functions.push(new Function(static_cast<Function&&>(function))) + 1;
    return slot - 1;
  }

  /// The function that an `invoke` or a `pure_invoke` calls.
  [[nodiscard]] constexpr const Function& callee(const Node& node) const {
    return *functions[callee_index(node)];
  }

  /// A NUL-terminated copy of `text` and `suffix` that lives as long as the module.
  KILN_DETAIL_NOINLINE constexpr const char* keep(std::string_view text, std::string_view suffix = {}) {
    char* const copy = new char[text.size() + suffix.size() + 1];
    char* out = copy;
    for (const char c : text) *out++ = c;
    for (const char c : suffix) *out++ = c;
    *out = '\0';
    texts_.push(copy);
    return copy;
  }

 private:
  constexpr Id& slot_of(const Function& function) {
    std::uint64_t hash = 0;
    const auto mix = [&](std::uint64_t word) { hash = (hash ^ hash >> 29U ^ word) * 0x9e37'79b9'7f4a'7c15; };
    for (const char c : std::string_view(function.name)) mix(static_cast<unsigned char>(c));
    for (const Node& node : function.graph.nodes) mix(node.bits * 128 + static_cast<unsigned>(node.op));
    for (auto position = static_cast<Id>(hash >> 32U);; ++position) {
      Id& slot = table_[position & (table_.size - 1)];
      if (slot == 0 || same_function(*functions[slot - 1], function)) return slot;
    }
  }

  List<char*> texts_;
  List<Id> table_;  // Open addressing over `functions`, counted from 1.
};

}  // namespace kiln::detail
