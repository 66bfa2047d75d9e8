// Overloads of built-ins that win over the standard library's templates of the same names.
#pragma once

#include <kiln/lang/builtins/irregular.hpp>

namespace kiln {

/// The built-in, for values of one type. It is chosen over the template in `std` where both are visible.
///@{
template <detail::Numeric T>
constexpr Val<T> min(const Val<T>& x, const Val<T>& y) {
  return detail::MinRule<"min">::record(x, y);
}
template <detail::Numeric T>
constexpr Val<T> max(const Val<T>& x, const Val<T>& y) {
  return detail::MaxRule<"max">::record(x, y);
}
template <detail::Numeric T>
constexpr Val<T> clamp(const Val<T>& x, const Val<T>& low, const Val<T>& high) {
  return detail::ClampRule<"clamp">::record(x, low, high);
}
template <detail::Floating T>
constexpr auto distance(const Val<T>& x, const Val<T>& y) {
  return detail::LengthRule<"distance">::record(x, y);
}
///@}

}  // namespace kiln
