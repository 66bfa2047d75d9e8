#include <doctest/doctest.h>

#include <cctype>
#include <filesystem>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "pages.hpp"
#include "support/documents.hpp"

namespace kiln::test {
namespace {

/// The lines of a page that are outside its blocks of code.
std::vector<std::string> prose_of(const std::string& page) {
  std::istringstream stream(read_project_file(page));
  std::vector<std::string> lines;
  bool is_code = false;
  for (std::string line; std::getline(stream >> std::ws, line);) {
    if (line.starts_with("```")) is_code = !is_code;
    if (!is_code) lines.push_back(line);
  }
  return lines;
}

/// The anchors that GitHub gives a page's headings.
std::set<std::string> anchors_of(const std::string& page) {
  std::set<std::string> anchors;
  for (const std::string& line : prose_of(page)) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (c == ' ' || c == '-') anchor += '-';
      if (std::isalnum(c) != 0 || c == '_') anchor += static_cast<char>(std::tolower(c));
    }
    anchors.insert(anchor);
  }
  return anchors;
}

/// Where a page's links lead within the project.
std::vector<std::string> links_of(const std::string& page) {
  std::vector<std::string> links;
  for (std::string line : prose_of(page)) {
    for (const std::string& code : enclosed(line, "`", '`')) line.erase(line.find('`'), code.size() + 2);
    for (const std::string& link : enclosed(line, "](", ')')) links.push_back(link);
    for (const std::string& link : enclosed(line, "href=\"", '"')) links.push_back(link);
  }
  std::erase_if(links, [](const std::string& link) { return link.starts_with("https://"); });
  return links;
}

}  // namespace

TEST_CASE("every link of the manual leads to a file, and to a heading in it") {
  int anchors = 0;
  for (const std::filesystem::path page : manual_pages()) {
    for (const std::string& link : links_of(page)) {
      const std::size_t hash = link.find('#');
      const std::filesystem::path file = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      INFO(page.string(), " links to ", link);
      CHECK(exists(file));
      if (hash == std::string::npos || !exists(file)) continue;
      CHECK(anchors_of(file).contains(link.substr(hash + 1)));
      ++anchors;
    }
  }
  CHECK(anchors > 0);
}

TEST_CASE("the README lists every page") {
  const std::string readme = read_project_file("README.md");
  const std::string table = readme.substr(readme.find("## Manual"));
  for (const std::filesystem::path page : files_under("docs", ".md")) {
    const bool is_listed = table.find("](docs/" + page.filename().string() + ")") != std::string::npos;
    CHECK_MESSAGE(is_listed, "the README's table lacks ", page.string());
  }
}

}  // namespace kiln::test
