// The sizes of a problem, by which records are filed.
#pragma once

#include <kiln/runtime/grid.hpp>

#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>

namespace kiln {

/// The sizes of a problem, such as `{n}` or `{m, n, k}`. Tuning records are kept for each shape.
class ProblemShape {
 public:
  static constexpr std::size_t max_rank = 8;  ///< More sizes than this throw a `LimitError`.

  ProblemShape() = default;
  /// The given sizes. Throws a `UsageError` if one is negative.
  ProblemShape(std::initializer_list<detail::Count> sizes) {
    for (const detail::Count& size : sizes) append(size.checked("a size of a shape"));
  }
  explicit ProblemShape(std::span<const std::size_t> sizes) {
    for (const std::size_t size : sizes) append(size);
  }
  /// A grid's sizes. It must have no local size, since choosing one is what tuning is for.
  ProblemShape(const Grid& grid) {
    if (grid.local_size()[0] != 0) throw_grouped();
    for (int d = 0; d < grid.dimensions(); ++d) append(grid.size()[static_cast<std::size_t>(d)]);
  }

  /// The sizes, in the order given.
  [[nodiscard]] std::span<const std::size_t> sizes() const noexcept { return {sizes_.data(), rank_}; }
  /// Throws a `UsageError` if there is no such size.
  [[nodiscard]] std::size_t operator[](std::size_t index) const;
  /// Such as "512 x 64".
  [[nodiscard]] std::string to_string() const;

  friend bool operator==(const ProblemShape&, const ProblemShape&) = default;

 private:
  void append(std::size_t size) {
    if (rank_ == max_rank) throw_too_many();
    sizes_[rank_++] = size;
  }
  [[noreturn]] static void throw_too_many();
  [[noreturn]] static void throw_grouped();

  std::array<std::size_t, max_rank> sizes_{};
  std::size_t rank_ = 0;
};

}  // namespace kiln
