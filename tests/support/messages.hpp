#pragma once

#include <doctest/doctest.h>

#include <initializer_list>
#include <string>

namespace kiln::test {

inline void check_contains(const std::string& text, std::initializer_list<std::string> parts) {
  for (const std::string& part : parts)
    CHECK_MESSAGE(text.find(part) != std::string::npos, "looking for '", part, "' in: ", text);
}

/// `action` must throw an `E` whose message holds all of `parts`.
template <class E>
void check_error(const auto& action, std::initializer_list<std::string> parts) {
  std::string message = "nothing was thrown";
  try {
    static_cast<void>(action());
  } catch (const E& error) {
    message = error.what();
  }
  check_contains(message, parts);
}

}  // namespace kiln::test
