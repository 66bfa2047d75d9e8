// OpenCL C that a person wrote, joined with its includes and defines into one text.
#pragma once

#include <kiln/emit/generated.hpp>

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail {

/// A kernel's heading as it is written, before any macro is expanded.
struct WrittenSignature {
  std::string entry;
  std::vector<std::vector<std::string>> parameters;  ///< The tokens of each declaration.
};

/// Immutable, and cheap to copy. It reads all its files as it is made.
class SourceText {
 public:
  /// Quoted includes are looked for beside the file that names them, or for a text in the current folder, and
  /// then in `folders`. Messages call a text `name`. Both throw a `UsageError` for what cannot be source.
  static SourceText of_text(std::string_view text, std::string_view name,
                            std::span<const std::string> folders);
  static SourceText of_file(const std::string& path, std::span<const std::string> folders);

  /// With a macro that replaces any earlier one of its name, and the source's own.
  [[nodiscard]] SourceText define(std::string_view name, std::string_view value) const;

  /// `declared`, with this text in place of its own. It needs an `entry` and a `signature`, which the build
  /// compares with the source's. A slot of kind "buffer" stands for a global or constant pointer, const or
  /// not.
  [[nodiscard]] Generated generate(Generated declared) const;

  /// Whether the source defines a macro with no `#ifndef`, and so overrides any but those from `define`.
  [[nodiscard]] bool redefines(std::string_view name) const;
  /// The kernels whose headings no macro or directive hides.
  [[nodiscard]] const std::vector<WrittenSignature>& signatures() const;
  /// Bytes that only texts with the same contents and defines share.
  [[nodiscard]] std::string key() const;

 private:
  explicit SourceText(std::shared_ptr<const SourceFiles> files) : files_(std::move(files)) {}

  std::shared_ptr<const SourceFiles> files_;
  std::map<std::string, std::string, std::less<>> defines_;
};

/// What a typed handle declares of a hand-written kernel.
struct SourceDeclaration {
  Generated generated;             ///< With no text.
  std::vector<std::string> names;  ///< One for each declared parameter.
  std::string key;                 ///< Tells declarations apart.
};

/// `empty` is a printed kernel with the declared parameters.
SourceDeclaration declare_source(std::string_view entry, Generated empty, const SourceText& text,
                                 bool subgroups);

/// A literal with the type and the value.
std::string macro_value(float value);
std::string macro_value(double value);

}  // namespace kiln::detail
