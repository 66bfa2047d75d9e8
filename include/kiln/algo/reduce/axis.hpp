// Axis, which names the dimension that a reduction removes.
#pragma once

#include <kiln/runtime/integers.hpp>

#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

namespace kiln {

/// The dimension that a reduction removes. Made by `axis`.
class Axis {
 public:
  /// The same as `axis(dimension, shape)`.
  Axis(detail::Count dimension, std::initializer_list<detail::Count> shape);

  /// The dimension to remove, counted from 0.
  [[nodiscard]] std::size_t dimension() const noexcept { return dimension_; }
  /// The extents to read the input with. If there are none, its own shape is used.
  [[nodiscard]] std::span<const std::size_t> shape() const noexcept { return shape_; }

 private:
  std::size_t dimension_;
  std::vector<std::size_t> shape_;
};

/// A dimension of the input's own shape, counted from 0; or of `shape`, whose last index runs fastest.
[[nodiscard]] inline Axis axis(detail::Count dimension, std::initializer_list<detail::Count> shape = {}) {
  return {dimension, shape};
}

namespace detail::algo {

/// Elements as an array of `outer` x `length` x `inner`, whose middle dimension is reduced.
struct Segments {
  std::size_t outer = 1;
  std::size_t length = 0;
  std::size_t inner = 1;
};

/// Throws unless the axis fits an input of this size and shape. No shape stands for one dimension.
Segments segments_of(const Axis& axis, std::size_t size, std::span<const std::size_t> shape);

template <class X>
Segments segments_of(const Axis& axis, const X& input) {
  if constexpr (requires { std::span<const std::size_t>(input.shape()); }) {
    return segments_of(axis, input.size(), input.shape());
  } else {
    return segments_of(axis, input.size(), {});
  }
}

}  // namespace detail::algo
}  // namespace kiln
