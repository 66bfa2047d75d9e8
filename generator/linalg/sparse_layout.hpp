// Chooses and builds the layout of a sparse matrix.
#pragma once

#include <kiln/linalg/sparse_structure.hpp>

namespace kiln::detail::linalg {

/// `rows` has the row of each of the pattern's entries.
SparseStructure lay_out(SparsePattern pattern, const Slice<const std::uint32_t>& rows, SparseLayout wanted);

inline bool has_limited_loops(const Queue& queue) { return queue.device().limits().loop_passes != SIZE_MAX; }
/// Mesa's CPU device, whose loops are limited, runs work-items side by side as a GPU does.
inline bool works_serially(const Queue& queue) {
  return queue.target().kind == DeviceKind::cpu && !has_limited_loops(queue);
}

/// The rows that a GPU's neighbouring work-items take, and whose entries are therefore interleaved.
inline constexpr std::uint32_t slice_rows = 32;
/// The steps of a slice whose loads are in flight together.
inline constexpr std::uint32_t step_batch = 4;
/// The entries of long rows that a group takes, or a multiple of it.
inline constexpr std::size_t least_tile = 2048;

}  // namespace kiln::detail::linalg
