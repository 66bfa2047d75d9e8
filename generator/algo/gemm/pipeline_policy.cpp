// Checks and chooses the policies whose form is `pipeline`.
#include "algo/gemm/pipeline_policy.hpp"

#include <algorithm>
#include <limits>

#include "group/ring.hpp"

namespace kiln::detail::product {

bool suits_pipeline(const Matrices& m, int element_bytes, bool is_right) {
  const bool by_rows = is_read_by_rows(m);
  Matrices lines = by_rows ? m : m.transposed();
  lines.columns = 0;  // The engine fills a line up with zeros.
  return (by_rows || !is_right || element_bytes == 2) && lines.row_stride >= 0 && lines.batch_stride >= 0 &&
         lines.has_whole_runs(16 / element_bytes);
}

Problem oriented_for_pipeline(const Problem& problem, int element_bytes) {
  const auto& [c, a, b, is_swapped] = problem;
  // A tile has at least 64 rows, but may have as few as 16 columns.
  bool turns = c.rows < 64 && c.rows < c.columns;
  // The right factor of TF32 is dense along K, or else copied. So then it had better be the smaller.
  if (element_bytes == 4 && (a.column_stride != 1 || b.column_stride != 1))
    turns = b.column_stride != 1 && (a.column_stride == 1 || c.rows < c.columns);
  return turns ? Problem{c.transposed(), b, a, !is_swapped} : problem;
}

const char* broken_pipeline_rule(const GemmPolicy& p, const ElementTraits& traits) {
  if (traits.has_semiring || traits.sum_bytes != 4 || traits.element_bytes == 1 || traits.real_products != 1)
    return "form is pipeline only for half, bfloat16 and float, with no semiring";
  if (p.team_rows != 16 && p.team_rows != 32) return "team_rows are 16 or 32";
  if (p.rows < p.team_rows || p.rows > 256 || p.rows % p.team_rows != 0)
    return "rows are a multiple of team_rows up to 256";
  if (p.columns < 16 || p.columns > 256 || p.columns % 16 != 0)
    return "columns are a multiple of 16 up to 256";
  if (p.depth < 1 || p.depth > 256 || p.depth * traits.element_bytes % pipeline::line_bytes != 0)
    return "depth is a multiple of 128 bytes, up to 256 elements";
  return p.stages >= 1 && p.stages <= 16 ? nullptr : "stages are 1 to 16";
}

int pipeline_bytes(const GemmPolicy& p, const ElementTraits& traits, const Target& target,
                   bool are_dense_along_k) {
  const int unit = are_dense_along_k ? 1 : pipeline::line_bytes / traits.element_bytes;
  const int lines = (divide_up(p.rows, unit) + divide_up(p.columns, unit)) * unit;
  return lines * p.depth * traits.element_bytes * (matrix::has_ampere_ptx(target) ? p.stages : 1) +
         (matrix::has_sm_90a(target) ? 2 * pipeline::engine_ring_overhead : 0);
}

int resident_groups(const GemmPolicy& p, const Problem& problem, const ElementTraits& traits,
                    const Target& target) {
  // Larger groups take all the registers. The driver keeps 1 KiB for each group.
  const auto room = static_cast<int>(declared_local_limit(target)) + 1024;
  return p.rows / p.team_rows > 4
             ? 1
             : std::clamp(room / (pipeline_bytes(p, traits, target, is_read_by_rows(problem.b)) + 1024), 1,
                          3);
}

GemmPolicy pipeline_policy(const Problem& /*problem*/, const std::optional<GemmPolicy>& /*tuned*/,
                           const ElementTraits& traits, const Target& /*target*/) {
  return {GemmForm::pipeline, 128, 256, 128 / traits.element_bytes, 16, 256, 4};
}

}  // namespace kiln::detail::product
