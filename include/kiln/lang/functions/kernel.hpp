// `kernel`, which makes a kernel of a lambda.
#pragma once

#include <string_view>
#include <type_traits>
#include <utility>

#include <kiln/emit/program.hpp>
#include <kiln/lang/builder.hpp>
#include <kiln/lang/functions/function_names.hpp>
#include <kiln/lang/functions/parameter.hpp>

namespace kiln {
namespace detail {

/// A kernel, or several: whatever can run its bodies into a module.
template <class K>
concept Recordable = requires(const K& kernel, Module& module) { kernel.record(module); };

template <Recordable K, class... Params>
Generated generate(const K& kernel, const Target& target, TypeList<Params...> /*of_the_entry*/) {
  Module module(target);
  kernel.record(module);
  Generated generated = print(module);
  generated.parameters = {Parameter<Params>::describe()...};
  return generated;
}

}  // namespace detail

/// A body with its names. It is recorded anew for each target, and so sees host values as they are then.
template <class Body, class... Params>
class Kernel {
 public:
  /// For Kiln's own layers.
  using Parameters = detail::TypeList<Params...>;

  /// For Kiln's own layers; users call `kernel`.
  constexpr Kernel(std::string_view name, detail::GivenNames parameter_names, Body body)
      : names_(name, parameter_names), body_(std::move(body)) {}

  /// The name that it was given.
  [[nodiscard]] constexpr std::string_view name() const { return names_.name(); }
  /// The name of a parameter after the `Builder`, counted from 0: as given, or "arg0" and so on.
  [[nodiscard]] constexpr std::string_view parameter_name(std::size_t index) const {
    return names_.parameter(index);
  }

  /// For Kiln's own layers: the source, with what is needed to launch it. Users call `source`.
  [[nodiscard]] detail::Generated generate(const Target& target) const {
    return detail::generate(*this, target, Parameters());
  }

  /// For Kiln's own layers: runs the body into `module`, as its entry.
  constexpr void record(detail::Module& module) const { record_as<Params...>(module); }

  /// For Kiln's own layers: the same, where each of `Passed` declares a parameter and binds it for the body.
  template <class... Passed>
  constexpr void record_as(detail::Module& module) const {
    detail::Recorder recorder(module, detail::Function::Kind::kernel, name());
    Builder builder(recorder);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      [[maybe_unused]] const detail::Id ids[] = {
          detail::Parameter<Passed>::declare(recorder, parameter_name(I))..., 0};
      body_(builder, detail::Parameter<Passed>::bind(recorder, ids[I])...);
    }(std::index_sequence_for<Params...>());
    recorder.module().entry = recorder.finish();
  }

 private:
  detail::FunctionNames<sizeof...(Params)> names_;
  Body body_;
};

namespace detail {

/// Stands in for a kernel whose body was refused, so that the refusal is the only error.
struct InvalidKernel {
  constexpr InvalidKernel(std::string_view /*name*/, GivenNames /*parameter_names*/, const auto& /*body*/) {}
};

template <class Body, class Result, class First, class... Params>
constexpr auto kernel_type(BodySignature<Result, First, Params...> /*signature*/) {
  constexpr bool has_builder = std::same_as<First, Builder&>;
  constexpr bool are_parameters = (KernelParameter<std::remove_cvref_t<Params>> && ...);
  static_assert(has_builder, "kiln: a kernel body takes Builder& k as its first parameter");
  static_assert(std::is_void_v<Result>,
                "kiln: a kernel body returns nothing; store results through a Span or Global parameter");
  static_assert(are_parameters,
                "kiln: a kernel parameter is a Val, Span, Global, Constant, Local, View or Texture; write "
                "Val<float>, not float");
  return std::type_identity<std::conditional_t<
      has_builder && are_parameters, Kernel<Body, std::remove_cvref_t<Params>...>, InvalidKernel>>();
}

template <class Body>
constexpr auto kernel_type(BodySignature<void> /*signature*/) {
  return kernel_type<Body>(BodySignature<void, InvalidKernel>());
}

template <class Body>
constexpr auto kernel_type() {
  if constexpr (requires(Body body) { signature_of(body); }) {
    return kernel_type<Body>(decltype(signature_of(std::declval<Body>()))());
  } else {
    static_assert(never<Body>,
                  "kiln: a kernel body is not mutable and spells out its parameter types, Builder& first; it "
                  "cannot use auto");
    return std::type_identity<InvalidKernel>();
  }
}

}  // namespace detail

/// What can be launched: a `Kernel`, a member of a `KernelSet`, or a `SourceKernel`.
template <class K>
concept AnyKernel =
    (detail::Recordable<std::remove_cvref_t<K>> || detail::Generates<std::remove_cvref_t<K>>) &&
    requires { typename std::remove_cvref_t<K>::Parameters; };

/// Makes a kernel of a lambda or function that takes a `Builder&` and then the kernel's parameters.
template <class Body>
constexpr auto kernel(std::string_view name, detail::GivenNames parameter_names, Body body) {
  using Result = typename decltype(detail::kernel_type<Body>())::type;
  return Result(name, parameter_names, std::move(body));
}
template <class Body>
constexpr auto kernel(std::string_view name, Body body) {
  return kernel(name, {}, std::move(body));
}

}  // namespace kiln
