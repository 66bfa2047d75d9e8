// Helpers for building and reading text. None depends on the locale.
#pragma once

#include <array>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kiln::detail {

/// Joins texts and integers.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

/// Joins texts or integers, with `separator` between them.
std::string join_each(const auto& parts, std::string_view separator) {
  std::string text;
  for (const auto& part : parts) text += join(text.empty() ? "" : separator, part);
  return text;
}

/// Changes only ASCII letters.
inline std::string in_lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

inline bool contains_in_any_case(std::string_view text, std::string_view part) {
  return in_lower_case(text).find(in_lower_case(part)) != std::string::npos;
}

/// 16 hexadecimal digits (FNV-1a). Records and the names of files hold them, so it can never change.
inline std::string stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  std::string digits;
  for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[hash >> shift & 15U];
  return digits;
}

/// At most `bytes` of a text in UTF-8, with no character cut in two.
inline std::string shortened(const std::string& text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xc0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

/// Whether a text that should begin with an ASCII character is in UTF-16 or UTF-32, by its first bytes.
inline bool is_wide_text(std::string_view text) {
  const std::string_view start = text.substr(0, 2);
  const bool is_marked = start == "\xff\xfe" || start == "\xfe\xff";
  const bool is_zeroed = text.substr(0, 4).find_first_not_of('\0') == std::string_view::npos;
  return is_marked || (start.find('\0') != std::string_view::npos && !is_zeroed);
}

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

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

/// Takes ":NUMBER" from the front of a place in a compiler's log; 0 if it is not there.
inline unsigned take_coordinate(std::string_view& place) {
  unsigned number = 0;
  if (place.starts_with(':')) {
    const char* end = std::from_chars(place.data() + 1, place.data() + place.size(), number).ptr;
    place.remove_prefix(static_cast<std::size_t>(end - place.data()));
  }
  return number;
}

/// What `std::to_chars` writes. With no format, that is the shortest text that reads back as `value`.
std::string number_text(auto value, auto... format) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format...).ptr};
}

/// `value` to three significant digits.
inline std::string rounded_text(double value) {
  return number_text(value, std::chars_format::general, value < 999.5 ? 3 : 6);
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
  constexpr std::array units{" bytes", " KiB", " MiB", " GiB", " TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return number_text(amount, std::chars_format::general, 4) + units[unit];
}

/// Such as "2026-01-02T03:04:05.000006Z".
inline std::string utc_text(std::chrono::sys_time<std::chrono::microseconds> time) {
  const auto day = floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const long long micro = (time - day).count(), second = micro / 1'000'000;
  std::array<char, 96> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02lld:%02lld:%02lld.%06lldZ", int{date.year()},
                unsigned{date.month()}, unsigned{date.day()}, second / 3600, second / 60 % 60, second % 60,
                micro % 1'000'000);
  return text.data();
}

}  // namespace kiln::detail
