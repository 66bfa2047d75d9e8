// `Origin`, a line of the C++ that was recorded, and the error that reports a mistake there.
#pragma once

#include <string_view>

namespace kiln::detail {

/// A line of the caller's C++. `file` is null where it is not known.
struct Origin {
  const char* file = nullptr;
  unsigned line = 0;
  const char* collective = nullptr;  ///< Its name, for a node on which the whole group must agree.
};

/// Throws a UsageError that says where a body did what `message` describes. `function` may be null.
[[noreturn]] void throw_misuse(const char* message, std::string_view subject, const char* function,
                               Origin origin);

/// Rejects what a body did. In constant evaluation the compiler's trace shows this call, and so the message.
constexpr void refuse_at(const char* message, const char* function, Origin origin) {
  if (*message != '\0') throw_misuse(message, {}, function, origin);
}

}  // namespace kiln::detail
