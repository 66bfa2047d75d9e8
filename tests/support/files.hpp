#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "io/files.hpp"

namespace kiln::test {

/// An empty folder that is removed at the end.
struct TemporaryFolder {
  TemporaryFolder() : TemporaryFolder("kiln-test-") {}
  explicit TemporaryFolder(const std::string& prefix)
      : path(detail::text_of(std::filesystem::temp_directory_path() /
                             detail::path_of(prefix + detail::unique_name()))) {
    std::filesystem::create_directory(detail::path_of(path));
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(detail::path_of(path)); }

  std::string path;
};

inline void write_text(const std::filesystem::path& file, const std::string& text) {
  std::ofstream(file, std::ios::binary) << text;
}

inline std::string read_text(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace kiln::test
