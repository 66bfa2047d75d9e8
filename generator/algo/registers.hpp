// Fits the tiles that kernels keep in registers to AMD's and Intel's GPUs.
#pragma once

#include <kiln/lang/lang.hpp>

namespace kiln::detail::algo {

/// A quarter of 128 registers of 32 bits, for a work-item's sums or points. Operands, addresses and the loads
/// that a compiler starts early take the rest.
inline constexpr int small_tile_bytes = 128;

/// A work-item of Intel's GPUs has 128 registers in the narrowest subgroups, and spills beyond them.
constexpr bool needs_small_tiles(const Target& target) {
  return target.kind == DeviceKind::gpu && target.vendor == Vendor::intel;
}

/// AMD's have twice as many, but within 128 four waves can share a SIMD unit.
constexpr bool prefers_small_tiles(const Target& target) {
  return needs_small_tiles(target) || (target.kind == DeviceKind::gpu && target.vendor == Vendor::amd);
}

/// The subgroup size that a kernel must require to get all those registers, or 1. Where 8 lanes are offered,
/// Intel's compiler narrows the subgroups of a kernel that would spill. Elsewhere it keeps 32, and spills.
constexpr int narrow_subgroup_size(const Target& target) {
  return needs_small_tiles(target) && (target.subgroup_sizes & (8 | 16)) == 16 ? 16 : 1;
}

/// Requires groups of `items`, for a kernel that keeps a tile in registers.
inline void require_tile_group(Builder& k, int items) {
  k.require_local_size(items);
  const int lanes = narrow_subgroup_size(k.target());
  if (lanes != 1 && items % lanes == 0) k.require_subgroup_size(lanes);
}

}  // namespace kiln::detail::algo
