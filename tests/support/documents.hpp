#pragma once

#include <string>
#include <vector>

namespace kiln::test {

/// The contents of a file, whose path is absolute or starts at the top of the source tree.
std::string read_project_file(const std::string& path);

/// The text of each fenced block of `language` in a Markdown file, in order, with its last newline.
std::vector<std::string> code_blocks(const std::string& path, const std::string& language);

}  // namespace kiln::test
