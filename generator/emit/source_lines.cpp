// Finds the tokens of OpenCL C, among its comments, literals and continued lines.
#include "emit/source_lines.hpp"

#include <kiln/ir/error.hpp>
#include <kiln/ir/identifier.hpp>

#include "io/text.hpp"

namespace kiln::detail {
namespace {

class LineScanner {
 public:
  LineScanner(std::string_view source, std::string_view name) : source_(source), name_(name) {}

  [[nodiscard]] bool has_ended() const { return at_ == source_.size(); }

  LogicalLine next_line() {
    const std::size_t begin = at_;
    LogicalLine line{{}, number_, {}};
    for (char c = take(); c != '\n'; c = take()) {
      if (c == '/' && peek() == '/') {
        while (peek() != '\n') take();
      } else if (c == '/' && peek() == '*') {
        skip_comment();
      } else if (c != ' ' && c != '\t' && c != '\f' && c != '\v') {
        line.tokens.push_back(token_from(c));
      }
    }
    line.text = source_.substr(begin, at_ - begin);
    return line;
  }

 private:
  /// Compilers let blanks stand between a backslash and the newline that it removes.
  char peek() {
    while (!has_ended() && source_[at_] == '\\') {
      const std::size_t after = source_.find_first_not_of(" \t", at_ + 1);
      if (after == std::string_view::npos || source_[after] != '\n') break;
      at_ = after + 1;
      ++number_;
    }
    return has_ended() ? '\n' : source_[at_];
  }

  char take() {
    const char c = peek();
    if (!has_ended()) ++at_;
    if (c == '\n') ++number_;
    return c;
  }

  void skip_comment() {
    const unsigned first = number_;
    take();
    while (take() != '*' || peek() != '/') {
      if (has_ended())
        throw UsageError(join(name_, ":", first, ": this comment never ends; close it with */"));
    }
    take();
  }

  /// A literal ends with its line at the latest, since the text of an `#error` may hold a lone apostrophe.
  std::string token_from(char first) {
    std::string token(1, first);
    while (is_name_character(first) && is_name_character(peek())) token += take();
    while ((first == '"' || first == '\'') && peek() != '\n') {
      token += take();
      if (token.back() == first) break;
      if (token.back() == '\\' && peek() != '\n') token += take();
    }
    return token;
  }

  std::string_view source_;
  std::string_view name_;
  std::size_t at_ = 0;
  unsigned number_ = 1;
};

}  // namespace

std::string clean_source(std::string_view bytes, std::string_view name) {
  if (is_wide_text(bytes)) throw UsageError(join(name, " is in UTF-16 or UTF-32; save it as UTF-8"));
  // An array that a build tool has made of a file often ends with a zero, and a file from DOS with Ctrl-Z.
  bytes = without_byte_order_mark(bytes.substr(0, bytes.find_last_not_of(std::string_view("\0\x1a", 2)) + 1));
  if (bytes.find('\0') != std::string_view::npos)
    throw UsageError(join(name, " holds a zero byte, and so is not text; give the OpenCL C source"));
  std::string source;
  std::string_view last;
  for (const std::string_view line : split_lines(bytes)) (source += last = line) += '\n';
  // A last backslash would otherwise join the line that follows the include.
  if (last.substr(0, last.find_last_not_of(" \t") + 1).ends_with('\\')) source += '\n';
  return source;
}

std::vector<LogicalLine> logical_lines(std::string_view source, std::string_view name) {
  std::vector<LogicalLine> lines;
  for (LineScanner scanner(source, name); !scanner.has_ended();) lines.push_back(scanner.next_line());
  return lines;
}

}  // namespace kiln::detail
