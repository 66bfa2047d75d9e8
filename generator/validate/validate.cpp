#include <kiln/validate/validate.hpp>

#include <algorithm>
#include <array>
#include <optional>

#include "io/text.hpp"
#include "validate/clang.hpp"

namespace kiln {
namespace {

struct SeverityLabel {
  std::string_view text;
  Severity severity;
};

constexpr std::array<SeverityLabel, 4> severity_labels{{{": note: ", Severity::note},
                                                        {": warning: ", Severity::warning},
                                                        {": error: ", Severity::error},
                                                        {": fatal error: ", Severity::error}}};

/// Reads "PLACE: SEVERITY: MESSAGE". The first label counts, since a message may quote another.
std::optional<Diagnostic> parse_diagnostic(std::string_view entry) {
  // What concerns the whole source, such as its encoding, has no place.
  for (const SeverityLabel& label : severity_labels) {
    if (const std::string_view start = label.text.substr(2); entry.starts_with(start)) {
      Diagnostic diagnostic;
      diagnostic.severity = label.severity;
      diagnostic.message = entry.substr(start.size());
      return diagnostic;
    }
  }
  const auto position = [&](const SeverityLabel& label) { return entry.find(label.text); };
  const SeverityLabel label = std::ranges::min(severity_labels, {}, position);
  if (position(label) == std::string_view::npos) return std::nullopt;

  Diagnostic diagnostic;
  diagnostic.severity = label.severity;
  diagnostic.message = entry.substr(position(label) + label.text.size());
  std::string_view place = entry.substr(0, position(label));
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
  const auto label = std::ranges::find(severity_labels, diagnostic.severity, &SeverityLabel::severity)->text;
  if (diagnostic.line == 0) return std::string(label.substr(2)) + diagnostic.message + '\n';

  std::string text = std::to_string(diagnostic.line) + ':' + std::to_string(diagnostic.column);
  text.append(label).append(diagnostic.message).append("\n  | ").append(diagnostic.source_line) += '\n';
  if (!diagnostic.cpp_file.empty()) {
    text += "  recorded at " + diagnostic.cpp_file + ':' + std::to_string(diagnostic.cpp_line) + '\n';
  }
  return text;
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
  return validate_input({generated.text, generated.features}, generated.origins);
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
