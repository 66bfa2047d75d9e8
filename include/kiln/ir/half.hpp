// The floating numbers of 16 bits, `half` and `bfloat16`, on the host.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace kiln {
namespace detail {

/// The 16 bits of the number nearest to `value`, of which the last `digits` are its fraction.
constexpr std::uint16_t nearest_short_float(double value, int digits) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int bias = (1 << (14 - digits)) - 1;
  const std::uint64_t sign = bits >> 48 & 0x8000U;
  const int exponent = static_cast<int>(bits >> 52 & 0x7ffU) - 1023;
  const std::uint64_t fraction = bits & ((std::uint64_t{1} << 52) - 1);
  std::uint64_t result = 0;
  if (exponent > bias) {
    result = 0x7fffU >> digits << digits;
    if (exponent == 1024 && fraction != 0) result |= 1U << (digits - 1) | fraction >> (52 - digits);
  } else if (exponent >= -bias - digits) {
    const bool is_subnormal = exponent <= -bias;
    const int dropped = 52 - digits + (is_subnormal ? 1 - bias - exponent : 0);
    const std::uint64_t significand = fraction | std::uint64_t{1} << 52;
    const std::uint64_t nudge = (std::uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped & 1U);
    // The significand's leading one, and any carry from rounding, add to the exponent.
    result = (is_subnormal ? 0 : static_cast<std::uint64_t>(exponent + bias - 1) << digits) +
             ((significand + nudge) >> dropped);
  }
  return static_cast<std::uint16_t>(sign | result);
}

/// A `double` that rounds to fewer digits as `value` itself does: one bit stands for all that it cannot hold.
template <std::integral T>
constexpr double rounded_to_odd(T value) {
  const auto rounded = static_cast<double>(value);
  if (rounded > -0x1p53 && rounded < 0x1p53) return rounded;
  constexpr T low = 0x7ff;
  return static_cast<double>((value & low) == 0 ? value : (value & ~low) | (low + 1));
}

}  // namespace detail

/// An IEEE 754 binary16 number on the host. It rounds to nearest even, and computes as a `float`.
class half {
 public:
  half() = default;  ///< Leaves the number uninitialized.
  /// The nearest `half`, which is an infinity for a magnitude of 65520 or more.
  constexpr explicit half(double value) : bits_(detail::nearest_short_float(value, 10)) {}

  /// The exact value.
  constexpr operator float() const {
    const std::uint32_t sign = (bits_ & 0x8000U) << 16;
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    if (magnitude < 0x400U) {
      return std::bit_cast<float>(sign |
                                  std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
    }
    const std::uint32_t rebias = magnitude >= 0x7c00U ? 0x70000000U : 0x38000000U;
    return std::bit_cast<float>(sign | ((magnitude << 13) + rebias));
  }

 private:
  std::uint16_t bits_;
};

/// The upper 16 bits of a `float`: its range, with 8 significant bits. It behaves as `half` does.
class bfloat16 {
 public:
  bfloat16() = default;  ///< Leaves the number uninitialized.
  /// The nearest `bfloat16`.
  constexpr explicit bfloat16(double value) : bits_(detail::nearest_short_float(value, 7)) {}
  /// The same for an integer that a `double` may not hold.
  template <std::integral T>
    requires(sizeof(T) == 8)
  constexpr explicit bfloat16(T value) : bfloat16(detail::rounded_to_odd(value)) {}

  /// The exact value.
  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16); }

 private:
  std::uint16_t bits_;
};

namespace detail {

template <class T>
concept ShortFloat = std::same_as<T, half> || std::same_as<T, bfloat16>;

}  // namespace detail
}  // namespace kiln
