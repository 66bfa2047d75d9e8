// Splits hand-written OpenCL C into logical lines of tokens, as a preprocessor's first phases do.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail {

/// Physical lines that backslashes or comments join.
struct LogicalLine {
  std::string_view text;  ///< With its last newline.
  unsigned number = 0;    ///< Of its first physical line, from 1.
  /// Names, numbers and literals are whole, and each other character is a token. Comments are left out.
  std::vector<std::string> tokens;

  [[nodiscard]] bool is_directive() const { return !tokens.empty() && tokens[0] == "#"; }
  /// Empty past the last token.
  [[nodiscard]] std::string_view operator[](std::size_t index) const {
    return index < tokens.size() ? std::string_view(tokens[index]) : "";
  }
  /// Such as "define"; empty for a line that is no directive.
  [[nodiscard]] std::string_view directive() const { return is_directive() ? (*this)[1] : ""; }
};

/// `bytes` with no byte order mark, and each line ended by "\n". Throws a `UsageError`, which calls them
/// `name`, if they are not text.
std::string clean_source(std::string_view bytes, std::string_view name);

/// The lines of a clean source, which they point into. Throws a `UsageError` if a comment never ends.
std::vector<LogicalLine> logical_lines(std::string_view source, std::string_view name);

}  // namespace kiln::detail
