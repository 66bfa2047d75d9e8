#pragma once

#include <concepts>
#include <cstddef>
#include <limits>
#include <string_view>
#include <type_traits>

namespace kiln::detail {

template <class T>
concept HostInteger = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= sizeof(long long);

[[noreturn]] void throw_negative(const char* what, long long value);

/// A size or an index of any integer type. It remembers a negative sign, which `std::size_t` would wrap.
class Count {
 public:
  template <HostInteger I>
  constexpr Count(I value) noexcept : value_(static_cast<std::size_t>(value)) {
    if constexpr (std::is_signed_v<I>) negative_ = value < 0;
  }

  /// The value. `what` names it in the error if it is negative.
  [[nodiscard]] constexpr std::size_t checked(const char* what) const {
    if (negative_) throw_negative(what, static_cast<long long>(value_));
    return value_;
  }

 private:
  std::size_t value_;
  bool negative_ = false;
};

/// Any integer's value.
struct WideInteger {
  bool negative;
  unsigned long long bits;
};

template <std::integral I>
constexpr WideInteger widen(I value) noexcept {
  if constexpr (std::is_signed_v<I>) {
    return {value < 0, static_cast<unsigned long long>(value)};
  } else {
    return {false, value};
  }
}

template <std::integral T>
constexpr bool fits(WideInteger value) noexcept {
  if (!value.negative) return value.bits <= widen(std::numeric_limits<T>::max()).bits;
  // Negative numbers keep their order when their bits are read as unsigned.
  return std::is_signed_v<T> && value.bits >= widen(std::numeric_limits<T>::min()).bits;
}

[[noreturn]] void throw_out_of_range(std::string_view kernel, std::string_view parameter, WideInteger value,
                                     WideInteger lowest, WideInteger highest);

/// For a host number that would become 0 or infinite in a floating type of `bytes`.
[[noreturn]] void throw_out_of_range(std::string_view kernel, std::string_view parameter, double value,
                                     std::size_t bytes);

}  // namespace kiln::detail
