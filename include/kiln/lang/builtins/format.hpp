// Checks the format of `k.printf` at compile time, and completes it for OpenCL C.
#pragma once

#include <string_view>

#include <kiln/emit/text.hpp>
#include <kiln/lang/recorder.hpp>
#include <kiln/lang/types.hpp>

namespace kiln::detail {

/// The type that `printf` passes for an operand: a `half` goes as a `float`, and a boolean as an `int`.
template <class X>
using Printable = WithLanes<std::conditional_t<ShortFloat<Lane<Plain<X>>>, float,
                                               std::conditional_t<Boolean<Plain<X>>, int, Lane<Plain<X>>>>,
                            lanes_of<Plain<X>>>;

/// Writes the size and the letter of one conversion, if `letter` suits `type`.
constexpr void complete_conversion(Text& out, char letter, const Type& type) {
  const std::string_view letters = is_floating(type.scalar)                        ? "fFeEgGaA"
                                   : type.lanes == 1 && bytes_of(type.scalar) <= 4 ? "diuoxXc"
                                                                                   : "diuoxX";
  if (letters.find(letter) == std::string_view::npos) {
    refuse(
        "a printf conversion does not suit its argument: use %d, %u or %x for integers, %c for an int, and "
        "%f, %e or %g for floating numbers");
  }
  const unsigned bytes = bytes_of(type.scalar);
  constexpr const char* sizes[] = {"hh", "h", "hl", "", "l"};
  if (type.lanes > 1) (out << 'v').number(type.lanes);
  if (type.lanes > 1 || (is_integer(type.scalar) && bytes != 4 && letter != 'c')) out << sizes[bytes / 2];
  const bool is_unsigned = is_integer(type.scalar) && !is_signed_integer(type.scalar);
  out << (is_unsigned && (letter == 'd' || letter == 'i') ? 'u' : letter);
}

constexpr void refuse_argument_count() {
  refuse("printf needs one argument for each conversion in its format; write %% for a percent sign");
}

/// Checks a format against its arguments' types, and gives each conversion the sizes that its argument needs.
constexpr Text complete_format(std::string_view format, std::initializer_list<Type> types) {
  Text out;
  const Type* type = types.begin();
  for (std::size_t i = 0; i < format.size(); ++i) {
    out << format[i];
    if (format[i] != '%') continue;
    const std::size_t sizes = format.find_first_not_of("-+ #.0123456789", i + 1);
    const std::size_t letter = format.find_first_not_of("vhlz0123456789", sizes);
    if (letter == i + 1 && format[letter] == '%') {
      out << '%';
    } else if (letter == std::string_view::npos || type == types.end()) {
      refuse_argument_count();
    } else {
      out.append(format.data() + i + 1, static_cast<Id>(sizes - i - 1));
      complete_conversion(out, format[letter], *type++);
    }
    i = letter;
  }
  if (type != types.end()) refuse_argument_count();
  return out;
}

/// A format that the C++ compiler has checked against arguments of the types `X`.
template <class... X>
struct Format {
  std::string_view text;
  Where where;

  consteval Format(const char* format, Where here = Where::current()) : text(format), where(here) {
    static_cast<void>(completed());
  }

  [[nodiscard]] constexpr Text completed() const { return complete_format(text, {type_of<Printable<X>>...}); }
};

}  // namespace kiln::detail
