// The rules and the default of the policies whose form is `pipeline`.
#pragma once

#include <optional>

#include "algo/gemm/policy.hpp"

namespace kiln::detail::product {

/// Whether a feed brings `m` itself, and not its transpose. It reads along the dense side.
inline bool is_read_by_rows(const Matrices& m) { return m.column_stride == 1 || m.row_stride != 1; }

/// Whether to copy a factor first: because the copy engine cannot bring it in a layout that `wgmma` reads, or
/// because aligned lines are worth it.
bool wants_copy(const Problem& problem, bool is_right, int element_bytes);

/// The shape of that copy, with no region yet.
Matrices aligned_copy_of(const Problem& problem, bool is_right, int element_bytes);

/// The problem, or its transpose if that spares a copy or suits the tiles.
Problem oriented_for_pipeline(const Problem& problem, int element_bytes);

/// Whether a pipeline is faster than the form `vectors`, on a problem that is oriented for it.
bool outruns_vectors(const Problem& problem, int element_bytes);

/// The rule that a policy breaks, or null.
const char* broken_pipeline_rule(const GemmPolicy& p, const ElementTraits& traits);

/// The local memory that it needs. A right factor that is not read by rows takes room in whole panels.
int pipeline_bytes(const GemmPolicy& p, const ElementTraits& traits, const Target& target,
                   bool has_right_by_rows);

/// How many of its groups a compute unit runs at once.
int resident_groups(const GemmPolicy& p, const ElementTraits& traits, const Target& target,
                    bool has_right_by_rows);

/// The tile and the splits that a model of Hopper finds fastest. A `tuned` policy sets the tile.
GemmPolicy pipeline_policy(const Problem& problem, const std::optional<GemmPolicy>& tuned,
                           const ElementTraits& traits, const Target& target);

}  // namespace kiln::detail::product
