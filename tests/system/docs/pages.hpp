#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kiln::test {

/// The absolute paths of the files with `extension` under a folder of the source tree.
inline std::vector<std::string> files_under(const std::string& folder, const std::string& extension) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(KILN_SOURCE_DIR "/" + folder)) {
    if (entry.path().extension() == extension) paths.push_back(entry.path());
  }
  return paths;
}

inline std::vector<std::string> manual_pages() {
  std::vector<std::string> pages = files_under("docs", ".md");
  pages.emplace_back(KILN_SOURCE_DIR "/README.md");
  pages.emplace_back(KILN_SOURCE_DIR "/CONTRIBUTING.md");
  return pages;
}

/// The parts of `text` between an `open` and the next `close`.
inline std::vector<std::string> enclosed(const std::string& text, const std::string& open, char close) {
  std::vector<std::string> parts;
  for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at + 1)) {
    const std::size_t first = at + open.size();
    at = text.find(close, first);
    if (at == std::string::npos) break;
    parts.push_back(text.substr(first, at - first));
  }
  return parts;
}

}  // namespace kiln::test
