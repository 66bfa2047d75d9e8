// Checks the user's `GemmPolicy`, or finds a tuned or a default one.
#include "algo/gemm/policy.hpp"

#include <kiln/algo/sizing.hpp>

#include <algorithm>

#include "algo/gemm/vector_policy.hpp"
#include "algo/registers.hpp"
#include "runtime/driver_traits.hpp"
#include "runtime/text.hpp"

namespace kiln {

std::string to_string(const GemmPolicy& p) {
  using detail::join;
  const std::string common = join(" rows=", p.rows, " columns=", p.columns, " depth=", p.depth,
                                  " band=", p.band, " splits=", p.splits);
  if (p.form == GemmForm::items) return join("items", common, " vector_bytes=", p.vector_bytes);
  if (p.form == GemmForm::vectors)
    return join("vectors", common, " vector_bytes=", p.vector_bytes, " group=", p.group, " lanes=", p.lanes);
  return join("groups", common, " team_rows=", p.team_rows, " team_columns=", p.team_columns,
              " stages=", p.stages, " pack=", p.pack ? 1 : 0);
}

namespace detail::product {
namespace {

using algo::is_power_within;

bool is_within(int x, int least, int most) { return least <= x && x <= most; }

/// The rule that a policy breaks, or null.
const char* broken_rule(const GemmPolicy& p, const ElementTraits& traits) {
  if (p.form > GemmForm::vectors) return "the form is groups, items or vectors";
  if (!is_within(p.band, 1, 1024) || !is_within(p.splits, 1, 1024)) return "band and splits are 1 to 1024";
  if (p.form == GemmForm::vectors) return broken_vector_rule(p, traits);
  if (p.form == GemmForm::items) {
    if (!is_within(p.rows, 1, 32) || !is_within(p.columns, 1, 64) || !is_within(p.depth, 1, 16)) {
      return "rows are 1 to 32, columns 1 to 64, and depth 1 to 16";
    }
    return is_power_within(p.vector_bytes, 4, 64) ? nullptr : "vector_bytes is a power of two from 4 to 64";
  }
  if (!is_power_within(p.team_rows, 16, 128) || !is_power_within(p.team_columns, 16, 128) ||
      !is_power_within(p.rows, p.team_rows, 256) || !is_power_within(p.columns, p.team_columns, 256)) {
    return "a team's extents are powers of two from 16 to 128, and a tile's from the team's to 256";
  }
  if (!is_power_within(p.depth, traits.element_bytes == 2 ? 16 : 8, 128)) {
    return "depth is a power of two from 8 (16 for half) to 128";
  }
  return is_within(p.stages, 2, 8) ? nullptr : "stages are 2 to 8";
}

bool fits(const GemmPolicy& p, const ElementTraits& traits, const Target& target) {
  if (p.form == GemmForm::items) return true;
  const int pad = traits.padding();
  const auto tile = [&](int width) { return width * p.depth + pad * std::max(width, p.depth); };
  const int bytes = p.form == GemmForm::vectors
                        ? p.rows * p.columns * (p.lanes | 1) * traits.sum_bytes
                        : (tile(p.rows) + tile(p.columns)) * p.stages * traits.element_bytes;
  return std::cmp_less_equal(bytes, declared_local_limit(target)) &&
         std::cmp_less_equal(group_size(p), target.max_group_size);
}

GemmPolicy default_policy(const Target& target, const ElementTraits& traits) {
  if (target.kind != DeviceKind::cpu) {
    // Small tiles have shallow steps too, or else local memory would limit the groups that run at once.
    const int bytes = algo::small_tile_bytes * (algo::prefers_small_tiles(target) ? 1 : 2);
    const int sums = bytes / traits.sum_bytes;
    GemmPolicy p{.depth = std::clamp(bytes / 4 / traits.element_bytes, 8, 32),
                 .team_rows = sums >= 32 ? 32 : 16,
                 .team_columns = sums >= 16 ? 32 : 16};
    while (p.rows > p.team_rows && (group_size(p) > 256 || !fits(p, traits, target))) p.rows /= 2;
    if (!fits(p, traits, target)) p.columns = p.team_columns;
    if (fits(p, traits, target)) return p;
  }
  GemmPolicy p{.form = GemmForm::items, .rows = 4, .columns = 2, .depth = 2, .band = 16};
  if (traits.in_vectors) {
    // The sums take 12 of 16 registers, or 24 of the 32 that come with vectors of 64 bytes.
    const int scale = target.vector_bytes >= 64 ? 2 : 1;
    p.rows = 6 * scale;
    p.columns = 64 / traits.sum_bytes * scale;
  }
  return p;
}

/// NVIDIA's work-items have registers for 128 sums of `float`, and these tiles fit its least local memory.
std::optional<GemmPolicy> large_policy(const Target& target, const ElementTraits& traits) {
  if (target.ptx == 0 || traits.sum_bytes != 4) return std::nullopt;
  const bool is_half = traits.element_bytes == 2;
  return GemmPolicy{.rows = 128,
                    .columns = 128,
                    .depth = is_half ? 32 : 8,
                    .team_rows = 64,
                    .team_columns = 64,
                    .stages = is_half ? 2 : 4};
}

/// The fewest splits with which the device runs a work-item's loops to their end.
Long least_splits(const Problem& problem, const GemmPolicy& p) {
  if (!algo::is_llvmpipe(problem.queue().device())) return 1;
  constexpr Long most_passes = 60000;  // The rest is for storing the tile.
  if (p.form == GemmForm::items) return divide_up(divide_up(problem.depth(), p.depth), most_passes);
  if (p.form == GemmForm::vectors)
    return divide_up(Long{problem.depth()} * p.rows / p.group, most_passes / 2);
  // A pass for each slice and for each element that it fetches, and a few for each step.
  return divide_up(problem.depth() * (2 + divide_up(p.rows + p.columns, group_size(p))), most_passes);
}

GemmPolicy policy_for(const Problem& problem, const ElementTraits& traits, const Target& target) {
  if (const auto for_vectors = vector_policy(problem, traits, target)) return *for_vectors;
  const int units = target.compute_units;
  const Matrices& c = problem.c;
  GemmPolicy p = default_policy(target, traits);
  const auto keeps_busy = [&](const GemmPolicy& other) {
    return 4 * problem.tiles(other) >= 3 * Long{units};
  };
  const auto fills_device = [&](const GemmPolicy& other) {
    return other.form != GemmForm::vectors && is_usable(other, traits, target) && other.rows <= c.rows &&
           other.columns <= c.columns && keeps_busy(other);
  };
  const ProblemShape shape{c.rows, c.columns, problem.depth()};
  if (const auto found = algo::find_policy(problem.queue(), traits.records, shape, p, fills_device)) {
    p = *found;
  } else if (const auto large = large_policy(target, traits); large && fills_device(*large)) {
    p = *large;
  } else if (p.form == GemmForm::groups) {
    const auto shrink = [](int& tile, int& team, int extent) {
      while (tile > 16 && tile / 2 >= extent) tile /= 2;
      team = std::min(team, std::max(16, tile / 2));
    };
    GemmPolicy smaller = p;
    shrink(smaller.rows, smaller.team_rows, c.rows);
    shrink(smaller.columns, smaller.team_columns, c.columns);
    if (fits(smaller, traits, target)) p = smaller;
  }
  // Few tiles leave most of the device idle, unless their sums are cut.
  const Long wanted = (p.form == GemmForm::groups ? 4 : 1) * Long{units};
  const Long splits = keeps_busy(p) ? 1 : std::min<Long>(wanted / problem.tiles(p), problem.depth() / 128);
  p.splits = static_cast<int>(std::clamp<Long>(std::max(splits, least_splits(problem, p)), 1, 1024));
  // A copy pays once each element is used by several tiles.
  p.pack = std::min(c.rows, c.columns) >= 512;
  return p;
}

}  // namespace

bool is_usable(const GemmPolicy& p, const ElementTraits& traits, const Target& target) {
  return broken_rule(p, traits) == nullptr && fits(p, traits, target);
}

GemmPolicy choose_policy(const Problem& problem, const ElementTraits& traits,
                         const std::optional<GemmPolicy>& given, const Target& target) {
  const GemmPolicy p = given ? *given : policy_for(problem, traits, target);
  if (const char* const rule = broken_rule(p, traits)) {
    throw UsageError(join("gemm: the policy '", to_string(p), "' breaks the rule that ", rule));
  }
  const std::size_t most = target.max_group_size;
  if (std::cmp_greater(group_size(p), most)) {
    throw LimitError(join("gemm: the policy '", to_string(p), "' needs groups of ", group_size(p),
                          " work-items, and the device allows ", most,
                          "; choose a smaller tile or larger teams"));
  }
  if (const Long least = least_splits(problem, p); p.splits < least) {
    throw LimitError(join("gemm: with K = ", problem.depth(), " the policy '", to_string(p),
                          "' needs longer loops than ", problem.queue().device().name(),
                          " runs to their end; split the sums into ", least, " parts or more"));
  }
  constexpr Long tile_limit = Long{1} << 30;
  if ((p.form == GemmForm::vectors ? problem.upright() : problem).tiles(p) > tile_limit / p.splits) {
    throw LimitError(join("gemm: the product has more than ", tile_limit, " tiles; multiply slices of it"));
  }
  return p;
}

}  // namespace detail::product
}  // namespace kiln
