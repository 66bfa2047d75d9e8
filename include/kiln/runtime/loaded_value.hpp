// Lets a launch give a `DeviceScalar` to a `Val` parameter, by recording a kernel that loads it first.
#pragma once

#include <kiln/lang/functions/kernel.hpp>
#include <kiln/lang/functions/parameter.hpp>
#include <kiln/runtime/binders.hpp>

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace kiln::detail {

/// A parameter that is passed as an array of one element, and that the body gets as a `Val<T>`.
template <class T>
struct LoadedValue {};

template <class T>
struct Parameter<LoadedValue<T>> : Parameter<Span<const T>> {
  static Val<T> bind(Recorder& recorder, Id first) {
    return Parameter<Span<const T>>::bind(recorder, first)[0];
  }
};

template <class T>
struct Binder<LoadedValue<T>> : Binder<Span<const T>> {};

template <class Param, class Arg>
struct PassedAs : std::type_identity<Param> {};
template <class T>
struct PassedAs<Val<T>, DeviceScalar<T>> : std::type_identity<LoadedValue<T>> {};

/// The kernel `K` with other parameters, which bind to what its body takes.
template <class K, class... Params>
struct WithParameters {
  using Parameters = TypeList<Params...>;

  [[nodiscard]] std::string_view parameter_name(std::size_t index) const {
    return kernel.parameter_name(index);
  }
  void record(Module& module) const { kernel.template record_as<Params...>(module); }

  const K& kernel;
};

/// `kernel`, with a `LoadedValue` for each `Val` whose argument is a `DeviceScalar`. Where that cannot be,
/// it is `kernel` itself, and the check of the arguments says why.
template <class... Args, class Body, class... Params>
  requires(sizeof...(Args) == sizeof...(Params))
auto loading_values(const Kernel<Body, Params...>& kernel) {
  using Original = Kernel<Body, Params...>;
  return WithParameters<Original, typename PassedAs<Params, std::remove_cvref_t<Args>>::type...>{kernel};
}
template <class... Args, class K>
const K& loading_values(const K& kernel) {
  return kernel;
}

}  // namespace kiln::detail
