#include <doctest/doctest.h>

#include <array>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "pages.hpp"
#include "support/documents.hpp"

namespace kiln::test {
namespace {

/// The lines of `text` without indentation or blank lines, each between two newlines.
std::string bare_lines(const std::string& text) {
  std::istringstream stream(text);
  std::string lines = "\n";
  for (std::string line; std::getline(stream >> std::ws, line);) lines += line + '\n';
  return lines;
}

std::string all_compiled_lines() {
  std::string lines;
  for (const char* folder : {"examples", "include", "tests"}) {
    for (const char* extension : {".cpp", ".hpp"}) {
      for (const std::string& path : files_under(folder, extension)) {
        if (path.starts_with(KILN_SOURCE_DIR "/tests/system/misuse/")) continue;
        lines += bare_lines(read_project_file(path));
      }
    }
  }
  return lines;
}

/// The code in the last column of a page's tables, in pieces where "..." stands for any text.
std::vector<std::string> spellings_in(const std::string& page) {
  std::istringstream stream(read_project_file(page));
  std::vector<std::string> pieces;
  for (std::string line; std::getline(stream, line);) {
    if (!line.starts_with("| ")) continue;
    for (const std::string& code : enclosed(line.substr(line.rfind(" | ")), "`", '`')) {
      for (std::size_t first = 0, last = 0; last != std::string::npos; first = last + 3) {
        last = code.find("...", first);
        pieces.push_back(code.substr(first, last - first));
      }
    }
  }
  return pieces;
}

}  // namespace

TEST_CASE("every C++ block of the manual is an excerpt of a compiled file") {
  const std::string compiled = all_compiled_lines();
  int blocks = 0;
  for (const std::string& page : manual_pages()) {
    for (const std::string& block : code_blocks(page, "cpp")) {
      const bool is_compiled = compiled.find(bare_lines(block)) != std::string::npos;
      CHECK_MESSAGE(is_compiled, page, " has a block that is in no example, header or test:\n", block);
      ++blocks;
    }
  }
  CHECK(blocks > 0);
}

TEST_CASE("the blocks of C and of Python are excerpts of examples") {
  for (const auto& [page, language, example] :
       {std::array<const char*, 3>{"docs/generation.md", "c", "examples/shipped/host.c"},
        {"docs/c.md", "c", "examples/c/product.c"},
        {"docs/c.md", "python", "examples/c/sort.py"}}) {
    const std::string lines = bare_lines(read_project_file(example));
    const std::vector<std::string> blocks = code_blocks(page, language);
    CHECK(!blocks.empty());
    for (const std::string& block : blocks)
      CHECK_MESSAGE(lines.find(bare_lines(block)) != std::string::npos, block);
  }
}

TEST_CASE("every spelling in the tables for OpenCL C and CUDA is one that a test runs") {
  const std::string test = read_project_file("tests/system/docs/spellings.cpp");
  for (const std::string page : {"docs/from-opencl.md", "docs/from-cuda.md"}) {
    const std::vector<std::string> spellings = spellings_in(page);
    CHECK(!spellings.empty());
    for (const std::string& spelling : spellings) {
      const bool is_used = test.find(spelling) != std::string::npos;
      CHECK_MESSAGE(is_used, page, " has a spelling that spellings.cpp lacks: ", spelling);
    }
  }
}

}  // namespace kiln::test
