#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace kiln::detail {

[[noreturn]] void throw_negative(const char* what, long long value);

/// A size or an index of any integer type. It remembers a negative sign, which `std::size_t` would wrap.
class Count {
 public:
  template <std::integral I>
    requires(!std::same_as<I, bool>)
  constexpr Count(I value) noexcept  // NOLINT(google-explicit-constructor)
      : value_(static_cast<std::size_t>(value)) {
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

}  // namespace kiln::detail
