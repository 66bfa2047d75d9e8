// Turns exceptions into the statuses and messages of the C functions, and refuses their bad arguments.
#pragma once

#include <kiln/ir/function_ref.hpp>
#include <kiln/runtime/errors.hpp>

#include <initializer_list>
#include <span>
#include <string_view>

#include "io/text.hpp"
#include "kiln/kiln.h"

namespace kiln::detail::c {

/// Runs the body of the C function `name`, sets the thread's message, and returns the status.
int guarded(const char* name, FunctionRef<void()> body) noexcept;

/// Throws a `UsageError` that reads "argument 'NAME' ...".
template <class... Parts>
[[noreturn]] void refuse_argument(std::string_view name, const Parts&... parts) {
  throw UsageError(join("argument '", name, "' ", parts...));
}

/// What a pointer among the arguments points to. Throws if it is null, with `wanted` as the remedy.
template <class T>
T& pointee(const char* name, T* pointer, const char* wanted) {
  if (pointer == nullptr) refuse_argument(name, "is null; pass ", wanted);
  return *pointer;
}

/// One of the header's constants.
struct Choice {
  int value;
  const char* name;
};
#define KILN_CHOICE(constant) {constant, #constant}

/// Throws unless `value` is among the choices, which the message lists.
void require_one_of(const char* name, int value, std::span<const Choice> choices);
inline void require_one_of(const char* name, int value, std::initializer_list<Choice> choices) {
  require_one_of(name, value, std::span(choices));
}

}  // namespace kiln::detail::c
