// The pass that rewrites a recording, whose nodes are assignable, into immutable values and variables.
#pragma once

#include <kiln/ir/passes/fold.hpp>
#include <kiln/ir/passes/registers.hpp>
#include <kiln/ir/passes/widen_half.hpp>
#include <kiln/ir/target.hpp>

namespace kiln::detail {

/// Copies vanish, each load and store gets a place of its own, and code that cannot run is left out.
class Resolver {
 public:
  constexpr Resolver(const Graph& recorded, const Target& target, Graph& out)
      : in_(recorded),
        out_(out),
        folder_(out),
        native_half_(target.fp16),
        registers_(find_registers(recorded)),
        states_(recorded.nodes.size) {}

  constexpr void run() {
    out_.nodes.reserve(in_.nodes.size + in_.nodes.size / 2);
    out_.operands.reserve(in_.operands.size + in_.operands.size / 2);
    for (const Id id : in_.parameters) {
      states_[id].value = out_.add(in_[id]);
      out_.parameters.push(states_[id].value);
    }
    for (Id id = 1; id < in_.nodes.size; ++id) {
      const Node& node = in_.nodes.data[id];
      if (is_statement(node.op)) {
        // A local array belongs to the whole function, so later code may use one that skipped code declared.
        for (const Id last = statement(id); id != last;) {
          const Node& skipped = in_.nodes.data[++id];
          if (skipped.op == Op::array && skipped.type.space == Space::local) define(id);
        }
      } else if (node.place) {
        capture(id);
      } else {
        define(id);
      }
    }
  }

 private:
  struct State {
    Id value = 0;                // A register's value; a place's pointer; the block that a statement opened.
    Id index = 0;                // A place's index.
    Id variable = 0;             // Replaces `value` once it is declared.
    Id load = 0;                 // A load of the variable that is still current.
    const char* name = nullptr;  // From `k.var`, for each value that the register takes.
    bool is_float = false;       // A short float that began unrounded, and so would be a `float` in C++.
  };

  [[nodiscard]] constexpr Node here(Id id) const {
    Node node = in_.nodes.data[id];
    node.block = block_;
    node.name = nullptr;
    return node;
  }

  constexpr Id read(Id id) {
    State& state = states_.data[registers_.data[id].alias];
    if (state.variable == 0) return state.value;
    if (state.load == 0 || out_[state.load].block != block_) {
      const Node load{.op = Op::load, .type = out_[state.variable].type, .block = block_};
      state.load = out_.add(load, {state.variable});
      if (state.is_float) state.load = add_cast(out_, load, state.load, in_[id].type.scalar, true);
    }
    return state.load;
  }

  // A place keeps the pointer and the index that it was made with.
  constexpr void capture(Id place) {
    if (in_.in_memory(place)) states_[place].value = read(in_.operand(place, 0));
    if (in_[place].count > 1) states_[place].index = read(in_.operand(place, 1));
  }

  [[nodiscard]] constexpr bool is_storage(Id id) const {
    return out_[id].place || out_[id].op == Op::variable;
  }

  // Whether `id` is, or is a part of, a short float that is declared as `float`.
  [[nodiscard]] constexpr bool is_in_float(Id id) const {
    if (!has_unrounded_) return false;
    const State& state = states_[registers_[in_.root(id)].alias];
    return state.is_float && state.variable != 0;
  }

  [[nodiscard]] static constexpr bool is_indexed(const Node& place) {
    return place.op != Op::lanes && place.op != Op::field;
  }

  // Each access makes its own copy of the checks, so that it is guarded as the access is.
  constexpr Id in_bounds(Id place) {
    constexpr Type boolean{Scalar::boolean};
    const bool is_part = in_[place].place && !in_.in_memory(place);
    const Id outer = is_part ? in_bounds(in_.operand(place, 0)) : out_.add({Op::constant, boolean, 1});
    if (!in_[place].place || !is_indexed(in_[place]) || in_[place].bits == 0) return outer;
    const Id check = states_[static_cast<Id>(in_[place].bits)].value;
    Node node = out_[check];
    if (node.op != Op::check) return outer;
    node.block = block_;
    ids_.size = 0;
    for (Id i = 0; i < node.count; ++i) ids_.push(out_.operand(check, i));
    const Id both[] = {outer, out_.add(node, ids_.data, ids_.size)};
    return folder_.add({.op = Op::logical_and, .type = boolean, .block = block_}, both, 2);
  }

