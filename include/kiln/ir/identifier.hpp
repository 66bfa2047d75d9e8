// What may be a name in C.
#pragma once

#include <string_view>

namespace kiln::detail {

constexpr bool is_name_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Whether `name` is letters, digits and underscores, with no digit first.
constexpr bool is_identifier(std::string_view name) {
  for (const char c : name) {
    if (!is_name_character(c)) return false;
  }
  return !name.empty() && (name[0] < '0' || name[0] > '9');
}

}  // namespace kiln::detail
