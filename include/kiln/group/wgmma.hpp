// Multiplies tiles with Hopper's `wgmma`, which four teams issue together, and which reads local memory
// itself.
#pragma once

#include <cstdint>
#include <span>

#include <kiln/group/local_matrix.hpp>
#include <kiln/ir/sm_90a.hpp>
#include <kiln/lang/builder.hpp>
#include <kiln/lang/cast.hpp>

namespace kiln::detail::matrix {

template <class T>
concept WgmmaElement = ShortFloat<T> || std::same_as<T, float>;

/// A factor in the swizzled panels of a stage, with the summed index as its column.
struct WgmmaOperand {
  Val<std::uint32_t> address;
  const char* type;  ///< As PTX names it.
  int element_bytes;
  int panel_bytes;
  bool is_transposed;  ///< Whether its lines are columns.
};

template <WgmmaElement T>
WgmmaOperand operand_of(const LocalMatrix<T>& m) {
  const char* const short_type = std::same_as<T, half> ? "f16" : "bf16";
  return {cast<std::uint32_t>(bit_cast<std::uint64_t>(m.data)), ShortFloat<T> ? short_type : "tf32",
          sizeof(T), m.panel_stride * int{sizeof(T)}, m.column_stride != 1};
}

/// The number of the work-item's team. NVIDIA's compiler can tell that the team agrees on it, and so keeps
/// what follows from it in the registers that the lanes share.
Val<int> uniform_team(Builder& k);

/// Adds 64 rows of `a` times `b` to the sums, of which each team has 16 rows, and waits for all but the
/// latest `pending` products. Only further ones and `await_wgmma` may touch the sums of those.
void wgmma(Builder& k, std::span<Val<float>> sums, const WgmmaOperand& a, const WgmmaOperand& b, int depth,
           int pending);
void await_wgmma(Builder& k, std::span<Val<float>> sums);

/// A product with each team's rows of the left factor in fragments. It waits for the result.
void wgmma(Builder& k, std::span<Val<float>> sums, std::span<const Val<std::uint32_t>> a,
           const WgmmaOperand& b);

}  // namespace kiln::detail::matrix
