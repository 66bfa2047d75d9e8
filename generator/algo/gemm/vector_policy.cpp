// Cuts a product of a matrix and a few vectors so that enough loads are under way to fill the memory's
// bandwidth.
#include "algo/gemm/vector_policy.hpp"

#include <kiln/algo/sizing.hpp>

#include <algorithm>

#include "algo/registers.hpp"

namespace kiln::detail::product {
namespace {

using algo::largest_group;
using algo::power_up_to;

/// What a tile's sums may take of a CPU's first cache, or of a GPU's local memory.
constexpr int most_sum_bytes = 16384;

bool has_runs(Matrices m, int width, bool is_alone) {
  if (m.rows == 1) m.row_stride = 0;
  return is_alone ? m.column_stride == 1 : m.has_whole_runs(width);
}

int widest_run(const Matrices& m, const ElementTraits& traits, int vector_bytes, bool is_alone,
               int team_rows) {
  const bool along_k = is_dense_along_k(m);
  const Matrices lines = along_k ? m : m.transposed();
  if (traits.has_semiring) return 1;
  for (const int bytes : {64, 16}) {
    const int width = bytes / traits.sum_bytes;
    const bool fits = bytes <= vector_bytes && width <= lines.columns && (along_k || width <= team_rows);
    if (fits && has_runs(lines, width, is_alone)) return width;
  }
  return 1;
}

/// A lone work-item streams through as long a stretch of memory as leaves several tiles for each core.
void fit_to_cpu(GemmPolicy& p, const Matrices& a, const ElementTraits& traits, const Target& target) {
  const auto has_few_tiles = [&] {
    return Long{divide_up(a.rows, p.rows)} * a.batches < 4 * Long{target.compute_units};
  };
  if (is_dense_along_k(a)) {
    // Starting a work-item costs as much as reading some thousand bytes. Each size of tile is a build.
    p.rows = 256;
    if (Long{a.columns} * traits.element_bytes > 1024 || has_few_tiles()) p.rows = 16;
    return;
  }
  p.rows = most_sum_bytes / traits.sum_bytes / power_up_to(p.columns, most_vectors);
  // Short stretches are as fast only from the caches, but save the launch that adds up parts of K.
  const bool is_cached = Long{a.rows} * a.columns * traits.element_bytes <= 2 << 20;
  while (is_cached && p.rows * traits.element_bytes > 2048 && has_few_tiles()) p.rows /= 2;
}

/// A team shares each of a few rows. Its lanes load about 16 times each, or fewer if the device would idle.
void fit_along_k(GemmPolicy& p, const Matrices& a, int width, const ElementTraits& traits,
                 const Target& target) {
  const int largest = largest_group(target, 256), runs = a.columns / width;
  const auto is_idle = [&](int team_rows) {
    return Long{a.rows} * a.batches / team_rows * p.lanes <
           (runs > 48 * p.lanes ? 1024 : 512) * Long{target.compute_units};
  };
  p.lanes =
      std::max(power_up_to(runs / 16, std::min(largest, 128)), power_up_to(runs / 2, std::min(largest, 32)));
  while (p.lanes < largest && 2 * p.lanes < runs && is_idle(1)) p.lanes *= 2;
  const int room = most_sum_bytes / (largest * power_up_to(p.columns, most_vectors) * traits.sum_bytes);
  int team_rows = power_up_to(a.rows, std::clamp(room, 1, 4));
  // Loads of 4 bytes are worth more idle room, since a team's rows share those of the vector.
  const int tolerance = width * traits.element_bytes <= 4 ? 2 : 1;
  while (team_rows > 1 && is_idle(std::max(team_rows / tolerance, 1))) team_rows /= 2;
  const int filled = traits.element_bytes == 16 ? std::min(largest, 128) : largest;
  const int teams = p.lanes >= 128 ? 1 : power_up_to(divide_up(a.rows, team_rows), filled / p.lanes);
  p.group = teams * p.lanes;
  p.rows = teams * team_rows;
}

/// Neighbouring teams take neighbouring runs of rows. If few groups with many lanes can stream the matrix in
/// good time, that saves the launch that adds up parts of K.
void fit_across_rows(GemmPolicy& p, const Matrices& a, int width, const ElementTraits& traits,
                     const Target& target) {
  constexpr int cache_line = 128;
  const int run_bytes = width * traits.element_bytes;
  const Long runs = divide_up(a.rows, width), units = target.compute_units;
  const double bytes = 1.0 * a.batches * a.rows * a.columns * traits.element_bytes;
  const auto tiles = [&](int teams) { return divide_up(runs, teams) * a.batches; };
  const bool is_small = bytes < 32768.0 * static_cast<double>(units);
  int teams = power_up_to(runs, 32);
  while (teams > 4 && 2 * tiles(teams) < units && (is_small || teams * run_bytes > 32)) teams /= 2;
  // Two large groups can share a compute unit. Those of the widest elements do best with longer lines.
  const bool is_widest = traits.element_bytes == 16;
  if (!is_small && !is_widest && tiles(teams) <= units && teams * run_bytes >= 2 * cache_line) teams /= 2;
  if (!is_small && is_widest && tiles(teams) > 2 * units) teams *= 2;
  // Loads of 4 bytes or fewer keep up only with the cache.
  const bool keeps_up = run_bytes > 4 || bytes < 200'000.0 * static_cast<double>(units);
  const bool is_one_launch =
      keeps_up && ((teams * run_bytes >= cache_line && tiles(teams) > units) ||
                   bytes < 700'000.0 * static_cast<double>(std::min(tiles(teams), units * 2 / 3)));
  const bool has_room = p.columns == 1 && !algo::prefers_small_tiles(target);
  // Where loads are of single elements, a team's rows share those of the vector.
  const int team_rows = !is_one_launch && has_room && run_bytes < 16 && width == 1 && runs >= 256 ? 4 : width;
  if (!is_one_launch) teams = power_up_to(runs, team_rows == width ? 32 : 16);
  int wanted = is_one_launch && !is_small && has_room ? 1024 : 256;
  while (wanted > 256 && tiles(teams) * wanted > 2048 * units) wanted /= 2;
  const int largest = largest_group(target, static_cast<std::size_t>(wanted));
  p.lanes = power_up_to(a.columns / 4, std::max(largest / teams, 1));
  teams = power_up_to(runs, std::min(largest, std::max(256, teams * p.lanes)) / p.lanes);
  // Adding up the lanes costs several loads for each vector, so a device that is full anyway takes fewer.
  while (p.lanes > 1 && a.columns < 4 * p.columns * p.lanes && runs * a.batches * p.lanes > 8192 * units)
    p.lanes /= 2;
  p.group = teams * p.lanes;
  p.rows = teams * team_rows;
  if (const Long count = Long{divide_up(a.rows, p.rows)} * a.batches; !is_one_launch && count < 3 * units) {
    const Long groups = (team_rows == width ? 2048 : 1024) * units / p.group;
    p.splits = static_cast<int>(
        std::clamp<Long>(std::min<Long>(groups / count, a.columns / (4 * p.lanes)), 1, 1024));
  }
}

void fit_to_gpu(GemmPolicy& p, const Matrices& a, const ElementTraits& traits, const Target& target) {
  p.vector_bytes = 16;
  const int width = widest_run(a, traits, p.vector_bytes, false, p.vector_bytes);
  (is_dense_along_k(a) ? fit_along_k : fit_across_rows)(p, a, width, traits, target);
}

}  // namespace

bool is_dense_along_k(const Matrices& m) {
  if (m.rows == 1 || m.columns == 1) return m.rows == 1;
  return std::abs(m.column_stride) <= std::abs(m.row_stride);
}

bool has_runs(const Matrices& m, int width, const GemmPolicy& p) { return has_runs(m, width, p.group == 1); }

int run_width(const Matrices& m, const ElementTraits& traits, const GemmPolicy& p) {
  return widest_run(m, traits, p.vector_bytes, p.group == 1, p.rows / (p.group / p.lanes));
}

const char* broken_vector_rule(const GemmPolicy& p, const ElementTraits& traits) {
  using algo::is_power_within;
  if (!is_power_within(p.group, 1, 1024)) return "group is a power of two up to 1024";
  if (!is_power_within(p.lanes, 1, p.group)) return "lanes are a power of two up to group";
  if (p.columns < 1 || p.columns > most_vectors) return "columns are 1 to 4";
  if (!is_power_within(p.depth, 16, 128)) return "depth is a power of two from 16 to 128";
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
  // Adding up the lanes of many short sums takes longer than tensor cores need for a tile of padding.
  const bool suits_tiles =
      traits.on_tensor_cores && upright.c.columns > 2 && is_dense_along_k(a) && a.columns < 256;
  // A group takes one matrix, so a GPU does no better on tiny ones. llvmpipe would cut the long loops short.
  if (upright.c.columns > most_vectors || suits_tiles || (!is_cpu && elements < 1024) ||
      algo::is_llvmpipe(problem.queue().device()))
    return std::nullopt;

  GemmPolicy p{
      .form = GemmForm::vectors, .columns = upright.c.columns, .depth = 32, .band = 1, .pack = false};
  is_cpu ? fit_to_cpu(p, a, traits, target) : fit_to_gpu(p, a, traits, target);
  if (!is_usable(p, traits, target)) return std::nullopt;

  // Cutting the sums takes a second launch, so each part must be worth many loads.
  const Long tiles = upright.tiles(p), units = target.compute_units;
  const Long worthwhile = std::min(
      Long{std::min(a.rows, p.rows)} * a.columns / (is_cpu ? 125'000 : 32 * p.group), Long{a.columns} / 64);
  if ((is_cpu || is_dense_along_k(a)) && 4 * tiles < (is_cpu ? 8 : 3) * units)
    p.splits = static_cast<int>(std::clamp<Long>(std::min(4 * units / tiles, worthwhile), 1, 1024));
  // In one long chain of additions, rounding errors would add up, and at last the terms would be lost.
  p.splits = std::clamp(a.columns / (p.lanes * 16384), p.splits, 1024);
  return p;
}

}  // namespace kiln::detail::product
