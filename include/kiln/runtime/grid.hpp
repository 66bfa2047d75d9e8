// Grid and `grid`: how many work-items a launch has, and in what groups.
#pragma once

#include <kiln/runtime/integers.hpp>

#include <array>
#include <cstddef>

namespace kiln {

namespace detail {
using GridExtents = std::array<std::size_t, 3>;
[[noreturn]] void throw_bad_local_size(const GridExtents& local, int dimensions, int grid_dimensions);
}  // namespace detail

/// The work-items of a launch, and optionally how they are grouped. Made by `grid`.
class Grid {
 public:
  /// The most work-items in one launch.
  static constexpr std::size_t max_items = std::size_t{1} << 48U;

  /// This grid in groups of the given size. A launch rounds it up to whole groups, and the extra items run.
  [[nodiscard]] constexpr Grid local(detail::Count x) const { return grouped(1, x, 1, 1); }
  [[nodiscard]] constexpr Grid local(detail::Count x, detail::Count y) const { return grouped(2, x, y, 1); }
  [[nodiscard]] constexpr Grid local(detail::Count x, detail::Count y, detail::Count z) const {
    return grouped(3, x, y, z);
  }

  [[nodiscard]] constexpr int dimensions() const noexcept { return dimensions_; }  ///< 1, 2 or 3.
  /// The sizes as given, before any rounding; 1 in unused dimensions.
  [[nodiscard]] constexpr const std::array<std::size_t, 3>& size() const noexcept { return size_; }
  /// A group's size, or zeros if `local` was not called.
  [[nodiscard]] constexpr const std::array<std::size_t, 3>& local_size() const noexcept { return local_; }

  friend constexpr bool operator==(const Grid&, const Grid&) = default;
  friend constexpr Grid grid(detail::Count x);
  friend constexpr Grid grid(detail::Count x, detail::Count y);
  friend constexpr Grid grid(detail::Count x, detail::Count y, detail::Count z);

 private:
  constexpr Grid(int dimensions, detail::Count x, detail::Count y, detail::Count z)
      : size_{x.checked("a grid size"), y.checked("a grid size"), z.checked("a grid size")},
        dimensions_(dimensions) {}

  [[nodiscard]] constexpr Grid grouped(int dimensions, detail::Count x, detail::Count y,
                                       detail::Count z) const {
    Grid result = *this;
    result.local_ = {x.checked("a local size"), y.checked("a local size"), z.checked("a local size")};
    for (int d = 0; const std::size_t extent : result.local_) {
      if (extent == 0 || (d++ >= dimensions_ && extent != 1))
        detail::throw_bad_local_size(result.local_, dimensions, dimensions_);
    }
    return result;
  }

  detail::GridExtents size_;
  detail::GridExtents local_{};
  int dimensions_;
};

/// A grid of work-items in one, two or three dimensions. A size of 0 is legal, and launches nothing.
[[nodiscard]] constexpr Grid grid(detail::Count x) { return {1, x, 1, 1}; }
[[nodiscard]] constexpr Grid grid(detail::Count x, detail::Count y) { return {2, x, y, 1}; }
[[nodiscard]] constexpr Grid grid(detail::Count x, detail::Count y, detail::Count z) { return {3, x, y, z}; }

}  // namespace kiln
