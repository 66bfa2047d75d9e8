// Which elements of a team's tile each of its 32 lanes holds.
#pragma once

#include <array>

#include <kiln/lang/recorder.hpp>

namespace kiln::detail::matrix {

inline constexpr int team_size = 32;

/// How the rows or the columns of a tile are dealt out: `lanes` lanes take turns, with `run` neighbours each.
/// Every lane holds an axis whose extent is 1.
struct Share {
  int extent = 1;
  int lanes = 1;
  int run = 1;

  /// How many one lane holds.
  [[nodiscard]] constexpr int count() const { return extent / lanes; }
  /// The distance from a lane's first to its `i`th.
  [[nodiscard]] constexpr int offset(int i) const { return i / run * run * lanes + i % run; }

  friend constexpr bool operator==(const Share&, const Share&) = default;
};

/// The lanes form a grid by rows: 8 x 4 on tensor cores, and else 4 x 8.
struct TileLayout {
  Share down;
  Share across;
  bool on_tensor_cores = false;

  /// Without tensor cores, a lane reads its factors in runs of up to 16 bytes.
  static constexpr TileLayout of_product(int rows, int columns, bool on_tensor_cores, bool has_words) {
    if (on_tensor_cores) return {{rows, 8, 1}, {columns, 4, 2}, true};
    const auto share = [&](int extent, int lanes) {
      return Share{extent, lanes, has_words && extent / lanes % 4 == 0 ? 4 : 2};
    };
    return {share(rows, 4), share(columns, 8), false};
  }

  /// The lanes in a row of the grid are 2 to this power.
  [[nodiscard]] constexpr int column_bits() const { return on_tensor_cores ? 2 : 3; }
  [[nodiscard]] constexpr int size() const { return down.count() * across.count(); }

  /// Which of a lane's rows and columns its element `i` lies in.
  [[nodiscard]] constexpr std::array<int, 2> place(int i) const {
    const int width = across.count();
    if (has_fragments()) return {i / (2 * width) * 2 + i % 4 / 2, i % (2 * width) / 4 * 2 + i % 2};
    return {i / width, i % width};
  }

  /// The inverse of `place`. An axis of extent 1 is repeated.
  [[nodiscard]] constexpr int index(int row, int column) const {
    const int width = across.count();
    if (has_fragments()) return row / 2 * 2 * width + column / 2 * 4 + row % 2 * 2 + column % 2;
    return row % down.count() * width + column % width;
  }

  /// The layout of an operation on both.
  [[nodiscard]] constexpr TileLayout joined(const TileLayout& other) const {
    const auto common = [](const Share& a, const Share& b) {
      if (a.extent != b.extent && a.extent != 1 && b.extent != 1)
        refuse("these tiles differ in their rows or columns: only an extent of 1 is repeated");
      return a.extent == 1 ? b : a;
    };
    const TileLayout both{common(down, other.down), common(across, other.across), on_tensor_cores};
    if (both != TileLayout{common(other.down, down), common(other.across, across), other.on_tensor_cores}) {
      refuse(
          "these tiles lie differently in the registers: make them from matrix tiles of one type and one "
          "TensorCores");
    }
    return both;
  }

  friend constexpr bool operator==(const TileLayout&, const TileLayout&) = default;

 private:
  // An `mma` wants the two rows and two columns of its sums in neighbouring registers.
  [[nodiscard]] constexpr bool has_fragments() const {
    return on_tensor_cores && down.extent != 1 && across.extent != 1;
  }
};

}  // namespace kiln::detail::matrix
