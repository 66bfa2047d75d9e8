// The rules and the default of the policies whose form is `pipeline`.
#pragma once

#include <optional>

#include "algo/gemm/policy.hpp"

namespace kiln::detail::product {

/// Whether a feed brings `m` itself, and not its transpose. It reads along the dense side.
inline bool is_read_by_rows(const Matrices& m) { return m.column_stride == 1 || m.row_stride != 1; }

/// Whether the copy engine can bring tiles of `m` in a layout that `wgmma` reads. Of 32 bits, it takes the
/// right factor only by rows.
bool suits_pipeline(const Matrices& m, int element_bytes, bool is_right);

/// The problem, or its transpose if that spares a copy.
Problem oriented_for_pipeline(const Problem& problem, int element_bytes);

/// The rule that a policy breaks, or null.
const char* broken_pipeline_rule(const GemmPolicy& p, const ElementTraits& traits);

/// The local memory that it needs at most, or for factors that are dense along K at least.
int pipeline_bytes(const GemmPolicy& p, const ElementTraits& traits, const Target& target,
                   bool are_dense_along_k);

/// How many of its groups a compute unit runs at once.
int resident_groups(const GemmPolicy& p, const Problem& problem, const ElementTraits& traits,
                    const Target& target);

/// The tile and the splits that a model of Hopper finds fastest. A `tuned` policy sets the tile.
GemmPolicy pipeline_policy(const Problem& problem, const std::optional<GemmPolicy>& tuned,
                           const ElementTraits& traits, const Target& target);

}  // namespace kiln::detail::product
