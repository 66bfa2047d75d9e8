// A hand-written source with its includes put in place, so that no driver has to read a file.
#pragma once

#include <kiln/emit/source_text.hpp>

#include <deque>
#include <optional>

namespace kiln::detail {

/// The most bytes that a source may have, with its includes.
inline constexpr std::size_t most_source_bytes = std::size_t{16} << 20;

struct SourceFiles {
  /// Where the text defines a macro, other than right after an `#ifndef` of it.
  struct Definition {
    std::string name;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  std::string text;
  std::vector<Origin> origins;  ///< One for each line. They point into `names`.
  std::deque<std::string> names;
  std::vector<std::string> paths;  ///< Of the files that were read; absolute.
  std::vector<Definition> definitions;
  std::vector<WrittenSignature> signatures;
  std::string hash;  ///< Of the text and the names.
};

/// Starts from `text`, which messages call `name`, or else from the file `name`. Conditions are left to the
/// driver, so an include that cannot be read becomes an `#error`, which counts only if it is reached.
std::shared_ptr<const SourceFiles> read_source(const std::string& name, std::optional<std::string_view> text,
                                               std::span<const std::string> folders);

}  // namespace kiln::detail
