// Axis, which names the dimensions that a reduction removes.
#pragma once

#include <kiln/runtime/integers.hpp>

#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

namespace kiln {

/// The dimensions that a reduction removes. Made by `axis` or `axes`.
class Axis {
  using Counts = std::initializer_list<detail::Count>;

 public:
  /// The same as `axis(dimension, shape)`.
  Axis(detail::Count dimension, Counts shape);
  /// The same as `axes(dimensions, shape)`.
  Axis(std::span<const detail::Count> dimensions, Counts shape);

  /// The first dimension to remove, counted from 0.
  [[nodiscard]] std::size_t dimension() const noexcept;
  /// All of them, in ascending order.
  [[nodiscard]] std::span<const std::size_t> dimensions() const noexcept;
  /// The extents to read the input with. If there are none, its own shape is used.
  [[nodiscard]] std::span<const std::size_t> shape() const noexcept;

  /// The same, but an expression keeps those dimensions, with extents of 1.
  [[nodiscard]] Axis keep() const;
  /// Whether it comes from `keep`.
  [[nodiscard]] bool is_kept() const noexcept { return is_kept_; }

 private:
  std::vector<std::size_t> dimensions_;
  std::vector<std::size_t> shape_;
  bool is_kept_ = false;
};

/// A dimension of the input's own shape, counted from 0; or of `shape`, whose last index runs fastest.
[[nodiscard]] inline Axis axis(detail::Count dimension, std::initializer_list<detail::Count> shape = {}) {
  return {dimension, shape};
}

/// Several dimensions, as in `axes({0, 2})`. Throws a `UsageError` if there is none, or one repeats.
[[nodiscard]] Axis axes(std::initializer_list<detail::Count> dimensions,
                        std::initializer_list<detail::Count> shape = {});

namespace detail::algo {

/// Elements as an array of `outer` x `length` x `inner`, whose middle dimension is reduced.
struct Segments {
  std::size_t outer = 1;
  std::size_t length = 0;
  std::size_t inner = 1;
};

/// Throws unless the axis fits an input of this size and shape.
void require_fit(const Axis& axis, std::size_t size, std::span<const std::size_t> shape);

/// Also throws unless its dimensions are neighbours. No shape stands for one dimension.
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
