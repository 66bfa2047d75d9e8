// Text under construction. Unlike a stream it knows no locale, and it works in constant evaluation.
#pragma once

#include <string_view>

#include <kiln/ir/list.hpp>

namespace kiln::detail {

struct Text {
  List<char> chars;

  constexpr Text& operator<<(char c) {
    chars.push(c);
    return *this;
  }

  constexpr Text& operator<<(const char* text) {
    for (; *text != '\0'; ++text) {
      if (chars.size == chars.capacity) chars.reserve(4 * chars.capacity + 256);
      chars.data[chars.size++] = *text;
    }
    return *this;
  }

  constexpr Text& operator<<(const Text& other) { return append(other.chars.data, other.chars.size); }

  constexpr Text& append(const char* text, Id count) {
    if (chars.size + count > chars.capacity) chars.reserve(4 * chars.capacity + count + 256);
    char* const end = chars.data + chars.size;  // A store through `chars` would make each pass load it again.
    for (Id i = 0; i < count; ++i) end[i] = text[i];
    chars.size += count;
    return *this;
  }

  constexpr Text& number(std::uint64_t value, unsigned base = 10) {
    if (value >= base) number(value / base, base);
    return *this << "0123456789abcdef"[value % base];
  }

  [[nodiscard]] constexpr std::string_view view(Id from = 0) const {
    return {chars.data + from, chars.size - from};
  }
};

}  // namespace kiln::detail
