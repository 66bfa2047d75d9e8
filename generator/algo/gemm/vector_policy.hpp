// The policy of the form `vectors`: what it allows, and a choice for a shape from a model of the device.
#pragma once

#include "algo/gemm/policy.hpp"

namespace kiln::detail::product {

/// The most vectors of a tile.
inline constexpr int most_vectors = 4;

/// Whether a factor's elements lie closer along K than along its rows.
bool is_dense_along_k(const Matrices& m);

/// Whether the work-items of `p` can load the rows of `m` in runs of `width`. Teams need aligned ones.
bool has_runs(const Matrices& m, int width, const GemmPolicy& p);

/// The elements of the matrix that one load moves: 1, or as many as 16 or 64 bytes of sums.
int run_width(const Matrices& m, const ElementTraits& traits, const GemmPolicy& p);

/// The rule of this form that a policy breaks, or null.
const char* broken_vector_rule(const GemmPolicy& p, const ElementTraits& traits);

/// A policy, if this form is the best for the problem.
std::optional<GemmPolicy> vector_policy(const Problem& problem, const ElementTraits& traits,
                                        const Target& target);

}  // namespace kiln::detail::product
