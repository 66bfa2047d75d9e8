#include "support/documents.hpp"

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace kiln::test {

std::string read_project_file(const std::string& path) {
  const std::ifstream file(path.starts_with('/') ? path : KILN_SOURCE_DIR "/" + path);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

std::vector<std::string> code_blocks(const std::string& path, const std::string& language) {
  std::istringstream page(read_project_file(path));
  std::vector<std::string> blocks;
  for (std::string line; std::getline(page, line);) {
    if (!line.ends_with("```" + language)) continue;
    std::string& block = blocks.emplace_back();
    while (std::getline(page, line) && !line.ends_with("```")) block += line + '\n';
  }
  return blocks;
}

}  // namespace kiln::test