  // A fresh copy of a place, or the part of a value if what it is taken from never changes.
  constexpr Id resolve_place(Id place) {
    const State state = states_[registers_[place].alias];
    if (!in_[place].place) return state.variable != 0 ? state.variable : state.value;
    const bool in_memory = in_.in_memory(place);
    Id ids[] = {in_memory ? state.value : resolve_place(in_.operand(place, 0)), state.index};
    Node node = here(place);
    node.place = in_memory || is_storage(ids[0]);
    if (is_indexed(node)) node.bits = 0;
    if (is_in_float(place)) node.type.scalar = Scalar::f32;
    if (takes_unrounded(out_, node, ids, 1)) return add_widened(out_, node, ids, node.count, true);
    return folder_.add(node, ids, node.count);
  }

  constexpr void gather(Id id) {
    const Node& node = in_.nodes.data[id];
    ids_.size = 0;
    for (Id i = 0; i < node.count; ++i) {
      const Id operand = in_.operands.data[node.first + i];
      ids_.push(i < node.targets ? resolve_place(operand) : read(operand));
    }
  }

  constexpr Id compute(const Node& node, Id* ids, Id count) {
    has_unrounded_ = has_unrounded_ || is_unrounded(node);
    if (has_unrounded_ && takes_unrounded(out_, node, ids, count))
      return add_widened(out_, node, ids, count, true);
    if (computes_with_emulated(out_, node, ids, native_half_))
      return add_widened(out_, node, ids, count, false);
    return folder_.add(node, ids, count);
  }

  constexpr Id work_item(Id id) {
    for (const Id known : work_items_) {
      if (out_[known].bits == in_[id].bits && out_[known].type == in_[id].type) return known;
    }
    Node node = here(id);
    node.block = 0;
    return work_items_[work_items_.push(out_.add(node))];
  }

  // A `k.var` whose only use is to be copied, as into a container, hands its name on to the copy.
  constexpr void inherit_name(Id target, Id source) {
    const Id from = registers_.data[source].alias;
    if (states_.data[target].name == nullptr && registers_.data[from].uses == 1)
      states_.data[target].name = states_.data[from].name;
  }

  constexpr Id value(Id id) {
    switch (in_.nodes.data[id].op) {
      case Op::parameter:
        return states_[id].value;
      case Op::work_item:
        return work_item(id);
      case Op::copy:
      case Op::move:
        inherit_name(id, in_.operand(id, 0));
        return read(in_.operand(id, 0));
      case Op::load:
      case Op::address: {
        const Id place = resolve_place(in_.operand(id, 0));
        if (is_in_float(in_.operand(id, 0))) {
          const Node load{.op = Op::load, .type = out_[place].type, .block = block_};
          return add_cast(out_, load, out_.add(load, {place}), in_[id].type.scalar, true);
        }
        return is_storage(place) ? out_.add(here(id), {place}) : place;
      }
      case Op::in_bounds:
        return in_bounds(in_.operand(id, 0));
      case Op::array:
      case Op::table: {
        Node node = here(id);
        node.name = in_[id].name;
        if (node.type.space == Space::local) node.block = 0;
        gather(id);
        return out_.add(node, ids_.data, ids_.size);
      }
      default:
        gather(id);
        return compute(here(id), ids_.data, ids_.size);
    }
  }

  constexpr void define(Id id) {
    if (registers_.data[id].alias == id) set(id, value(id), id);
  }

  // What a short float's register holds once it is given `value`.
  constexpr Id as_stored_in(Id target, Id value, Id position) {
    State& state = states_[target];
    if (position == target) state.is_float = is_unrounded(out_[value]);
    if (is_unrounded(out_[value]) == state.is_float) return value;
    const Node beside = here(position);
    return add_cast(out_, beside, widened(out_, beside, value), in_[target].type.scalar, state.is_float);
  }

