// `External`, a function that is written in OpenCL C.
#pragma once

#include <string_view>

#include <kiln/lang/builder.hpp>
#include <kiln/lang/functions/function_names.hpp>

namespace kiln {

template <class Signature>
class External;

/// A typed declaration of an OpenCL C function: `External<Val<float>(Global<const float>, Val<int>)>`.
/// A call is a statement that may touch any memory.
template <class Result, class... Params>
  requires(std::is_void_v<Result> || detail::Traced<Result>)
class External<Result(Params...)> {
 public:
  /// `source` defines the function, unless the driver has it. It must outlive this object, and is emitted
  /// once, after the structs that the program uses.
  constexpr explicit External(std::string_view name, std::string_view source = {})
      : name_(name), source_(source) {}

  /// Records a call, as in `f(k, p, n)`.
  constexpr Result operator()(detail::Caller&& caller, const Params&... arguments) const {
    detail::Recorder& recorder = detail::Access::recorder(caller.k);
    detail::Module& module = recorder.module();
    const char* const name = module.keep(name_.view());
    const detail::Id index = module.add({detail::Function::Kind::external, name, module.keep(source_)});
    recorder.locate(caller.effect.where());
    detail::Node node{.op = detail::Op::invoke, .bits = 2U * index + 1U};
    if constexpr (!std::is_void_v<Result>) node.type = detail::type_of<typename Result::value_type>;
    const detail::Id id = detail::Value::record(recorder, node, {detail::Access::of(arguments)...});
    if constexpr (!std::is_void_v<Result>) return caller.result_of<Result>(id);
  }

 private:
  detail::Identifier name_;
  std::string_view source_;
};

}  // namespace kiln
