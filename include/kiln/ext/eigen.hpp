// Lets Eigen's fixed-size matrices hold traced values. Include it before such a matrix is first used.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <type_traits>

#include <kiln/lang/lang.hpp>

// NOLINTBEGIN(readability-identifier-naming): Eigen's names
template <class T>
  requires std::is_arithmetic_v<T> || kiln::detail::Complex<T>
struct Eigen::NumTraits<kiln::Val<T>> : Eigen::NumTraits<T> {
  using Real = kiln::Val<typename NumTraits<T>::Real>;
  using NonInteger = kiln::Val<typename NumTraits<T>::NonInteger>;
  using Literal = kiln::Val<typename NumTraits<T>::Literal>;
  using Nested = kiln::Val<T>;

  // A traced value must be constructed, and never copied as bytes.
  static constexpr int RequireInitialization = 1;

  static Real epsilon() { return NumTraits<T>::epsilon(); }
  static Real dummy_precision() { return NumTraits<T>::dummy_precision(); }
  static kiln::Val<T> highest() { return NumTraits<T>::highest(); }
  static kiln::Val<T> lowest() { return NumTraits<T>::lowest(); }
  static kiln::Val<T> infinity() { return NumTraits<T>::infinity(); }
  static kiln::Val<T> quiet_NaN() { return NumTraits<T>::quiet_NaN(); }
};

/// From 8 rows on Eigen picks blocked products, which branch on values. So traced ones stay plain sums.
template <class Left, class Right>
  requires kiln::detail::Traced<typename Eigen::internal::traits<std::remove_cvref_t<Left>>::Scalar>
struct Eigen::internal::product_type<Left, Right> {
  static constexpr bool is_inner = traits<std::remove_cvref_t<Left>>::RowsAtCompileTime == 1 &&
                                   traits<std::remove_cvref_t<Right>>::ColsAtCompileTime == 1;
  static constexpr int value = is_inner ? InnerProduct : CoeffBasedProductMode;
  static constexpr int ret = value;
};
// NOLINTEND(readability-identifier-naming)

namespace kiln {
namespace detail {

template <class M>
struct TracedEigen {};

template <template <class, int...> class Dense, class T, int... Shape>
struct TracedEigen<Dense<T, Shape...>> {
  static_assert(((Shape != Eigen::Dynamic) && ...),
                "kiln: a matrix in a kernel needs a fixed size; use a type such as Eigen::Matrix3f");
  using type = Dense<Val<T>, Shape...>;
};

/// In 64 bits, since the product overflows long before the index does.
template <class M, Offset I>
auto first_scalar(const I& index) {
  return kiln::cast<std::int64_t>(index) * int{M::SizeAtCompileTime};
}

}  // namespace detail

/// The Eigen matrix or array `M`, with the same size and storage order, over traced values.
template <class M>
using TracedMatrix = typename detail::TracedEigen<M>::type;

/// Matrix number `index` of the scalars in `memory`, which lie as in a host array of `M`.
template <class M, class Memory, detail::Offset I>
TracedMatrix<M> load_matrix(const Memory& memory, const I& index,
                            detail::Where where = detail::Where::current()) {
  constexpr int count = M::SizeAtCompileTime;
  const auto first = detail::first_scalar<M>(index);
  TracedMatrix<M> matrix;
  for (int i = 0; i < count; ++i) matrix(i) = memory[{first + i, where}];
  return matrix;
}

/// Writes where `load_matrix<M>` reads. `value` is evaluated whole before the first store.
template <class M, class Memory, detail::Offset I>
void store_matrix(const Memory& memory, const I& index, const TracedMatrix<M>& value,
                  detail::Where where = detail::Where::current()) {
  constexpr int count = M::SizeAtCompileTime;
  const auto first = detail::first_scalar<M>(index);
  for (int i = 0; i < count; ++i) memory[{first + i, where}] = value(i);
}

}  // namespace kiln
