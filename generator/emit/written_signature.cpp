// Finds each kernel's name and parameter list, among its attributes.
#include "emit/written_signature.hpp"

#include <optional>

#include <kiln/ir/identifier.hpp>

namespace kiln::detail {
namespace {

int nesting_of(const std::string& token) {
  return int{token == "(" || token == "["} - int{token == ")" || token == "]"};
}

/// The parameters are in the first parentheses after `void` that are not an attribute's.
std::optional<WrittenSignature> signature_in(const std::vector<std::string>& heading) {
  std::optional<WrittenSignature> signature;
  bool is_after_void = false;
  int depth = 0;
  for (std::size_t i = 0; i < heading.size(); ++i) {
    const std::string& token = heading[i];
    depth += nesting_of(token);
    if (!signature) {
      is_after_void = is_after_void || (depth == 0 && token == "void");
      if (is_after_void && depth == 1 && token == "(" && !heading[i - 1].starts_with("__attribute"))
        signature = {heading[i - 1], {{}}};
    } else if (token == "#") {
      return std::nullopt;
    } else if (depth == 0) {
      const std::vector<std::string>& first = signature->parameters[0];
      if (first.empty() || (first.size() == 1 && first[0] == "void")) signature->parameters.clear();
      return signature;
    } else if (depth == 1 && token == ",") {
      signature->parameters.emplace_back();
    } else {
      signature->parameters.back().push_back(token);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<WrittenSignature> written_signatures(const std::vector<LogicalLine>& lines) {
  std::vector<WrittenSignature> signatures;
  std::vector<std::string> heading;
  for (const LogicalLine& line : lines) {
    if (line.is_directive()) {
      if (!heading.empty()) heading.emplace_back("#");
      continue;
    }
    for (const std::string& token : line.tokens) {
      if (token == "kernel" || token == "__kernel") {
        heading = {token};
      } else if (token == "{" || token == ";") {
        if (auto found = token == "{" ? signature_in(heading) : std::nullopt)
          signatures.push_back(std::move(*found));
        heading.clear();
      } else if (!heading.empty()) {
        heading.push_back(token);
      }
    }
  }
  return signatures;
}

std::string declared_name(const std::vector<std::string>& tokens) {
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    depth += nesting_of(tokens[i]);
    if (i != 0 && depth == 0 && is_identifier(tokens[i]) && !tokens[i].starts_with("__")) name = tokens[i];
  }
  return name;
}

}  // namespace kiln::detail
