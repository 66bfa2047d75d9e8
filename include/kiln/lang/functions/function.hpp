// `device_function`, a function that is called and not inlined.
#pragma once

#include <string_view>
#include <utility>

#include <kiln/lang/functions/invocation.hpp>

namespace kiln {

/// A function on the device, from `device_function`. Each distinct specialization is emitted once.
template <class Body, std::size_t Named>
class DeviceFunction {
 public:
  /// For Kiln's own layers.
  constexpr DeviceFunction(const detail::FunctionNames<Named>& names, Body body)
      : names_(names), body_(std::move(body)) {}

  /// Records a call. A generic body is specialized for the arguments; otherwise they convert to its types.
  template <class... X>
  constexpr auto operator()(detail::Caller&& caller, const X&... arguments) const {
    if constexpr (requires { detail::signature_of(body_); }) {
      return convert_and_call(decltype(detail::signature_of(body_))(), caller, arguments...);
    } else {
      return call<detail::AsTraced<X>...>(caller, arguments...);
    }
  }

 private:
  template <class Result, class First, class... Params, class... X>
  constexpr auto convert_and_call(detail::BodySignature<Result, First, Params...> /*signature*/,
                                  detail::Caller& caller, const X&... arguments) const {
    static_assert(std::same_as<First, Builder&>,
                  "kiln: a function's body takes Builder& k as its first parameter");
    static_assert(sizeof...(X) == sizeof...(Params),
                  "kiln: wrong number of arguments; pass the Builder, and one for each parameter after it");
    static_assert((std::is_convertible_v<std::remove_cvref_t<Params>, Params> && ...),
                  "kiln: a function takes its parameters by value or const reference; return results, or "
                  "store them through a pointer");
    return call<std::remove_cvref_t<Params>...>(caller, arguments...);
  }

  template <class... Params>
  constexpr auto call(detail::Caller& caller, const std::type_identity_t<Params>&... arguments) const {
    detail::Invocation<Params...> invocation(detail::Access::recorder(caller.k), arguments...);
    using Result = std::remove_cvref_t<std::invoke_result_t<const Body&, Builder&, Params...>>;
    return invocation.template call<Result>(caller,
                                            invocation.define(detail::Function::Kind::device, names_, body_));
  }

  detail::FunctionNames<Named> names_;
  Body body_;
};

/// Makes a device function of a lambda that takes a `Builder&` and then traced parameters.
/// A plain C++ helper is inlined at each call instead.
template <class Body, std::size_t Named>
constexpr auto device_function(std::string_view name, const std::string_view (&parameter_names)[Named],
                               Body body) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return DeviceFunction<Body, Named>({name, {parameter_names[I]...}}, std::move(body));
  }(std::make_index_sequence<Named>());
}
template <class Body>
constexpr auto device_function(std::string_view name, Body body) {
  return DeviceFunction<Body, 0>({name, {}}, std::move(body));
}

}  // namespace kiln
