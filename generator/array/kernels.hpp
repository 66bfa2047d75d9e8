// Launches the kernels of array statements.
#pragma once

#include "array/row_tiling.hpp"
#include "array/schedule.hpp"

namespace kiln::detail::lazy {

/// Runs a finished schedule for each element, of which there is at least one.
void launch_elementwise(Call& call, const Schedule& schedule);

/// Runs a schedule whose reductions are over the rows of `problem`.
void launch_rows(Call& call, const Schedule& schedule, const RowProblem& problem);

/// Does the same as `launch_elementwise` through tiles in local memory, if some loads are transposed: their
/// elements are closest in another dimension than `row`, the target's. Returns whether it did.
bool try_launch_transposing(Call& call, const Schedule& schedule, std::size_t row);

/// The same on a CPU, in square tiles, if the statement only copies a view whose dense dimension is `column`.
bool try_launch_transposing_copy(Call& call, const Schedule& schedule, std::size_t row, std::size_t column,
                                 int side);

/// The same for a statement that a GPU can compute in a block for each work-item.
bool try_launch_blocks(Call& call, const Schedule& schedule, std::size_t row);

}  // namespace kiln::detail::lazy
