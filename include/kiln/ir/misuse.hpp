#pragma once

#include <string_view>

#include <kiln/ir/origin.hpp>

namespace kiln::detail {

/// Throws a UsageError that says where a body did what `message` describes. `function` may be null.
[[noreturn]] void throw_misuse(const char* message, std::string_view subject, const char* function,
                               Origin origin);

/// Rejects what a body did. In constant evaluation the compiler's trace shows this call, and so the message.
constexpr void refuse_at(const char* message, const char* function, Origin origin) {
  if (*message != '\0') throw_misuse(message, {}, function, origin);
}

}  // namespace kiln::detail
