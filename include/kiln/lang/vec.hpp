// `Vec`, OpenCL's vector types on the host.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <kiln/ir/half.hpp>

namespace kiln {
namespace detail {

template <class T>
concept Number = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || ShortFloat<T>;

constexpr std::size_t padded_lanes(int lanes) { return lanes == 3 ? 4 : static_cast<std::size_t>(lanes); }

}  // namespace detail

/// An OpenCL vector on the host, where three lanes take the room of four. Kernels use `Val<Vec<T, N>>`.
template <detail::Number T, int N>
  requires(N == 2 || N == 3 || N == 4 || N == 8 || N == 16)
class alignas(sizeof(T) * detail::padded_lanes(N)) Vec {
 public:
  using value_type = T;  ///< The type of a lane.

  Vec() = default;  ///< Leaves the lanes uninitialized.

  /// Every lane the same.
  constexpr explicit Vec(T value) : lanes_{} {
    for (int i = 0; i < N; ++i) lanes_[i] = value;
  }

  /// A number for each lane, converted as `static_cast` does.
  template <detail::Number... Lanes>
    requires(sizeof...(Lanes) == N)
  constexpr Vec(Lanes... lanes) : lanes_{static_cast<T>(lanes)...} {}

  static constexpr int size() { return N; }  ///< The number of lanes.

  /// A lane, counted from 0. The index is not checked.
  constexpr T& operator[](std::integral auto lane) { return lanes_[lane]; }
  constexpr const T& operator[](std::integral auto lane) const { return lanes_[lane]; }

  /// Whether all lanes are equal.
  friend constexpr bool operator==(const Vec& a, const Vec& b) {
    for (int i = 0; i < N; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  T lanes_[detail::padded_lanes(N)];
};

/// What comparing vectors gives: one boolean a lane, whatever the width of the lanes that were compared.
template <int N>
using Mask = Vec<bool, N>;

}  // namespace kiln
