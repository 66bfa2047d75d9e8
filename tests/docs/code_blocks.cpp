#include <doctest/doctest.h>

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "support/documents.hpp"

namespace {

/// The lines of `text` without indentation or blank lines, each between two newlines.
std::string bare_lines(const std::string& text) {
  std::istringstream stream(text);
  std::string lines = "\n";
  for (std::string line; std::getline(stream >> std::ws, line);) lines += line + '\n';
  return lines;
}

std::vector<std::string> files_under(const std::string& folder, const std::string& extension) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(KILN_SOURCE_DIR "/" + folder)) {
    if (entry.path().extension() == extension) paths.push_back(entry.path());
  }
  return paths;
}

std::string all_compiled_lines() {
  std::string lines;
  for (const char* folder : {"examples", "tests"}) {
    for (const char* extension : {".cpp", ".hpp"}) {
      for (const std::string& path : files_under(folder, extension)) {
        if (path.starts_with(KILN_SOURCE_DIR "/tests/misuse/")) continue;
        lines += bare_lines(kiln::test::read_project_file(path));
      }
    }
  }
  return lines;
}

}  // namespace

TEST_CASE("every C++ block of the manual is an excerpt of an example or a test") {
  const std::string compiled = all_compiled_lines();
  std::vector<std::string> pages = files_under("docs", ".md");
  pages.emplace_back("README.md");
  int blocks = 0;
  for (const std::string& page : pages) {
    for (const std::string& block : kiln::test::code_blocks(page, "cpp")) {
      const bool is_compiled = compiled.find(bare_lines(block)) != std::string::npos;
      CHECK_MESSAGE(is_compiled, page, " has a block that is in no example or test:\n", block);
      ++blocks;
    }
  }
  CHECK(blocks > 0);
}