  constexpr void set(Id target, Id value, Id position) {
    const Node& node = in_.nodes.data[target];
    if (has_unrounded_ && is_short_float(node.type.scalar) && !node.type.pointer)
      value = as_stored_in(target, value, position);
    if (registers_.data[target].variable && registers_.data[target].declared_at == position) {
      const bool is_float = states_[target].is_float;
      if (is_float) value = widened(out_, here(position), value);
      states_[target].variable = out_.add({.op = Op::variable,
                                           .type = is_float ? out_[value].type : node.type,
                                           .name = node.name != nullptr ? node.name : states_[target].name,
                                           .block = block_,
                                           .origin = node.origin},
                                          {value});
      return;
    }
    states_.data[target].value = value;
    const char* const name = position == target ? node.name : states_.data[target].name;
    if (name != nullptr && out_[value].name == nullptr) out_.nodes[value].name = name;
  }

  constexpr Id add_statement(Id id) {
    gather(id);
    if (in_[id].op == Op::assign && is_in_float(in_.operand(id, 0)))
      ids_[1] = widened(out_, here(id), ids_[1]);
    const Id added = out_.add(here(id), ids_.data, ids_.size);
    for (Id i = 0; i < in_[id].targets; ++i) states_[registers_[in_.root(in_.operand(id, i))].alias].load = 0;
    set(id, added, id);
    return added;
  }

  constexpr void assign(Id id) {
    const Id target = registers_[in_.operand(id, 0)].alias;
    if (in_[target].place || states_[target].variable != 0) {
      add_statement(id);
      return;
    }
    if (in_[id].bits == 0) inherit_name(target, in_.operand(id, 1));
    Id ids[] = {states_[target].value, read(in_.operand(id, 1))};
    if (in_[id].bits != 0) {
      const auto op = static_cast<Op>(in_[id].bits);
      ids[1] =
          compute({.op = op, .type = in_[target].type, .block = block_, .origin = in_[id].origin}, ids, 2);
    }
    set(target, ids[1], id);
  }

  constexpr void open(Id id) {
    const Id opened = add_statement(id);
    out_.nodes[opened].name = in_[id].name;
    if (in_[id].op == Op::else_) out_.nodes[opened].bits = states_[static_cast<Id>(in_[id].bits)].value;
    block_ = opened;
    ends_.push(in_[id].end);
  }

  constexpr void close(Id id) {
    if (ends_.size == 0 || ends_[ends_.size - 1] != id) return;  // Its branch was folded away.
    ends_.pop();
    const Id end = out_.add(here(id));
    out_.nodes[block_].end = end;
    block_ = out_[block_].block;
  }

  constexpr Id branch(Id id) {
    const bool is_else = in_[id].op == Op::else_;
    if (!is_else) states_[id].index = read(in_.operand(id, 0));
    const Node& condition = out_[states_[is_else ? static_cast<Id>(in_[id].bits) : id].index];
    if (condition.op == Op::constant) return (condition.bits != 0) != is_else ? id : in_[id].end;
    open(id);
    return id;
  }

  // Returns the last node that is dealt with.
  constexpr Id statement(Id id) {
    switch (in_[id].op) {
      case Op::assign:
        assign(id);
        return id;
      case Op::anchor:
        states_[in_.operand(id, 0)].name = in_[in_.operand(id, 0)].name;
        out_.add(here(id), {resolve_place(in_.operand(id, 0))});
        return id;
      case Op::if_:
      case Op::else_:
        return branch(id);
      case Op::for_:
      case Op::loop:
        open(id);
        return id;
      case Op::end:
        close(id);
        return id;
      case Op::break_:
      case Op::continue_:
      case Op::return_:
        if (block_ != 0 || in_[id].count != 0) add_statement(id);
        return (block_ == 0 ? in_.nodes.size : ends_[ends_.size - 1]) - 1;
      default:
        add_statement(id);
        return id;
    }
  }

  const Graph& in_;
  Graph& out_;
  ConstantFolder folder_;
  bool native_half_;
  bool has_unrounded_ = false;
  List<Register> registers_;
  List<State> states_;
  List<Id> ids_;
  List<Id> work_items_;
  List<Id> ends_;  // The recorded `end` of each open block.
  Id block_ = 0;
};

}  // namespace kiln::detail
