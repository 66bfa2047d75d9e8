// Refuses a branch or loop whose body, recorded once, expects to run as often as on the device.
#pragma once

#include <kiln/lang/recorder.hpp>

namespace kiln::detail {

/// Notes a body that recorded no statement since the count was `before`. It is refused when the recording
/// ends, so that an error which says more comes first.
constexpr void require_statement(Recorder& recorder, Id before) {
  Audit& audit = recorder.audit;
  if (audit.statements == before && audit.empty_block == 0 && !recorder.module().is_library)
    audit.empty_block = recorder.block();
}

/// Finds a host counter in a loop, as in `out[cursor++] = x`. The sign of one is a store whose address holds
/// a host number, and does not move with the loop. Such a body is run for a second time, in a branch that is
/// never taken, and must then give the same constants.
class LoopRepeat {
 public:
  /// The loop has just been opened.
  constexpr explicit LoopRepeat(Recorder& recorder) : recorder_(recorder), loop_(recorder.block()) {}

  /// Called after each run of the body. Returns whether it must run again.
  constexpr bool again() {
    Audit& audit = recorder_.audit;
    if (branch_ == 0) {
      if (audit.is_repeating || recorder_.module().is_library || !has_fixed_store()) return false;
      audit.is_repeating = true;
      branch_ = recorder_.open({.op = Op::if_, .bits = repeat_mark},
                               {recorder_.add({Op::constant, {Scalar::boolean}})});
      return true;
    }
    audit.is_repeating = false;
    const List<std::uint64_t> first = constants(loop_, branch_ - 1);
    const List<std::uint64_t> second = constants(branch_, recorder_.graph().nodes.size);
    recorder_.close(branch_);
    for (Id i = 0; first.size == second.size && i < first.size; ++i) {
      if (first.data[i] == second.data[i]) continue;
      refuse(
          "a host number changes from one pass of a device loop to the next, which the device would never "
          "see: make the counter with k.var, or compute the number before the loop");
    }
    return false;
  }

 private:
  struct Address {
    bool has_constant = false;
    bool moves = false;
  };

  constexpr void examine(Id id, Address& address, int depth = 0) const {
    if (id < loop_) return;
    const Node& node = recorder_.graph()[id];
    constexpr int depth_limit = 8;
    address.has_constant = address.has_constant || node.op == Op::constant;
    address.moves = address.moves || node.op == Op::load || is_statement(node.op) || depth == depth_limit;
    for (Id i = 0; i < node.count && !address.moves; ++i)
      examine(recorder_.graph().operand(id, i), address, depth + 1);
  }

  [[nodiscard]] constexpr bool has_fixed_store() const {
    const Graph& graph = recorder_.graph();
    bool is_found = false;
    for (Id id = loop_; id < graph.nodes.size; ++id) {
      const Node& node = graph.nodes.data[id];
      // Collectives record differently once they have memory to share.
      if (node.op == Op::barrier) return false;
      if (node.op != Op::assign || is_found) continue;
      const Id place = graph.root(graph.operand(id, 0));
      if (!graph.in_memory(place) || graph[graph.operand(place, 0)].type.space != Space::global) continue;
      Address address;
      examine(place, address);
      is_found = address.has_constant && !address.moves;
    }
    return is_found;
  }

  // Leaves out the second runs of inner loops.
  [[nodiscard]] constexpr List<std::uint64_t> constants(Id begin, Id end) const {
    const Graph& graph = recorder_.graph();
    List<std::uint64_t> found;
    for (Id id = begin; id < end; ++id) {
      if (graph[id].op != Op::constant) continue;
      const bool starts_repeat =
          id + 1 < end && graph[id + 1].op == Op::if_ && graph[id + 1].bits == repeat_mark;
      if (starts_repeat) {
        id = graph[id + 1].end;
      } else {
        found.push(graph[id].bits);
      }
    }
    return found;
  }

  static constexpr std::uint64_t repeat_mark = 1;

  Recorder& recorder_;
  Id loop_;
  Id branch_ = 0;
};

}  // namespace kiln::detail
