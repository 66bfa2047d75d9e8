// Markup that takes only literals as they are, and escapes every other text.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace kiln::cli::report {

class Html {
 public:
  template <class... Parts>
  explicit(sizeof...(Parts) == 1) Html(const Parts&... parts) {
    add(parts...);
  }

  template <class... Parts>
  Html& add(const Parts&... parts) {
    (append(parts), ...);
    return *this;
  }

  [[nodiscard]] const std::string& text() const noexcept { return text_; }

 private:
  template <class Part>
  void append(const Part& part) {
    if constexpr (std::is_array_v<Part>) {
      text_ += part;
    } else if constexpr (std::same_as<Part, Html>) {
      text_ += part.text_;
    } else if constexpr (std::integral<Part>) {
      text_ += std::to_string(part);
    } else if constexpr (std::floating_point<Part>) {  // A coordinate, for which tenths are enough.
      const std::string digits = std::to_string(part);
      text_ += digits.substr(0, digits.size() - 5);
    } else {
      escape(part);
    }
  }

  void escape(std::string_view text) {
    for (const char c : text) {
      if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'') {
        text_ += "&#" + std::to_string(c) + ';';
      } else if (static_cast<unsigned char>(c) < 0x20 && c != '\n' && c != '\t' && c != '\r') {
        text_ += "&#" + std::to_string(0x2400 + c) + ';';  // The control character's picture.
      } else {
        text_ += c;
      }
    }
  }

  std::string text_;
};

}  // namespace kiln::cli::report
