// The parts of os/file.hpp that are the same on every system.
#include "os/file.hpp"

#include <array>

namespace kiln::detail::os {

std::filesystem::path path_of(std::string_view text) { return std::u8string(text.begin(), text.end()); }

std::string text_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

std::string File::read(std::size_t limit) const {
  std::string text;
  std::array<char, 16384> block{};
  for (std::size_t count = 1; count != 0 && text.size() <= limit; text.append(block.data(), count))
    count = read_some(block);
  return text;
}

std::string File::read_last(std::size_t bytes) const {
  seek_to_last(bytes);
  return read(bytes);
}

}  // namespace kiln::detail::os
