// LocalMatrix, from which a matrix tile reads its factors.
#pragma once

#include <kiln/lang/memory/pointer.hpp>

namespace kiln {

/// A matrix in local memory, with strides in elements that are known while recording. One stride is 1. The
/// other, and the address, are multiples of 16 bytes.
template <class T>
struct LocalMatrix {
  Local<T> data;      ///< The address of the first element.
  int row_stride;     ///< From an element to the one below it.
  int column_stride;  ///< From an element to the one on its right.
  /// Whether the 16-byte chunk `j` of line `i` (a row or column of stride 1) is stored at `j ^ (i % 8)`,
  /// which avoids bank conflicts without padding. The other stride must then be a multiple of 128 bytes.
  bool swizzled = false;
  bool conjugate = false;  ///< Whether a product takes the conjugates of its complex elements.
  /// If swizzled, the distance from an element to the one 128 bytes further along its line.
  int panel_stride = 128 / sizeof(T);

  /// The part that starts at this element. If swizzled, that is at multiples of 8 lines and of 128 bytes.
  [[nodiscard]] constexpr LocalMatrix from(const Val<int>& row, const Val<int>& column) const {
    const int panels = panel_stride / span;
    const auto offset = row * (row_stride == 1 ? panels : row_stride) +
                        column * (column_stride == 1 ? panels : column_stride);
    return {data + offset, row_stride, column_stride, swizzled, conjugate, panel_stride};
  }
  /// The same memory, with rows and columns exchanged.
  [[nodiscard]] constexpr LocalMatrix transposed() const {
    return {data, column_stride, row_stride, swizzled, conjugate, panel_stride};
  }

  /// The address of an element.
  [[nodiscard]] constexpr Local<T> at(int row, int column) const { return at(0, 0, row, column); }

  /// The address of the element `down` and `across` from another. Constants given there cost no register.
  [[nodiscard]] constexpr Local<T> at(const Val<int>& row, const Val<int>& column, const Val<int>& down,
                                      const Val<int>& across) const {
    if (!swizzled) return from(row, column).from(down, across).data;
    if (column_stride != 1 && row_stride == 1) return transposed().at(column, row, across, down);
    const auto place = (column + (across & (span - 1))) ^ (((row + (down & 7)) & 7) * run);
    return data + (row * row_stride + place) + (down * row_stride + (across & -span) * (panel_stride / span));
  }

 private:
  static constexpr int run = 16 / sizeof(T), span = 8 * run;
};

}  // namespace kiln
