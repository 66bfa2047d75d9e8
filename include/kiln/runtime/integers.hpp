// Parameter types that take any host integer, without the conversion warnings or wrapping of `size_t`.
#pragma once

#include <concepts>
#include <cstddef>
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

/// A stride or an offset of any integer type.
struct SignedCount {
  template <HostInteger I>
  constexpr SignedCount(I given) noexcept : value(static_cast<std::ptrdiff_t>(given)) {}

  std::ptrdiff_t value;
};

}  // namespace kiln::detail
