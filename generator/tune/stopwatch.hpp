#pragma once

#include <array>
#include <charconv>
#include <chrono>
#include <string>

namespace kiln::detail::tuning {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Such as "1.25 ms", in any locale.
inline std::string duration_text(double seconds) {
  const bool is_short = seconds < 1;
  std::array<char, 32> text{};
  char* end = std::to_chars(text.data(), text.data() + text.size(), is_short ? seconds * 1e3 : seconds,
                            std::chars_format::general, 4)
                  .ptr;
  return std::string(text.data(), end) + (is_short ? " ms" : " s");
}

}  // namespace kiln::detail::tuning
