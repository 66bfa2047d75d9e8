#pragma once

#include <array>
#include <cstdint>

#include <kiln/group/local_matrix.hpp>
#include <kiln/lang/cast.hpp>
#include <kiln/lang/ptx.hpp>

// NVIDIA's `mma.sync`. Both factors are taken with the summed index as their column.
namespace kiln::detail::matrix {

/// A lane's share of 16 rows: the upper and the lower 8 of the first half of the columns, then of the second.
using Fragment = std::array<Val<std::uint32_t>, 4>;

/// The columns of a fragment.
template <class T>
inline constexpr int fragment_depth = static_cast<int>(32 / sizeof(T));

/// `m` moved to where this lane reads its fragments.
template <class T>
constexpr LocalMatrix<T> lane_origin(const LocalMatrix<T>& m, const Val<int>& lane) {
  if constexpr (std::same_as<T, half>) {
    if (m.column_stride == 1) return m.from(lane & 15, (lane >> 4) * 8);
    return m.from(lane & 8, (lane >> 4) * 8 + (lane & 7));
  } else {
    return m.from(lane >> 2, lane & 3);
  }
}

template <class T>
constexpr Fragment load_fragment(Builder& k, const LocalMatrix<T>& origin, int row, int column) {
  Fragment f{k.var(0U), k.var(0U), k.var(0U), k.var(0U)};
  if constexpr (std::same_as<T, half>) {
    ptx(k,
        origin.column_stride == 1 ? "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                                  : "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];",
        ptx_out(f[0]), ptx_out(f[1]), ptx_out(f[2]), ptx_out(f[3]), origin.at(row, column));
  } else {
    int i = 0;
    for (auto& word : f) {
      const Val<float> x = *origin.at(row + i % 2 * 8, column + i / 2 * 4);
      word = ptx<std::uint32_t>(k, "cvt.rna.tf32.f32 %0, %1;", x);
      ++i;
    }
  }
  return f;
}

/// Adds `a` times the upper (0) or lower (1) rows of `b` to the 16 x 8 sums, of which a lane has four.
template <class T>
constexpr void mma(Builder& k, Val<float>* sums, const Fragment& a, const Fragment& b, std::size_t part) {
  ptx(k,
      std::same_as<T, half> ? "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                              "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                            : "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
                              "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};",
      ptx_inout(sums[0]), ptx_inout(sums[1]), ptx_inout(sums[2]), ptx_inout(sums[3]), a[0], a[1], a[2], a[3],
      b[part], b[part + 2]);
}

}  // namespace kiln::detail::matrix
