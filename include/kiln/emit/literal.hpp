// Writes numbers and strings so that a compiler reads back exactly the same value.
#pragma once

#include <bit>

#include <kiln/emit/spelling.hpp>
#include <kiln/emit/text.hpp>
#include <kiln/ir/half.hpp>

namespace kiln::detail {

/// `digits` times ten to the `exponent`.
struct Decimal {
  std::uint64_t digits = 0;
  int exponent = 0;
};

/// The shortest decimal that provably reads back as `value`, or no digits. Both factors of a candidate are
/// exact doubles, so one multiplication or division rounds it as a compiler does.
constexpr Decimal find_decimal(double value, bool is_float) {
  constexpr int exact_powers = 22;
  constexpr double exact_integers = 0x1p53;
  const auto power = [](int exponent) {
    double result = 1;
    for (int i = 0; i < exponent; ++i) result *= 10;
    return result;
  };
  if (value < 1e-22 || value > 1e37) return {};
  int exponent = 0;
  for (double rest = value; rest >= 10 && exponent < exact_powers; rest /= 10) ++exponent;
  for (; exponent >= -exact_powers; --exponent) {
    const double scale = power(exponent < 0 ? -exponent : exponent);
    const double scaled = exponent < 0 ? value * scale : value / scale;
    if (scaled >= exact_integers) break;
    auto digits = static_cast<std::uint64_t>(scaled);
    if (scaled - static_cast<double>(digits) >= 0.5) ++digits;
    const double read =
        exponent < 0 ? static_cast<double>(digits) / scale : static_cast<double>(digits) * scale;
    // A double halfway between two floats could round either way.
    const bool is_tie = (std::bit_cast<std::uint64_t>(read) & 0x1fffffffU) == 0x10000000U;
    if (is_float ? !is_tie && static_cast<double>(static_cast<float>(read)) == value : read == value) {
      return {digits, exponent};
    }
  }
  return {};
}

constexpr void write_decimal(Text& out, const Decimal& decimal) {
  char digits[20] = {};  // Least significant first.
  int count = 0;
  for (std::uint64_t rest = decimal.digits; rest != 0; rest /= 10)
    digits[count++] = static_cast<char>('0' + rest % 10);
  const int leading = decimal.exponent + count - 1;
  const int shift = leading < -4 || leading > 8 ? leading : 0;
  const int lowest = decimal.exponent - shift;
  for (int place = leading > shift ? leading - shift : 0; place >= lowest || place >= -1; --place) {
    out << (place >= lowest && place < lowest + count ? digits[place - lowest] : '0');
    if (place == 0) out << '.';
  }
  if (shift != 0) (out << (shift < 0 ? "e-" : "e")).number(static_cast<unsigned>(shift < 0 ? -shift : shift));
}

/// Writes a `float` or a `double` so that it reads back bit for bit.
constexpr void write_floating(Text& out, std::uint64_t bits, bool is_float) {
  const unsigned fraction_bits = is_float ? 23 : 52;
  const std::uint64_t infinite = is_float ? 0xff : 0x7ff;
  const std::uint64_t sign = (infinite + 1) << fraction_bits;
  const std::uint64_t magnitude = bits & (sign - 1);
  const std::uint64_t exponent = magnitude >> fraction_bits;
  const std::uint64_t fraction = magnitude - (exponent << fraction_bits);
  if (exponent == infinite && fraction != 0) {
    (out << (is_float ? "as_float(0x" : "as_double(0x")).number(bits, 16) << (is_float ? "U)" : "UL)");
    return;
  }
  if ((bits & sign) != 0) out << '-';
  if (exponent == infinite) {
    out << (is_float ? "INFINITY" : "(double)INFINITY");
    return;
  }
  const double value = is_float
                           ? static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(magnitude)))
                           : std::bit_cast<double>(magnitude);
  if (magnitude == 0) {
    out << "0.0";
  } else if (const Decimal decimal = find_decimal(value, is_float); decimal.digits != 0) {
    write_decimal(out, decimal);
  } else {
    out << (exponent == 0 ? "0x0." : "0x1.");
    std::uint64_t rest = fraction << (64 - fraction_bits);
    do {
      out.number(rest >> 60, 16);
      rest <<= 4;
    } while (rest != 0);
    const std::uint64_t biased = exponent == 0 ? 1 : exponent;
    const std::uint64_t bias = infinite / 2;
    (out << (biased < bias ? "p-" : "p")).number(biased < bias ? bias - biased : biased - bias);
  }
  if (is_float) out << 'f';
}

/// The same for any floating type, with no call such as `as_float`, which a constant expression may not hold.
constexpr void write_floating_initializer(Text& out, std::uint64_t bits, Scalar scalar) {
  if (scalar == Scalar::f16) {
    out << "(half)";
    bits = std::bit_cast<std::uint32_t>(
        static_cast<float>(std::bit_cast<half>(static_cast<std::uint16_t>(bits))));
  }
  const bool is_float = scalar != Scalar::f64;
  if (is_float ? (bits & 0x7fff'ffffU) > 0x7f80'0000U : bits << 1U > 0xffe0'0000'0000'0000U) {
    out << "(0.0f / 0.0f)";
  } else {
    write_floating(out, bits, is_float);
  }
}

/// Writes an integer. Where the context converts it anyway, a small one needs no suffix or cast.
constexpr void write_integer(Text& out, std::uint64_t bits, Scalar scalar, bool is_converted) {
  const bool negative = is_signed_integer(scalar) && bits >> 63 != 0;
  const std::uint64_t magnitude = negative ? 0 - bits : bits;
  const unsigned bytes = bytes_of(scalar);
  if (negative && bytes >= 4 && magnitude == std::uint64_t{1} << (8 * bytes - 1)) {
    out << (bytes == 4 ? "INT_MIN" : "LONG_MIN");
    return;
  }
  const bool is_plain = is_converted && magnitude <= 0x7fffffffU;
  if (!is_plain && bytes < 4) out << '(' << scalar_names[static_cast<unsigned>(scalar)] << ')';
  if (negative) out << '-';
  out.number(magnitude);
  if (is_plain || bytes < 4) return;
  if (!is_signed_integer(scalar)) out << 'U';
  if (bytes == 8) out << 'L';
}

/// Writes any bytes as a string literal that holds just them.
constexpr void write_string(Text& out, const char* text) {
  out << '"';
  for (char previous = 0; *text != '\0'; previous = *text++) {
    const auto byte = static_cast<unsigned char>(*text);
    if (*text == '"' || *text == '\\' || (*text == '?' && previous == '?')) {
      out << '\\' << *text;
    } else if (*text == '\n') {
      out << "\\n";
    } else if (byte < ' ' || byte > '~') {
      (out << '\\').number(byte / 64U).number(byte / 8U % 8U).number(byte % 8U);
    } else {
      out << *text;
    }
  }
  out << '"';
}

constexpr void write_literal(Text& out, std::uint64_t bits, Scalar scalar, const Target& target,
                             bool is_converted) {
  if (scalar == Scalar::boolean) {
    out << (bits != 0 ? "true" : "false");
  } else if (is_emulated(scalar, target.fp16)) {
    (out << "(ushort)0x").number(bits, 16);
  } else if (scalar == Scalar::f16) {
    (out << "as_half((ushort)0x").number(bits, 16) << ')';
  } else if (is_floating(scalar)) {
    write_floating(out, bits, scalar == Scalar::f32);
  } else {
    write_integer(out, bits, scalar, is_converted);
  }
}

}  // namespace kiln::detail
