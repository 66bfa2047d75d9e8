// What a policy whose form is `pipeline` asks of its fields, its factors and the device.
#include "algo/gemm/pipeline_policy.hpp"

#include <algorithm>

#include "group/ring.hpp"

namespace kiln::detail::product {

bool wants_copy(const Problem& problem, bool is_right, int element_bytes) {
  const Matrices &m = is_right ? problem.b : problem.a, &other = is_right ? problem.a : problem.b;
  // `wgmma` cannot transpose a right factor of 32 bits.
  if (is_right && element_bytes == 4 && !is_read_by_rows(m)) return true;
  Matrices lines = is_read_by_rows(m) ? m : m.transposed();
  lines.columns = 0;  // They may end anywhere.
  if (lines.row_stride < 0 || lines.batch_stride < 0 || !lines.has_whole_runs(16 / element_bytes))
    return true;
  // Lines that straddle those of the cache cost up to a quarter of the product's speed, and more if they
  // start within a sector.
  const Long pitch = lines.row_stride * element_bytes;
  return (pitch % 64 != 0 && other.rows >= 4096 && m.rows >= 2048 && m.columns >= 1024) ||
         (pitch % 32 != 0 && other.rows >= 2560 && Long{m.rows} * m.columns >= 1 << 22);
}

Matrices aligned_copy_of(const Problem& problem, bool is_right, int element_bytes) {
  const Matrices& m = is_right ? problem.b : problem.a;
  const bool by_rows = is_read_by_rows(m) || (is_right && element_bytes == 4);
  Matrices copy = by_rows ? m : m.transposed();
  // Short lines are padded only as far as the copy's stores need.
  const int unit = (copy.columns > 128 ? pipeline::line_bytes : 32) / element_bytes;
  copy.origin = 0;
  copy.column_stride = 1;
  copy.row_stride = Long{divide_up(copy.columns, unit)} * unit;
  copy.batch_stride = m.batch_stride == 0 ? 0 : copy.rows * copy.row_stride;
  if (m.batch_stride == 0) copy.batches = 1;
  return by_rows ? copy : copy.transposed();
}

Problem oriented_for_pipeline(const Problem& problem, int element_bytes) {
  auto [c, a, b, is_swapped] = problem;
  for (Matrices* const factor : {&a, &b}) {
    if (factor->rows == 1) factor->row_stride = 0;  // Whatever it was, it must not count as unaligned.
  }
  // A tile has at least 64 rows, but may have as few as 16 columns.
  bool turns = c.rows < 64 && c.rows < c.columns;
  // The right factor of TF32 is dense along K, or else copied. So then it had better be the smaller.
  if (element_bytes == 4 && (a.column_stride != 1 || b.column_stride != 1))
    turns = b.column_stride != 1 && (a.column_stride == 1 || c.rows < c.columns);
  return turns ? Problem{c.transposed(), b, a, !is_swapped} : Problem{c, a, b, is_swapped};
}

bool outruns_vectors(const Problem& problem, int element_bytes) {
  // Those keep up with memory only for one vector of 32 bits, but start sooner, and copy nothing.
  return (element_bytes == 2 || problem.c.columns > 1) && problem.c.rows >= 2048 && problem.depth() >= 1024 &&
         !wants_copy(problem, false, element_bytes);
}

const char* broken_pipeline_rule(const GemmPolicy& p, const ElementTraits& traits) {
  if (traits.has_semiring || traits.sum_bytes != 4 || traits.element_bytes == 1 || traits.real_products != 1)
    return "form is pipeline only for half, bfloat16 and float, with no semiring";
  if (p.team_rows != 16 && p.team_rows != 32) return "team_rows are 16 or 32";
  if (p.rows < p.team_rows || p.rows > 256 || p.rows % p.team_rows != 0)
    return "rows are a multiple of team_rows up to 256";
  if (p.columns < 16 || p.columns > 256 || p.columns % 16 != 0)
    return "columns are a multiple of 16 up to 256";
  if (p.rows * p.columns > 192 * 192) return "rows times columns are at most 36864, which registers can hold";
  if (p.depth < 1 || p.depth > 256 || p.depth * traits.element_bytes % pipeline::line_bytes != 0)
    return "depth is a multiple of 64 (32 for float) up to 256";
  return p.stages >= 1 && p.stages <= 16 ? nullptr : "stages are 1 to 16";
}

int pipeline_bytes(const GemmPolicy& p, const ElementTraits& traits, const Target& target,
                   bool has_right_by_rows) {
  const int unit = has_right_by_rows ? 1 : pipeline::line_bytes / traits.element_bytes;
  const int lines = p.rows + divide_up(p.columns, unit) * unit;
  return lines * p.depth * traits.element_bytes * (matrix::has_ampere_ptx(target) ? p.stages : 1) +
         (matrix::has_sm_90a(target) ? 2 * pipeline::engine_ring_overhead : 0);
}

int resident_groups(const GemmPolicy& p, const ElementTraits& traits, const Target& target,
                    bool has_right_by_rows) {
  if (p.rows / p.team_rows > 4) return 1;  // Larger groups take all the registers.
  constexpr int reserved = 1024;           // By the driver, for each group.
  const int room = static_cast<int>(declared_local_limit(target)) + reserved;
  return std::clamp(room / (pipeline_bytes(p, traits, target, has_right_by_rows) + reserved), 1, 3);
}

}  // namespace kiln::detail::product
