// Chooses the policy of a matrix product.
#pragma once

#include <kiln/algo/policy.hpp>
#include <kiln/group/matrix_tile.hpp>

#include <optional>
#include <string_view>

#include "algo/gemm/problem.hpp"

// `splits`, `unsplit` and `pack` follow from the shape, so no record holds them.
BOOST_HANA_ADAPT_STRUCT(kiln::GemmPolicy, form, rows, columns, depth, team_rows, team_columns, stages, band,
                        vector_bytes);

namespace kiln::detail::product {

/// What a policy must know of the elements.
struct ElementTraits {
  std::string_view records;  ///< The name of its tuning records.
  int element_bytes;
  int sum_bytes;
  bool on_tensor_cores;
  bool in_vectors;    ///< Whether `items` can compute on vectors.
  int real_products;  ///< In a product of two elements.
  bool has_semiring = false;
  bool may_leave_unsplit = false;  ///< Whether two kernels may each write some of C.

  /// Whether teams can efficiently read a tile that is stored by rows. They always can by columns.
  [[nodiscard]] bool reads_rows() const { return on_tensor_cores || element_bytes <= 2; }
  /// The unused elements after each column of a tile in local memory, which avoid bank conflicts.
  [[nodiscard]] int padding() const {
    return on_tensor_cores ? std::min(32 / element_bytes, 8) : 16 / element_bytes;
  }
  /// The same for a tile that is stored row by row.
  [[nodiscard]] int row_padding() const { return std::max(16 / element_bytes, 4); }
  /// The neighbouring sums of a `MatrixTile` that one access stores.
  [[nodiscard]] int sum_run(const GemmPolicy& p) const {
    if (element_bytes == 16) return 1;
    return !on_tensor_cores && element_bytes == 4 && p.team_columns % 32 == 0 ? 4 : 2;
  }
  /// Whether a factor's tiles can be copied 16 bytes at a time, in an order that the teams read well.
  [[nodiscard]] bool moves_in_chunks(const Matrices& m) const {
    const int width = 16 / element_bytes;
    return m.panel != 0 || m.transposed().has_whole_runs(width) || (reads_rows() && m.has_whole_runs(width));
  }
  /// Whether the model chooses its policy. It knows nothing of the fastest tensor cores.
  [[nodiscard]] bool is_modelled(const Target& target) const {
    return target.kind != DeviceKind::cpu && (!on_tensor_cores || element_bytes > 4);
  }
};

template <class T>
constexpr TensorCores allowed_tensor_cores(bool tf32) {
  if (matrix::Float64<T>) return TensorCores::fp64;
  return tf32 ? TensorCores::tf32 : TensorCores::exact;
}

template <class T>
ElementTraits traits_of(const Target& target, TensorCores allowed, bool has_semiring) {
  const bool on_tensor_cores = matrix::uses_tensor_cores<T>(target, allowed);
  std::string_view records = "kiln.gemm_half";  // `bfloat16` suits the same policies.
  if (std::integral<T>) records = "kiln.gemm_int8";
  if (std::same_as<T, float>) records = on_tensor_cores ? "kiln.gemm_tf32" : "kiln.gemm_float";
  if (std::same_as<T, double>) records = "kiln.gemm_double";
  if (Complex<T>) records = sizeof(T) == 8 ? "kiln.gemm_complex_float" : "kiln.gemm_complex_double";
  return {records,
          sizeof(T),
          sizeof(SumOf<T>),
          on_tensor_cores,
          !Complex<T> && !has_semiring,
          Complex<T> ? 4 : 1,
          has_semiring};
}

/// Whether matrix tiles hold its sums.
constexpr bool has_teams(const GemmPolicy& p) {
  return p.form == GemmForm::groups || p.form == GemmForm::pipeline;
}

/// The columns of C that one of those tiles holds.
constexpr int team_columns(const GemmPolicy& p) {
  return p.form == GemmForm::pipeline ? p.columns : p.team_columns;
}

/// The work-items that compute.
constexpr int group_size(const GemmPolicy& p) {
  if (!has_teams(p)) return p.form == GemmForm::vectors ? p.group : 1;
  return 32 * (p.rows / p.team_rows) * (p.columns / team_columns(p));
}

/// The problem as the policy's kernel takes it, which may be transposed.
Problem oriented(const Problem& problem, const GemmPolicy& p, const ElementTraits& traits);

/// Whether its groups and their local memory are within the target's limits.
bool fits(const GemmPolicy& p, const ElementTraits& traits, const Target& target);

/// Throws unless the target has the `bytes` that a kernel of the policy needs.
void require_local_memory(const GemmPolicy& p, int bytes, const Target& target);

/// Whether the policy keeps the rules, and is within the target's limits.
bool is_usable(const GemmPolicy& p, const ElementTraits& traits, const Target& target);

/// The user's policy once it is checked, or else a tuned or a default one.
GemmPolicy choose_policy(const Problem& problem, const ElementTraits& traits,
                         const std::optional<GemmPolicy>& given, const Target& target);

}  // namespace kiln::detail::product
