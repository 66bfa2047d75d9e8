// What a view's type says of its extents and strides.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kiln {

/// An extent or a stride that is not part of a view's type.
inline constexpr std::ptrdiff_t dynamic = PTRDIFF_MIN;

/// The number of indices in each dimension of a view.
template <std::ptrdiff_t... N>
  requires(sizeof...(N) > 0 && ((N == dynamic || N >= 0) && ...))
struct Extents {};

/// The distance between neighbours in each dimension of a view, in elements.
template <std::ptrdiff_t... N>
struct Strides {};

/// The last stride is 1. Each other is that of dense rows if the extents tell it, and else dynamic.
struct RowMajor {};
inline constexpr RowMajor row_major;  ///< Asks `view` for the order `RowMajor`.

/// As `RowMajor`, but the first stride is 1.
struct ColumnMajor {};
inline constexpr ColumnMajor column_major;  ///< Asks `view` for the order `ColumnMajor`.

/// Every stride is dynamic.
struct AnyStrides {};

namespace detail {

template <std::size_t Rank>
using PerDimension = std::array<std::ptrdiff_t, Rank>;

template <class Order>
concept DenseOrder = std::is_same_v<Order, RowMajor> || std::is_same_v<Order, ColumnMajor>;

/// The dimension that is `nth` from the one with stride 1.
template <DenseOrder Order>
constexpr std::size_t nth_fastest(std::size_t nth, std::size_t rank) {
  return std::is_same_v<Order, RowMajor> ? rank - 1 - nth : nth;
}

template <std::size_t Rank, DenseOrder Order>
constexpr PerDimension<Rank> strides_for(const PerDimension<Rank>& extents, Order /*order*/) {
  PerDimension<Rank> strides{};
  std::ptrdiff_t next = 1;
  for (std::size_t nth = 0; nth < Rank; ++nth) {
    const std::size_t d = nth_fastest<Order>(nth, Rank);
    strides[d] = next;
    next = next == dynamic || extents[d] == dynamic ? dynamic : next * extents[d];
  }
  return strides;
}

template <std::size_t Rank>
constexpr PerDimension<Rank> strides_for(PerDimension<Rank> extents, AnyStrides /*order*/) {
  extents.fill(dynamic);
  return extents;
}

template <std::size_t Rank, std::ptrdiff_t... N>
constexpr PerDimension<Rank> strides_for(const PerDimension<Rank>& /*extents*/, Strides<N...> /*order*/) {
  static_assert(sizeof...(N) == Rank, "kiln: a view needs one stride for each extent");
  return {N...};
}

/// What a view's type says of its extents and strides.
template <std::size_t Rank>
struct StaticShape {
  PerDimension<Rank> extents;
  PerDimension<Rank> strides;

  /// Whether every view of the shape `other` has this one too.
  [[nodiscard]] constexpr bool admits(const StaticShape& other) const {
    for (std::size_t d = 0; d < Rank; ++d) {
      if (extents[d] != dynamic && extents[d] != other.extents[d]) return false;
      if (strides[d] != dynamic && strides[d] != other.strides[d]) return false;
    }
    return true;
  }
};

template <std::size_t Rank, std::size_t... D>
concept Permutation = sizeof...(D) == Rank && ((D < Rank) && ...) &&
                      ((std::size_t{1} << D) | ...) == (std::size_t{1} << Rank) - 1;

/// A check on a view adds this to its subject once for its dimension 0, twice for dimension 1, and so on.
inline constexpr std::uint32_t subject_per_dimension = std::uint32_t{1} << 28;

}  // namespace detail
}  // namespace kiln
