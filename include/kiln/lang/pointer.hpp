#pragma once

#include <cstddef>
#include <source_location>
#include <type_traits>

#include <kiln/lang/operators.hpp>
#include <kiln/lang/val.hpp>

namespace kiln {
namespace detail {

template <class X>
concept Offset = Operand<X> && std::integral<Plain<X>>;

template <class T, Space Where>
inline constexpr Type pointer_type = [] {
  Type type = type_of<std::remove_const_t<T>>;
  type.pointer = true;
  type.read_only = std::is_const_v<T> || Where == Space::constant;
  type.space = Where;
  return type;
}();

}  // namespace detail

/// A pointer on the device. It behaves as a `T*`: it can be copied, advanced and assigned.
template <class T, Space Where>
class Pointer {
 public:
  using value_type = std::remove_const_t<T>;
  using reference =
      std::conditional_t<detail::pointer_type<T, Where>.read_only, const Val<value_type>&, Val<value_type>&>;
  static_assert(Storable<value_type>,
                "kiln: memory holds numbers, halves and Vecs of them; store a mask with cast<int>(mask)");

  // NOLINTBEGIN(google-explicit-constructor, performance-noexcept-move-constructor): it converts as a T* does
  constexpr Pointer(const Pointer& other) : value_(other.value_, detail::Op::copy) {}
  constexpr Pointer(Pointer&& other) : value_(other.value_, detail::Op::move) {}

  template <std::same_as<value_type> U>
    requires std::is_const_v<T>
  constexpr Pointer(const Pointer<U, Where>& other)
      : value_(node(detail::Op::bit_cast), {detail::Access::of(other)}) {}
  // NOLINTEND(google-explicit-constructor, performance-noexcept-move-constructor)

  template <class... Arguments>
  constexpr Pointer(detail::Raw /*tag*/, Arguments&&... arguments)
      : value_(static_cast<Arguments&&>(arguments)...) {}

  constexpr ~Pointer() = default;

  constexpr Pointer& operator=(
      const Pointer& other) & {  // NOLINT(cert-oop54-cpp): Value records it like any other
    value_.assign(other.value_);
    return *this;
  }

  /// The element itself: reading it loads, and assigning to it stores.
  constexpr reference operator[](const detail::Index& index) const {
    return index.into<value_type>(detail::Op::element, &value_);
  }

  constexpr reference operator*() const { return (*this)[0]; }

  template <detail::Offset X>
  constexpr Pointer operator+(const X& count) const {
    using Count = detail::Promoted<detail::Plain<X>>;
    return {detail::Raw{}, node(detail::Op::advance),
            detail::Values{&value_, detail::Access::of(detail::as<Count>(count))}};
  }

  template <detail::Offset X>
  constexpr Pointer operator-(const X& count) const {
    return *this + -detail::as<std::ptrdiff_t>(count);
  }

  constexpr Pointer& operator+=(const detail::Offset auto& count) & { return *this = *this + count; }
  constexpr Pointer& operator-=(const detail::Offset auto& count) & { return *this = *this - count; }
  constexpr Pointer& operator++() & { return *this += 1; }
  constexpr Pointer& operator--() & { return *this -= 1; }

  constexpr Val<std::ptrdiff_t> operator-(const Pointer& other) const {
    return detail::compute<std::ptrdiff_t>(detail::Op::subtract, *this, other);
  }
  constexpr Val<bool> operator==(const Pointer& other) const {
    return detail::compute<bool>(detail::Op::equal, *this, other);
  }
  constexpr Val<bool> operator!=(const Pointer& other) const {
    return detail::compute<bool>(detail::Op::not_equal, *this, other);
  }
  constexpr Val<bool> operator<(const Pointer& other) const {
    return detail::compute<bool>(detail::Op::less, *this, other);
  }

  /// The same address as a pointer to `U`. It must be aligned for a `U`.
  template <class U>
  [[nodiscard]] constexpr auto reinterpret() const {
    using Result = Pointer<std::conditional_t<std::is_const_v<T>, const U, U>, Where>;
    return Result(detail::Raw{}, Result::node(detail::Op::bit_cast), detail::Values{&value_});
  }

  friend constexpr Pointer select(const Val<bool>& condition, const Pointer& if_true,
                                  const Pointer& if_false) {
    return {detail::Raw{}, node(detail::Op::select),
            detail::Values{detail::Access::of(condition), &if_true.value_, &if_false.value_}};
  }

 private:
  friend detail::Access;
  template <class, Space>
  friend class Pointer;

  static constexpr detail::Node node(detail::Op op) { return {op, detail::pointer_type<T, Where>}; }

  detail::Value value_;
};

template <class T>
using Global = Pointer<T, Space::global>;

template <class T>
using Constant = Pointer<T, Space::constant>;

template <class T>
using Local = Pointer<T, Space::local>;

template <class T>
using Private = Pointer<T, Space::private_>;

/// `N` consecutive scalars as a vector. They need no more than a scalar's alignment, and three are not
/// padded.
template <int N, class T, Space Where>
constexpr Val<Vec<std::remove_const_t<T>, N>> vload(
    const Pointer<T, Where>& first, std::source_location where = std::source_location::current()) {
  detail::Value::need_recorder({detail::Access::of(first)}).locate(where);
  return detail::make_place<Vec<std::remove_const_t<T>, N>>({detail::Op::packed},
                                                            {detail::Access::of(first)});
}

/// Stores a vector's lanes as consecutive scalars.
template <class T, int N, Space Where>
  requires(Where != Space::constant && Storable<Vec<T, N>>)
constexpr void vstore(const Val<Vec<T, N>>& value, const Pointer<T, Where>& first,
                      std::source_location where = std::source_location::current()) {
  detail::Value::need_recorder({detail::Access::of(first)}).locate(where);
  detail::make_place<Vec<T, N>>({detail::Op::packed}, {detail::Access::of(first)}) = value;
}

}  // namespace kiln
