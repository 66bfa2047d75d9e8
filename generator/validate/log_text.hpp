#pragma once

#include <charconv>
#include <cstddef>
#include <string_view>
#include <vector>

// Reading a compiler's log. Drivers embed Clang, so theirs read like its own.
namespace kiln::detail {

/// Splits as Clang counts lines: at "\n", "\r\n" or "\r".
inline std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(lines.back().size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return lines;
}

/// Takes ":NUMBER" from the front of `place`; 0 if it is not there.
inline unsigned take_coordinate(std::string_view& place) {
  unsigned number = 0;
  if (place.starts_with(':')) {
    const char* end = std::from_chars(place.data() + 1, place.data() + place.size(), number).ptr;
    place.remove_prefix(static_cast<std::size_t>(end - place.data()));
  }
  return number;
}

}  // namespace kiln::detail
