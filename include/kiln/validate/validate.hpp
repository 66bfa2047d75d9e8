// Checks OpenCL C with Clang, without a device.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/emit/generated.hpp>
#include <kiln/ir/error.hpp>
#include <kiln/ir/target.hpp>

namespace kiln {

/// Clang could not be started, or ended without judging the source.
class ToolError : public Error {
 public:
  using Error::Error;
};

/// How serious a `Diagnostic` is.
enum class Severity : std::uint8_t {
  note,     ///< It explains the warning or error before it.
  warning,  ///< The source is valid, but suspect.
  error,    ///< The source is not valid.
};

/// One thing that Clang said about a source.
struct Diagnostic {
  Severity severity = Severity::error;  ///< How serious it is.
  unsigned line = 0;                    ///< In the OpenCL source, from 1; 0 for a place outside it.
  unsigned column = 0;                  ///< In bytes, from 1.
  std::string message;                  ///< In Clang's words.
  std::string source_line;              ///< The text of `line`.
  std::string cpp_file;                 ///< The C++ that recorded `line`; empty where that is not known.
  unsigned cpp_line = 0;                ///< The line in `cpp_file`.
};

/// Clang's verdict on a source.
struct Validation {
  std::vector<Diagnostic> diagnostics;  ///< In the order of Clang's log.

  /// Whether there is no error. There may be warnings.
  [[nodiscard]] bool ok() const;

  /// The diagnostics with their source lines, for a person to read; empty if there are none.
  [[nodiscard]] std::string to_string() const;
};

namespace detail {

Validation validate_generated(const Generated& generated);

}  // namespace detail

/// Runs Clang on the source of `kernel` for `target`. Needs no device, and is thread-safe.
///
/// The environment variable `KILN_CLANG` names the Clang to run, in place of the one found when Kiln was
/// built. Throws `ToolError` if it cannot be run.
template <detail::Generates K>
[[nodiscard]] Validation validate(const K& kernel, const Target& target = {}) {
  return detail::validate_generated(kernel.generate(target));
}

/// Runs Clang on OpenCL C 1.2 text, which may use `half`, `double` and 64-bit atomics.
[[nodiscard]] Validation validate(std::string_view text);

/// Runs Clang on OpenCL C text, which may use the optional features that `target` offers.
[[nodiscard]] Validation validate(std::string_view text, const Target& target);

}  // namespace kiln
