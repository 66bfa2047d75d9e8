// Escapes text for C, and keeps names clear of the languages' and the systems' own.
#include "validate/launchers/c_text.hpp"

#include <algorithm>

#include <kiln/emit/literal.hpp>
#include <kiln/emit/reserved.hpp>
#include <kiln/ir/identifier.hpp>

namespace kiln::detail {
namespace {

// The keywords of C and C++, then macros in lower case of compilers and of the systems' headers.
constexpr std::string_view host_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t "
    "class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum explicit export extern false float for friend "
    "goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
    "protected public register reinterpret_cast requires restrict return short signed sizeof static "
    "static_assert static_cast struct switch template this thread_local throw true try typedef typeid "
    "typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq "
    "I complex imaginary noreturn errno environ stdin stdout stderr linux unix sun i386 near far min max "
    "small hyper interface pascal cdecl sched_priority ";

bool is_upper_case(std::string_view name) {
  return name.size() > 1 && std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace

std::string c_string(const std::string& text) {
  Text literal;
  write_string(literal, text.c_str());
  return std::string(literal.view());
}

std::string c_comment(std::string_view text) {
  constexpr std::size_t width = 104;
  std::string comment = "/* ";
  std::size_t line_start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const std::size_t word_end = std::min(text.find_first_of(" \n", i + 1), text.size());
    const bool is_full = c == ' ' && comment.size() - line_start + word_end - i > width;
    if (c == '\n' || is_full) {
      line_start = comment.size() + 1;
      comment += "\n   ";
    } else {
      // Without these there is no mark of a comment, no trigraph and no spliced line.
      comment += c < ' ' || c > '~' || c == '*' || c == '?' || c == '\\' ? '_' : c;
    }
  }
  return comment + " */\n";
}

void CNames::reserve(std::string_view code) {
  while (!code.empty()) {
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(code, is_name_character) - code.begin());
    if (code.substr(0, length).find('_') != std::string_view::npos) taken_.emplace(code.substr(0, length));
    code.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

std::string CNames::take(std::string_view wanted) {
  std::string name = wanted.starts_with('_') ? "u" : "";
  for (const char c : wanted) name += is_name_character(c) ? c : '_';
  if (is_listed(host_words, name) || is_upper_case(name) || name.starts_with("cl_")) name += '_';
  const std::string stem = name.ends_with('_') ? name : name + '_';
  for (int number = 1; !taken_.insert(name).second; ++number)
    name = stem + (number == 1 ? "" : std::to_string(number));
  return name;
}

}  // namespace kiln::detail
