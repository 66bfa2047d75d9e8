// Records a device function, and the calls of it.
#pragma once

#include <utility>

#include <kiln/lang/builder.hpp>
#include <kiln/lang/functions/calling_convention.hpp>
#include <kiln/lang/functions/function_names.hpp>

namespace kiln::detail {

/// The flattened arguments of one call.
template <class... Params>
class Invocation {
 public:
  constexpr explicit Invocation(Recorder& caller, const Params&... arguments) : caller_(caller) {
    [[maybe_unused]] std::size_t index = 0;
    ((CallingConvention<Params>::flatten(caller, arguments, flat_), ends_[++index] = flat_.size), ...);
  }

  /// Records `body(k, parameters...)` as a function that takes these arguments, and returns its index.
  template <class FunctionNames, class Body>
  constexpr Id define(Function::Kind kind, const FunctionNames& names, const Body& body) const {
    Recorder recorder(caller_.module(), kind, names.name(), &caller_);
    for (std::size_t index = 0; index != sizeof...(Params); ++index) {
      const Identifier name = names.parameter_or_default(index);
      for (Id i = ends_[index]; i < ends_[index + 1]; ++i) {
        recorder.add_parameter(caller_.graph()[flat_[i].value].type,
                               recorder.module().keep(name.view(), flat_[i].suffix));
      }
    }
    Builder k(recorder);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      const auto run = [&] { return body(k, CallingConvention<Params>::rebuild(recorder, ends_[I] + 1)...); };
      if constexpr (std::is_void_v<decltype(run())>) {
        run();
      } else {
        const AsTraced<decltype(run())> result = run();
        recorder.function().result = type_of<Plain<decltype(run())>>;
        recorder.add_return(Access::of(result)->read(recorder));
      }
    }(std::index_sequence_for<Params...>());
    recorder.function().has_effects = has_effects(recorder.graph());
    for (Id id = 1; id < recorder.graph().nodes.size && !recorder.function().writes; ++id)
      recorder.function().writes = writes_outside(recorder.module(), recorder.graph(), id, 1);
    return recorder.finish();
  }

  /// Records a call of the function `index`. One without effects is a value like any other, and no statement.
  template <class Result>
  constexpr auto call(Caller& caller, Id index) {
    const Function& callee = *caller_.module().functions[index];
    List<Id> arguments;
    for (const FlatArgument& argument : flat_) arguments.push(argument.value);
    for (Id i = callee.declared; i < callee.graph.parameters.size; ++i) {
      const Node& hidden = callee.graph[callee.graph.parameters[i]];
      arguments.push(hidden.type.space == Space::local ? caller_.local_array_for(hidden) : caller_.report());
    }
    caller_.function().has_barrier = caller_.function().has_barrier || callee.has_barrier;
    const bool is_statement = callee.has_effects || std::is_void_v<Result>;
    const Node node{is_statement ? Op::invoke : Op::pure_invoke, callee.result,
                    2U * index + (callee.has_effects ? 1U : 0U)};
    const Id id = caller_.add(node, arguments.data, arguments.size);
    if constexpr (!std::is_void_v<Result>) return caller.result_of<AsTraced<Result>>(id);
  }

 private:
  // Memory that the caller can see counts even if it is only read, since the call must keep its place among
  // stores. A check does not, or checked mode would take calls out from under their guards.
  static constexpr bool has_effects(const Graph& graph) {
    for (const Node& node : graph.nodes) {
      const bool reaches_out =
          node.op == Op::parameter && node.type.pointer && !same_text(node.name, Recorder::report_name);
      const bool only_sets_a_variable = node.op == Op::call && node.targets != 0;
      const bool acts = node.op >= Op::atomic && node.op <= Op::barrier && node.op != Op::discard;
      if (reaches_out || (acts && !only_sets_a_variable)) return true;
    }
    return false;
  }

  Recorder& caller_;
  List<FlatArgument> flat_;
  Id ends_[sizeof...(Params) + 1] = {};  // Of each argument's parts, after a leading 0.
};

}  // namespace kiln::detail
