#pragma once

#include <doctest/doctest.h>
#include <kiln/runtime/queue.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <sstream>
#include <string>

#include "tune/record_files.hpp"
#include "tune/record_format.hpp"

namespace kiln::test::records {

using detail::records::Record;

/// An empty folder that is removed at the end.
struct Folder {
  Folder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  /// What a new process would see.
  [[nodiscard]] Records open() const { return Records({.folder = path}); }

  std::string path = (std::filesystem::temp_directory_path() / "kiln-records-XXXXXX").string();
};

inline void write_text(const std::filesystem::path& file, const std::string& text) {
  std::ofstream(file) << text;
}

inline std::string read_text(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

inline void check_mentions(const std::string& text, std::initializer_list<std::string> parts) {
  for (const std::string& part : parts)
    CHECK_MESSAGE(text.find(part) != std::string::npos, part, " is not in: ", text);
}

}  // namespace kiln::test::records
