#pragma once

#include <array>
#include <charconv>
#include <iomanip>
#include <sstream>
#include <string>

namespace kiln::cli {

/// The shortest text that reads back as `value`.
inline std::string exact_text(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

/// `value` to three significant digits.
inline std::string rounded_text(double value) {
  std::array<char, 32> text{};
  const int digits = value < 999.5 ? 3 : 6;
  return {
      text.data(),
      std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, digits).ptr};
}

/// Such as "12.5 µs".
inline std::string duration_text(double seconds) {
  if (seconds >= 120) return rounded_text(seconds / 60) + " min";
  if (seconds >= 0.9995 || seconds == 0) return rounded_text(seconds) + " s";
  if (seconds >= 0.9995e-3) return rounded_text(seconds * 1e3) + " ms";
  return rounded_text(seconds * 1e6) + " µs";
}

/// Such as "1.5 MiB".
inline std::string in_binary_units(std::size_t bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  std::ostringstream text;
  text << std::setprecision(4) << amount << ' ' << units[unit];
  return text.str();
}

}  // namespace kiln::cli
