// Cuts a product of a matrix and a few vectors so that enough loads are under way to fill the memory's
// bandwidth.
#include "algo/gemm/vector_policy.hpp"

#include <kiln/algo/sizing.hpp>

#include <algorithm>
#include <bit>

namespace kiln::detail::product {
namespace {

/// What a tile's sums may take of a CPU's first cache, or of a GPU's local memory.
constexpr int most_sum_bytes = 16384;

/// The least power of two that is `wanted` or more, but no more than `most`, which is one too.
int power_for(Long wanted, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp<Long>(wanted, 1, most))));
}

/// A lone work-item streams through as long a stretch of memory as leaves several tiles for each core.
void fit_to_cpu(GemmPolicy& p, const Matrices& a, const ElementTraits& traits, const Target& target) {
  const auto has_few_tiles = [&] {
    return divide_up(a.rows, p.rows) * a.batches < 4 * Long{target.compute_units};
  };
  if (is_dense_along_k(a)) {
    // Starting a work-item costs as much as reading some thousand bytes. Each size of tile is a build.
    p.rows = 256;
    if (Long{a.columns} * traits.element_bytes > 1024 || has_few_tiles()) p.rows = 16;
    return;
  }
  p.rows = most_sum_bytes / traits.sum_bytes / power_for(p.columns, most_vectors);
  // Short stretches are as fast only from the caches, but save the launch that adds up parts of K.
  const bool is_cached = Long{a.rows} * a.columns * traits.element_bytes <= 8 << 20;
  while (is_cached && p.rows * traits.element_bytes > 2048 && has_few_tiles()) p.rows /= 2;
}

/// A group has as many teams as leave a group for each compute unit, or several along K, where a team's loads
/// are few.
void fit_to_gpu(GemmPolicy& p, const Matrices& a, const ElementTraits& traits, const Target& target) {
  const int largest = static_cast<int>(std::bit_floor(std::min<std::size_t>(target.max_group_size, 256)));
  const int room = most_sum_bytes / (largest * power_for(p.columns, most_vectors) * traits.sum_bytes);
  const bool along_k = is_dense_along_k(a);
  p.vector_bytes = 16;
  p.group = largest;
  p.lanes = 1;
  p.rows = 4 * largest;
  const int width = run_width(a, traits, p);
  const int team_rows = along_k ? power_for(a.rows, std::clamp(room, 1, 4)) : width;
  const int most_teams = power_for(divide_up(a.rows, team_rows), largest);
  // Along K, lanes load once or twice each until they make a warp. Across rows, teams make up a warp.
  const int most_lanes = power_for(divide_up(a.columns, along_k ? 2 * width : 8), largest);
  int teams = std::min(most_teams, largest / std::min(most_lanes, along_k ? 32 : std::max(largest / 32, 1)));
  const int least_teams = along_k ? 1 : 128 / (width * traits.element_bytes);  // They read whole cache lines.
  const Long wanted = Long{target.compute_units} * (along_k ? 16 : 3) / 4;
  while (teams > least_teams && largest / teams < most_lanes &&
         divide_up(a.rows, teams * team_rows) * a.batches < wanted)
    teams /= 2;
  p.lanes = std::min(largest / teams, most_lanes);
  p.group = teams * p.lanes;
  p.rows = teams * team_rows;
}

}  // namespace

bool is_dense_along_k(const Matrices& m) {
  if (m.rows == 1 || m.columns == 1) return m.rows == 1;
  return std::abs(m.column_stride) <= std::abs(m.row_stride);
}

bool has_runs(Matrices m, int width, const GemmPolicy& p) {
  if (m.rows == 1) m.row_stride = 0;
  return p.group == 1 ? m.column_stride == 1 : m.has_whole_runs(width);
}

int run_width(const Matrices& m, const ElementTraits& traits, const GemmPolicy& p) {
  const bool along_k = is_dense_along_k(m);
  const Matrices lines = along_k ? m : m.transposed();
  if (traits.has_semiring) return 1;
  for (const int bytes : {64, 16}) {
    const int width = bytes / traits.sum_bytes;
    const bool fits = bytes <= p.vector_bytes && width <= lines.columns &&
                      (along_k || width <= p.rows / (p.group / p.lanes));
    if (fits && has_runs(lines, width, p)) return width;
  }
  return 1;
}

const char* broken_vector_rule(const GemmPolicy& p, const ElementTraits& traits) {
  using algo::is_power_within;
  if (!is_power_within(p.group, 1, 1024) || !is_power_within(p.lanes, 1, p.group))
    return "group is a power of two up to 1024, and lanes one up to group";
  if (p.columns < 1 || p.columns > most_vectors || !is_power_within(p.depth, 16, 128))
    return "columns are 1 to 4, and depth is a power of two from 16 to 128";
  const int teams = p.group / p.lanes;
  const int most_rows = p.group == 1 ? most_sum_bytes / (p.columns * traits.sum_bytes) : 4 * teams;
  if (!is_power_within(p.rows, teams, most_rows))
    return "rows are a power of two: 1 to 4 for each team of lanes, or with a group of 1 as many as 16 KiB "
           "of sums";
  return nullptr;
}

std::optional<GemmPolicy> vector_policy(const Problem& problem, const ElementTraits& traits,
                                        const Target& target) {
  const Problem upright = problem.upright();
  const Matrices& a = upright.a;
  const bool is_cpu = target.kind == DeviceKind::cpu;
  const Long elements = Long{a.rows} * a.columns;
  // A group takes one matrix, so a GPU does no better on tiny ones. llvmpipe would cut the long loops short.
  if (upright.c.columns > most_vectors || (!is_cpu && elements < 1024) ||
      algo::is_llvmpipe(problem.queue().device()))
    return std::nullopt;

  GemmPolicy p{
      .form = GemmForm::vectors, .columns = upright.c.columns, .depth = 32, .band = 1, .pack = false};
  is_cpu ? fit_to_cpu(p, a, traits, target) : fit_to_gpu(p, a, traits, target);
  if (!is_usable(p, traits, target)) return std::nullopt;

  // Cutting the sums takes a second launch, so each part must be worth many loads.
  const Long tiles = upright.tiles(p), units = target.compute_units;
  const Long worthwhile = std::min(
      Long{std::min(a.rows, p.rows)} * a.columns / (is_cpu ? 65536 : 32 * p.group), Long{a.columns} / 64);
  if (4 * tiles < (is_cpu ? 8 : 3) * units)
    p.splits = static_cast<int>(std::clamp<Long>(std::min(4 * units / tiles, worthwhile), 1, 1024));
  // In one long chain of additions, rounding errors would add up, and at last the terms would be lost.
  p.splits = std::clamp(a.columns / (p.lanes * 16384), p.splits, 1024);
  return p;
}

}  // namespace kiln::detail::product
