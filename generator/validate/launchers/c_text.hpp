// Puts users' text and names into C, where they must stay text and names.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace kiln::detail {

/// A string literal.
std::string c_string(const std::string& text);

/// A comment at the start of a line, wrapped, which no text can end early.
std::string c_comment(std::string_view text);

/// The names of one scope of a file that is compiled as C and as C++.
class CNames {
 public:
  /// Keeps the names with an underscore in `code` from being given out.
  void reserve(std::string_view code);
  /// `wanted`, or the nearest name that is free, and neither a keyword nor likely to be a macro.
  std::string take(std::string_view wanted);

 private:
  std::set<std::string, std::less<>> taken_;
};

}  // namespace kiln::detail
