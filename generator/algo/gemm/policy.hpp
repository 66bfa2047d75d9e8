// Chooses the policy of a matrix product.
#pragma once

#include <kiln/algo/policy.hpp>

#include <optional>
#include <string_view>

#include "algo/gemm/problem.hpp"

// `splits` and `pack` follow from the shape, so no record holds them.
BOOST_HANA_ADAPT_STRUCT(kiln::GemmPolicy, form, rows, columns, depth, team_rows, team_columns, stages, band,
                        vector_bytes);

namespace kiln::detail::product {

/// What a policy must know of the elements.
struct ElementTraits {
  std::string_view records;  ///< The name of its tuning records.
  int element_bytes;
  int sum_bytes;
  bool on_tensor_cores;
  bool in_vectors;  ///< Whether `items` can compute on vectors.
  bool has_semiring = false;

  /// The unused elements after each column of a tile in local memory, which avoid bank conflicts.
  [[nodiscard]] int padding() const {
    if (!on_tensor_cores) return 16 / element_bytes;
    return element_bytes == 8 ? 4 : 8;
  }
  /// The same for a tile that is stored row by row.
  [[nodiscard]] int row_padding() const { return element_bytes == 2 ? 8 : 4; }
};

constexpr int group_size(const GemmPolicy& p) {
  if (p.form != GemmForm::groups) return p.form == GemmForm::vectors ? p.group : 1;
  return 32 * (p.rows / p.team_rows) * (p.columns / p.team_columns);
}

/// Whether the policy keeps the rules, and is within the target's limits.
bool is_usable(const GemmPolicy& p, const ElementTraits& traits, const Target& target);

/// The user's policy once it is checked, or else a tuned or a default one.
GemmPolicy choose_policy(const Problem& problem, const ElementTraits& traits,
                         const std::optional<GemmPolicy>& given, const Target& target);

}  // namespace kiln::detail::product
