// A function's name and its parameters' names, and the signature of its body.
#pragma once

#include <initializer_list>
#include <string_view>

#include <kiln/emit/text.hpp>
#include <kiln/lang/recorder.hpp>

namespace kiln::detail {

using GivenNames = std::initializer_list<std::string_view>;

/// A checked copy of a name, so that a kernel outlives the string that named it.
class Identifier {
 public:
  constexpr Identifier() = default;
  constexpr explicit Identifier(std::string_view text) {
    check_name(text);
    for (const char c : text) text_[size_++] = c;
  }

  [[nodiscard]] constexpr std::string_view view() const { return {text_, size_}; }

 private:
  char text_[name_limit] = {};
  unsigned char size_ = 0;
};

constexpr Identifier default_parameter_name(std::size_t index) {
  Text text;
  (text << "arg").number(index);
  return Identifier(text.view());
}

/// The names of a function and of its first `Count` parameters.
template <std::size_t Count>
class FunctionNames {
 public:
  constexpr FunctionNames(std::string_view name, GivenNames parameters) : name_(name) {
    if (parameters.size() != 0 && parameters.size() != Count) {
      refuse("a kernel or function needs one name for each parameter after the Builder, or none", name);
    }
    std::size_t count = 0;
    for (const std::string_view given : parameters) parameters_[count++] = Identifier(given);
    for (; count != Count; ++count) parameters_[count] = default_parameter_name(count);
  }

  [[nodiscard]] constexpr std::string_view name() const { return name_.view(); }
  [[nodiscard]] constexpr std::string_view parameter(std::size_t index) const {
    return parameters_[index].view();
  }

  [[nodiscard]] constexpr Identifier parameter_or_default(std::size_t index) const {
    return index < Count ? parameters_[index] : default_parameter_name(index);
  }

 private:
  Identifier name_;
  Identifier parameters_[Count + 1];
};

template <class Result, class... Params>
struct BodySignature {};

template <class Result, class... Params>
BodySignature<Result, Params...> signature_of(Result (*)(Params...));

template <class Result, class Owner, class... Params>
BodySignature<Result, Params...> signature_of(Result (Owner::*)(Params...) const);

template <class Body>
auto signature_of(const Body&) -> decltype(signature_of(&Body::operator()));

}  // namespace kiln::detail
