// `half` on the host.
#pragma once

#include <bit>
#include <cstdint>

namespace kiln {

/// An IEEE 754 binary16 number on the host. It rounds to nearest even, and computes as a `float`.
class half {
 public:
  half() = default;  ///< Leaves the number uninitialized.
  /// The nearest `half`, which is an infinity for a magnitude of 65520 or more.
  constexpr explicit half(double value) : bits_(round(std::bit_cast<std::uint64_t>(value))) {}

  /// The exact value.
  constexpr operator float() const {
    const std::uint32_t sign = (bits_ & 0x8000U) << 16;
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    if (magnitude < 0x400U) {
      return std::bit_cast<float>(sign |
                                  std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
    }
    const std::uint32_t rebias = magnitude >= infinity ? 0x70000000U : 0x38000000U;
    return std::bit_cast<float>(sign | ((magnitude << 13) + rebias));
  }

 private:
  static constexpr std::uint64_t infinity = 0x7c00;

  static constexpr std::uint16_t round(std::uint64_t bits) {
    const std::uint64_t sign = bits >> 48 & 0x8000U;
    const int exponent = static_cast<int>(bits >> 52 & 0x7ffU) - 1023;
    const std::uint64_t fraction = bits & ((std::uint64_t{1} << 52) - 1);
    std::uint64_t result = 0;
    if (exponent > 15) {
      result = infinity | (exponent == 1024 && fraction != 0 ? 0x200U | fraction >> 42 : 0U);
    } else if (exponent >= -25) {
      const int dropped = exponent < -14 ? 28 - exponent : 42;
      const std::uint64_t significand = fraction | std::uint64_t{1} << 52;
      const std::uint64_t nudge = (std::uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped & 1U);
      // The significand's leading one, and any carry from rounding, add to the exponent.
      result = (exponent < -14 ? 0 : static_cast<std::uint64_t>(exponent + 14) << 10) +
               ((significand + nudge) >> dropped);
    }
    return static_cast<std::uint16_t>(sign | result);
  }

  std::uint16_t bits_;
};

}  // namespace kiln
