// `Val` of an enum.
#pragma once

#include <type_traits>

#include <kiln/lang/operators.hpp>

namespace kiln {

/// An enum on the device. It compares with its own kind, and `cast` converts it to and from integers.
template <detail::Enumeration E>
class Val<E> : public detail::bases::ValBase<E> {
  using Base = detail::bases::ValBase<E>;
  using Integer = std::underlying_type_t<E>;

 public:
  using Base::Base;

  /// From an enumerator.
  constexpr Val(E value)
      : Base(detail::Raw{}, detail::type_of<E>, detail::bits_of(static_cast<Integer>(value))) {}

  KILN_DETAIL_READ_ONLY()  ///< Does not compile: a const value is read-only.

  /// Compares the underlying integers.
  ///@{
  friend constexpr Val<bool> operator==(const Val& a, const Val& b) { return a.integer() == b.integer(); }
  friend constexpr Val<bool> operator!=(const Val& a, const Val& b) { return a.integer() != b.integer(); }
  friend constexpr Val<bool> operator<(const Val& a, const Val& b) { return a.integer() < b.integer(); }
  friend constexpr Val<bool> operator<=(const Val& a, const Val& b) { return a.integer() <= b.integer(); }
  friend constexpr Val<bool> operator>(const Val& a, const Val& b) { return a.integer() > b.integer(); }
  friend constexpr Val<bool> operator>=(const Val& a, const Val& b) { return a.integer() >= b.integer(); }
  ///@}

 private:
  [[nodiscard]] constexpr Val<Integer> integer() const {
    return detail::compute<Integer>(detail::Op::bit_cast, *this);
  }
};

/// An enum's value as a number.
template <detail::Number T, detail::Enumeration E>
constexpr Val<T> cast(const Val<E>& x) {
  return {detail::Cast{}, detail::compute<std::underlying_type_t<E>>(detail::Op::bit_cast, x)};
}

/// An integer as an enum. It is not checked against the enumerators.
template <detail::Enumeration E, std::integral T>
constexpr Val<E> cast(const Val<T>& x) {
  return detail::compute<E>(detail::Op::bit_cast, detail::as<std::underlying_type_t<E>>(x));
}

}  // namespace kiln
