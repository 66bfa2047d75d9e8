#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>

namespace kiln::test {

/// An empty folder that is removed at the end.
struct TemporaryFolder {
  TemporaryFolder() : TemporaryFolder(u8"kiln-test-") {}
  explicit TemporaryFolder(const char8_t* prefix) : native(std::filesystem::temp_directory_path() / prefix) {
    do {
      native += std::to_string(std::random_device()());
    } while (!std::filesystem::create_directory(native));
    const std::u8string text = native.u8string();
    path.assign(text.begin(), text.end());
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(native); }

  std::filesystem::path native;
  std::string path;  ///< The same in UTF-8.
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
