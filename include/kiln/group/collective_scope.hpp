// Scope, which makes errors about a collective name the caller's line, and not one of Kiln's.
#pragma once

#include <kiln/lang/builder.hpp>

namespace kiln::detail::collective {

/// Lives while one collective is recorded.
class Scope {
 public:
  /// With a `name`, the whole group must reach the call. That is checked also where it needs no barrier, so
  /// a kernel that one device refuses does not hang another.
  constexpr Scope(Builder& k, const char* name, const Where& where)
      : recorder_(Access::recorder(k)),
        where_(where),
        first_(recorder_.graph().nodes.size),
        block_(recorder_.block()) {
    recorder_.locate(where);
    Origin origin = recorder_.origin();
    line_ = recorder_.module().origins.push(origin);
    origin.collective = name;
    if (name != nullptr) barrier_origin_ = recorder_.module().origins.push(origin);
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  constexpr ~Scope() {
    Function& function = recorder_.function();
    const List<Origin>& origins = recorder_.module().origins;
    for (Id id = first_; id < function.graph.nodes.size; ++id) {
      Node& node = function.graph.nodes[id];
      if (barrier_origin_ != 0 && waits(node)) {
        node.origin = barrier_origin_;
        function.has_barrier = true;
      } else if (origins[node.origin].file != origins[line_].file) {
        node.origin = line_;
      }
    }
    recorder_.locate(where_);
  }

  /// Returns `x`, and has the kernel refused if `x` may differ between work-items.
  [[nodiscard]] constexpr Val<int> agreed(const Val<int>& x) const {
    const Id id = Value::record(recorder_, {Op::uniform, type_of<int>}, {Access::of(x)});
    recorder_.function().graph.nodes[id].origin = barrier_origin_;
    recorder_.function().has_barrier = true;
    return {Raw{}, recorder_, id};
  }

 private:
  // Inline PTX and the driver's functions in deeper blocks belong to the work of single lanes or warps.
  [[nodiscard]] constexpr bool waits(const Node& node) const {
    if (node.op == Op::barrier) return true;
    if (node.block != block_) return false;
    return node.op == Op::assembly ||
           (node.op == Op::invoke && recorder_.module().callee(node).kind == Function::Kind::external);
  }

  Recorder& recorder_;
  Where where_;
  Id first_;
  Id block_;
  Id line_ = 0;
  Id barrier_origin_ = 0;  // For the nodes that the whole group must reach.
};

}  // namespace kiln::detail::collective
