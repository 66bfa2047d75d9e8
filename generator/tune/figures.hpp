#pragma once

#include <array>
#include <charconv>
#include <string>

// Figures and labels for people, the same in any locale.

namespace kiln::detail::tuning {

/// What `std::to_chars` writes. With no format, that is the shortest text that reads back as `value`.
std::string decimal(auto value, auto... format) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format...).ptr};
}

/// `value` to three significant digits.
inline std::string rounded_text(double value) {
  return decimal(value, std::chars_format::general, value < 999.5 ? 3 : 6);
}

/// Such as "12.5 µs".
inline std::string duration_text(double seconds) {
  if (seconds >= 120) return rounded_text(seconds / 60) + " min";
  if (seconds >= 0.9995 || seconds == 0) return rounded_text(seconds) + " s";
  if (seconds >= 0.9995e-3) return rounded_text(seconds * 1e3) + " ms";
  return rounded_text(seconds * 1e6) + " µs";
}

/// At most `bytes` of a text in UTF-8, with no character cut in two.
inline std::string shortened(const std::string& text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xc0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

}  // namespace kiln::detail::tuning
