#pragma once

#include <kiln/lang/pointer.hpp>

namespace kiln {

/// A matrix in local memory, with strides in elements that are known while recording. One stride is 1. The
/// other, and the address, are multiples of 16 bytes.
template <class T>
struct LocalMatrix {
  Local<T> data;
  int row_stride;
  int column_stride;

  /// The part that starts at this element.
  [[nodiscard]] constexpr LocalMatrix from(const Val<int>& row, const Val<int>& column) const {
    return {data + (row * row_stride + column * column_stride), row_stride, column_stride};
  }
  [[nodiscard]] constexpr LocalMatrix transposed() const { return {data, column_stride, row_stride}; }
  /// The address of an element.
  [[nodiscard]] constexpr Local<T> at(int row, int column) const {
    return data + (row * row_stride + column * column_stride);
  }
};

}  // namespace kiln
