#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kiln/emit/program.hpp>
#include <kiln/lang/builder.hpp>
#include <kiln/lang/parameter.hpp>

namespace kiln {
namespace detail {

/// A checked copy of a name, so that a kernel outlives the string that named it.
class Name {
 public:
  constexpr Name() = default;
  constexpr explicit Name(std::string_view text) {
    check_name(text);
    for (const char c : text) text_[size_++] = c;
  }

  [[nodiscard]] constexpr std::string_view view() const { return {text_, size_}; }

 private:
  char text_[name_limit] = {};
  unsigned char size_ = 0;
};

constexpr Name default_parameter_name(std::size_t index) {
  Text text;
  (text << "arg").number(index);
  return Name(text.view());
}

}  // namespace detail

/// A body with its names. It is recorded anew for each target, and so sees host values as they are then.
template <class Body, class... Params>
class Kernel {
 public:
  using Parameters = detail::TypeList<Params...>;

  constexpr Kernel(std::string_view name, std::initializer_list<std::string_view> parameter_names, Body body)
      : body_(std::move(body)), name_(name) {
    if (parameter_names.size() != 0 && parameter_names.size() != sizeof...(Params)) {
      detail::refuse("give a kernel one name for each parameter after the Builder, or none", name);
    }
    std::size_t count = 0;
    for (const std::string_view given : parameter_names) parameter_names_[count++] = detail::Name(given);
    for (; count != sizeof...(Params); ++count)
      parameter_names_[count] = detail::default_parameter_name(count);
  }

  [[nodiscard]] constexpr std::string_view name() const { return name_.view(); }
  [[nodiscard]] constexpr std::string_view parameter_name(std::size_t index) const {
    return parameter_names_[index].view();
  }

  /// For Kiln's own layers: the source, with what is needed to launch it. Users call `source`.
  [[nodiscard]] detail::Generated generate(const Target& target) const {
    detail::Module module(target);
    record(module);
    return detail::print(module);
  }

  /// For Kiln's own layers: runs the body into `module`.
  constexpr void record(detail::Module& module) const {
    module.name = module.keep(name());
    detail::Recorder recorder(module, module.graph);
    Builder builder(recorder);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      [[maybe_unused]] const detail::Id ids[] = {
          detail::Parameter<Params>::declare(recorder, parameter_name(I))..., 0};
      body_(builder, detail::Parameter<Params>::bind(recorder, ids[I])...);
    }(std::index_sequence_for<Params...>());
    recorder.finish();
  }

 private:
  Body body_;
  detail::Name name_;
  detail::Name parameter_names_[sizeof...(Params) + 1];
};

namespace detail {

template <class K>
inline constexpr bool is_kernel = false;

template <class Body, class... Params>
inline constexpr bool is_kernel<Kernel<Body, Params...>> = true;

template <class Result, class... Params>
struct BodySignature {};

template <class Result, class... Params>
BodySignature<Result, Params...> signature_of(Result (*)(Params...));

template <class Result, class Owner, class... Params>
BodySignature<Result, Params...> signature_of(Result (Owner::*)(Params...) const);

template <class Body>
auto signature_of(const Body&) -> decltype(signature_of(&Body::operator()));

template <class Body, class Result, class First, class... Params>
constexpr auto kernel_type(BodySignature<Result, First, Params...> /*signature*/) {
  static_assert(std::same_as<First, Builder&>, "kiln: a kernel body takes Builder& k as its first parameter");
  static_assert(std::is_void_v<Result>,
                "kiln: a kernel body returns nothing; store results through a Span or Global parameter");
  static_assert((KernelParameter<std::remove_cvref_t<Params>> && ...),
                "kiln: a kernel parameter is a Val<T>, Span<T>, Global<T>, Constant<T> or Local<T>; write "
                "Val<float>, not float");
  return std::type_identity<Kernel<Body, std::remove_cvref_t<Params>...>>();
}

}  // namespace detail

template <class K>
concept AnyKernel = detail::is_kernel<std::remove_cvref_t<K>>;

/// Makes a kernel of a lambda or function that takes a `Builder&` and then the kernel's parameters.
template <class Body>
constexpr auto kernel(std::string_view name, std::initializer_list<std::string_view> parameter_names,
                      Body body) {
  static_assert(
      requires { detail::kernel_type<Body>(detail::signature_of(body)); },
      "kiln: a kernel body is not mutable and spells out its parameter types, Builder& first; it cannot use "
      "auto");
  using Result = typename decltype(detail::kernel_type<Body>(detail::signature_of(body)))::type;
  return Result(name, parameter_names, std::move(body));
}

template <class Body>
constexpr auto kernel(std::string_view name, Body body) {
  return kernel(name, {}, std::move(body));
}

}  // namespace kiln
