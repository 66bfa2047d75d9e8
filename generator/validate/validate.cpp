// Turns Clang's log into diagnostics.
#include <kiln/validate/validate.hpp>

#include <algorithm>
#include <array>
#include <optional>

#include "io/text.hpp"
#include "validate/clang.hpp"

namespace kiln {
namespace {

// In the order of `Severity`. A fatal error counts as an error.
constexpr std::array<std::string_view, 4> severity_labels{
    ": note: ", ": warning: ", ": error: ", ": fatal error: "};

/// Reads "PLACE: SEVERITY: MESSAGE". The first label counts, since a message may quote another.
std::optional<Diagnostic> parse_diagnostic(std::string_view line) {
  // The prefix makes the labels match where there is no place, as for a fault in the source's encoding.
  const std::string entry = detail::join(": ", line);
  const auto label =
      std::ranges::min_element(severity_labels, {}, [&](auto text) { return entry.find(text); });
  const std::size_t position = entry.find(*label);
  if (position == std::string::npos) return std::nullopt;

  Diagnostic diagnostic;
  diagnostic.severity = std::min(static_cast<Severity>(label - severity_labels.begin()), Severity::error);
  diagnostic.message = entry.substr(position + label->size());
  if (position == 0) return diagnostic;
  std::string_view place = line.substr(0, position - 2);
  if (place.starts_with(detail::clang_source_name)) {
    place.remove_prefix(detail::clang_source_name.size());
    diagnostic.line = detail::take_coordinate(place);
    diagnostic.column = detail::take_coordinate(place);
  } else {
    diagnostic.message = std::string(place) + ": " + diagnostic.message;
  }
  return diagnostic;
}

std::string describe_diagnostic(const Diagnostic& diagnostic) {
  const std::string_view label = severity_labels.at(static_cast<std::size_t>(diagnostic.severity));
  if (diagnostic.line == 0) return std::string(label.substr(2)) + diagnostic.message + '\n';

  const std::string origin = detail::join("  from ", diagnostic.cpp_file, ":", diagnostic.cpp_line, "\n");
  return detail::join(diagnostic.line, ":", diagnostic.column, label, diagnostic.message, "\n  | ",
                      diagnostic.source_line, "\n", diagnostic.cpp_file.empty() ? "" : origin);
}

}  // namespace

bool Validation::ok() const {
  return std::ranges::count(diagnostics, Severity::error, &Diagnostic::severity) == 0;
}

std::string Validation::to_string() const {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += describe_diagnostic(diagnostic);
  return text;
}

Validation detail::validate_input(const ClangInput& input, const std::vector<Origin>& origins) {
  const std::string log = run_clang(clang_program(), input, {"-fsyntax-only"}).errors;
  const std::vector<std::string_view> source_lines = split_lines(input.text);
  Validation validation;
  for (const std::string_view entry : split_lines(log)) {
    std::optional<Diagnostic> diagnostic = parse_diagnostic(entry);
    if (!diagnostic) continue;
    const std::size_t index = std::size_t{diagnostic->line} - 1;  // Past any end when there is no line.
    if (index < source_lines.size()) diagnostic->source_line = source_lines[index];
    if (index < origins.size() && origins[index].file) {
      diagnostic->cpp_file = origins[index].file;
      diagnostic->cpp_line = origins[index].line;
    }
    validation.diagnostics.push_back(std::move(*diagnostic));
  }
  return validation;
}

Validation detail::validate_generated(const Generated& generated) {
  return validate_input(clang_input(generated), generated.origins);
}

Validation validate(std::string_view text) { return detail::validate_input({text, detail::usual_features}); }

Validation validate(std::string_view text, const Target& target) {
  return detail::validate_input({text,
                                 {.fp16 = target.fp16,
                                  .fp64 = target.fp64,
                                  .int64_atomics = target.int64_atomics,
                                  .images = target.images,
                                  .subgroups = target.subgroups,
                                  .ptx = target.ptx != 0}});
}

}  // namespace kiln
