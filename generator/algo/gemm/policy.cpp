// Checks the user's `GemmPolicy`, or finds a tuned or a default one.
#include "algo/gemm/policy.hpp"

#include <kiln/algo/sizing.hpp>
#include <kiln/group/pipeline.hpp>

#include <algorithm>

#include "algo/gemm/model.hpp"
#include "algo/gemm/pipeline_policy.hpp"
#include "algo/gemm/vector_policy.hpp"
#include "runtime/driver_traits.hpp"
#include "runtime/text.hpp"

namespace kiln {

std::string to_string(const GemmPolicy& p) {
  using detail::join;
  const std::string common =
      join(" rows=", p.rows, " columns=", p.columns, " depth=", p.depth, " band=", p.band,
           " splits=", p.splits, p.unsplit != 0 ? join(" unsplit=", p.unsplit) : "");
  if (p.form == GemmForm::items) return join("items", common, " vector_bytes=", p.vector_bytes);
  if (p.form == GemmForm::vectors)
    return join("vectors", common, " vector_bytes=", p.vector_bytes, " group=", p.group, " lanes=", p.lanes);
  if (p.form == GemmForm::pipeline)
    return join("pipeline", common, " team_rows=", p.team_rows, " stages=", p.stages,
                " pack=", p.pack ? 1 : 0);
  return join("groups", common, " team_rows=", p.team_rows, " team_columns=", p.team_columns,
              " stages=", p.stages, " pack=", p.pack ? 1 : 0);
}

namespace detail::product {
namespace {

using algo::is_power_within;

bool is_within(int x, int least, int most) { return least <= x && x <= most; }

/// The rule that a policy breaks, or null. Each starts with the one field that it is about.
const char* broken_rule(const GemmPolicy& p, const ElementTraits& traits) {
  if (p.form > GemmForm::pipeline) return "form is groups, items, vectors or pipeline";
  if (!is_within(p.band, 1, 1024)) return "band is 1 to 1024";
  if (!is_within(p.splits, 1, 1024)) return "splits are 1 to 1024";
  if (p.unsplit < 0) return "unsplit is 0 or more";
  if (p.form == GemmForm::vectors) return broken_vector_rule(p, traits);
  if (p.form == GemmForm::pipeline) return broken_pipeline_rule(p, traits);
  if (p.form == GemmForm::items) {
    if (!is_within(p.rows, 1, 32)) return "rows are 1 to 32";
    if (!is_within(p.columns, 1, 64)) return "columns are 1 to 64";
    if (!is_within(p.depth, 1, 16)) return "depth is 1 to 16";
    return is_power_within(p.vector_bytes, 4, 64) ? nullptr : "vector_bytes is a power of two from 4 to 64";
  }
  const auto is_multiple = [](int x, int unit, int most) {
    return is_within(x, unit, most) && x % unit == 0;
  };
  if (!is_multiple(p.team_rows, 16, 128)) return "team_rows are a multiple of 16 up to 128";
  if (!is_multiple(p.team_columns, 16, 128)) return "team_columns are a multiple of 16 up to 128";
  if (!is_multiple(p.rows, p.team_rows, 256)) return "rows are a multiple of team_rows up to 256";
  if (!is_multiple(p.columns, p.team_columns, 256)) return "columns are a multiple of team_columns up to 256";
  if (!is_power_within(p.depth, traits.element_bytes <= 2 ? 16 : 8, 128)) {
    return "depth is a power of two from 8 (16 for elements of 1 or 2 bytes) to 128";
  }
  return is_within(p.stages, 2, 8) ? nullptr : "stages are 2 to 8";
}

GemmPolicy items_policy(const Target& target, const ElementTraits& traits) {
  GemmPolicy p{.form = GemmForm::items, .rows = 4, .columns = 2, .depth = 2, .band = 16};
  if (traits.in_vectors) {
    // The sums take 12 of 16 registers, or 24 of the 32 that come with vectors of 64 bytes.
    const int scale = target.vector_bytes >= 64 ? 2 : 1;
    p.rows = 6 * scale;
    p.columns = 64 / traits.sum_bytes * scale;
  }
  return p;
}

/// The fewest splits with which the device runs a work-item's loops to their end.
Long least_splits(const Problem& problem, const GemmPolicy& p) {
  if (!algo::is_llvmpipe(problem.queue().device())) return 1;
  constexpr Long most_passes = 60000;  // The rest is for storing the tile.
  if (p.form == GemmForm::items) return divide_up(divide_up(problem.depth(), p.depth), most_passes);
  if (p.form == GemmForm::vectors)
    return divide_up(Long{problem.depth()} * p.rows / p.group, most_passes / 2);
  // A pass for each slice and for each element that it fetches, and a few for each step.
  return divide_up(Long{problem.depth()} * (2 + divide_up(p.rows + p.columns, group_size(p))), most_passes);
}

/// On a GPU, a record serves only shapes close to its own. The model knows better what suits the others.
std::optional<GemmPolicy> close_record(const Problem& problem, GemmForm form, const ElementTraits& traits,
                                       const Target& target) {
  const auto is_valid = [&](const GemmPolicy& p) { return p.form == form && is_usable(p, traits, target); };
  const ProblemShape shape{problem.c.rows, problem.c.columns, problem.depth()};
  return algo::find_policy(problem.queue(), traits.records, shape, GemmPolicy(), is_valid, 1);
}

GemmPolicy modelled_policy(const Problem& problem, const ElementTraits& traits, const Target& target) {
  const auto tuned = close_record(problem, GemmForm::groups, traits, target);
  return tuned ? with_fastest_splits(*tuned, problem, traits, target)
               : fastest_policy(problem, traits, target).value_or(items_policy(target, traits));
}

/// For tensor cores of `half` and TF32: the largest tile that fills the device's waves.
GemmPolicy tensor_policy(const Problem& problem, const ElementTraits& traits, int units,
                         FunctionRef<bool(const GemmPolicy&)> fills_device) {
  // The fields are the rows, columns and depth, those of a team, and the stages.
  constexpr GemmForm form = GemmForm::groups;
  const bool is_half = traits.element_bytes == 2;
  const GemmPolicy large =
      is_half ? GemmPolicy{form, 128, 256, 64, 64, 64, 3} : GemmPolicy{form, 256, 128, 32, 64, 64, 3};
  const GemmPolicy medium{form, 128, 128, is_half ? 32 : 8, 64, 64, is_half ? 2 : 4},
      small{form, 64, 128, 32, 64, 32, 4};
  // A large tile takes five thirds of the time of a medium one.
  const auto waves = [&](const GemmPolicy& tile) { return divide_up(problem.tiles(tile), units); };
  if (fills_device(large) && 5 * waves(large) <= 3 * waves(medium)) return large;
  if (fills_device(medium)) return medium;
  if (is_half && fills_device(small)) return small;
  const auto shrink = [](int& tile, int& team, int extent) {
    while (tile > 16 && tile / 2 >= extent) tile /= 2;
    team = std::max(16, tile / 2);
  };
  GemmPolicy p{.depth = is_half ? 32 : 16};
  shrink(p.rows, p.team_rows, problem.c.rows);
  shrink(p.columns, p.team_columns, problem.c.columns);
  return p;
}

GemmPolicy policy_for(const Problem& problem, const ElementTraits& traits, const Target& target) {
  const auto for_vectors = vector_policy(problem, traits, target);
  if (traits.on_tensor_cores && traits.sum_bytes == 4 && target.sm_90a) {
    const Problem turned = oriented_for_pipeline(problem, traits.element_bytes);
    if (!for_vectors || outruns_vectors(turned, traits.element_bytes))
      return pipeline_policy(turned, close_record(problem, GemmForm::pipeline, traits, target), traits,
                             target);
  }
  if (for_vectors) return *for_vectors;
  if (traits.is_modelled(target)) return modelled_policy(problem, traits, target);
  const int units = target.compute_units;
  const Matrices& c = problem.c;
  const auto keeps_busy = [&](const GemmPolicy& other) {
    return 4 * problem.tiles(other) >= 3 * Long{units};
  };
  const auto fills_device = [&](const GemmPolicy& other) {
    return other.form <= GemmForm::items && is_usable(other, traits, target) && other.rows <= c.rows &&
           other.columns <= c.columns && keeps_busy(other);
  };
  GemmPolicy p = tuned_policy(problem.queue(), traits.records, {c.rows, c.columns, problem.depth()},
                              traits.on_tensor_cores ? tensor_policy(problem, traits, units, fills_device)
                                                     : items_policy(target, traits),
                              fills_device);
  // Few tiles leave most of the device idle, unless their sums are cut.
  const Long wanted = (p.form == GemmForm::groups ? 4 : 1) * Long{units};
  const Long splits = keeps_busy(p) ? 1 : std::min<Long>(wanted / problem.tiles(p), problem.depth() / 128);
  p.splits = static_cast<int>(std::clamp<Long>(std::max(splits, least_splits(problem, p)), 1, 1024));
  // A copy pays once each element is used by several tiles.
  p.pack = std::min(c.rows, c.columns) >= 512;
  return p;
}

}  // namespace

Problem oriented(const Problem& problem, const GemmPolicy& p, const ElementTraits& traits) {
  if (p.form == GemmForm::pipeline) return oriented_for_pipeline(problem, traits.element_bytes);
  return p.form == GemmForm::vectors ? problem.upright() : problem;
}

bool fits(const GemmPolicy& p, const ElementTraits& traits, const Target& target) {
  if (p.form == GemmForm::items) return true;
  if (p.form == GemmForm::pipeline) {
    return std::cmp_less_equal(pipeline_bytes(p, traits, target, true), declared_local_limit(target)) &&
           Pipeline::group_size(target, p.rows / p.team_rows) <= target.max_group_size;
  }
  const int pad = traits.padding();
  const auto tile = [&](int width) { return width * p.depth + pad * std::max(width, p.depth); };
  const int bytes = p.form == GemmForm::vectors
                        ? p.rows * p.columns * (p.lanes | 1) * traits.sum_bytes
                        : (tile(p.rows) + tile(p.columns)) * p.stages * traits.element_bytes;
  return std::cmp_less_equal(bytes + 256, declared_local_limit(target)) &&
         std::cmp_less_equal(group_size(p), target.max_group_size);
}

void require_local_memory(const GemmPolicy& p, int bytes, const Target& target) {
  if (std::cmp_less_equal(bytes, declared_local_limit(target))) return;
  throw LimitError(join("gemm: the policy '", to_string(p), "' needs ", bytes,
                        " bytes of local memory, and the device has ", declared_local_limit(target),
                        "; lower stages, depth, rows or columns"));
}

bool is_usable(const GemmPolicy& p, const ElementTraits& traits, const Target& target) {
  return broken_rule(p, traits) == nullptr && fits(p, traits, target);
}

GemmPolicy choose_policy(const Problem& problem, const ElementTraits& traits,
                         const std::optional<GemmPolicy>& given, const Target& target) {
  GemmPolicy p = given ? *given : policy_for(problem, traits, target);
  if (const char* const rule = broken_rule(p, traits)) {
    throw UsageError(join("gemm: the policy '", to_string(p), "' breaks the rule that ", rule,
                          "; change that field, or give no policy"));
  }
  const std::size_t most = target.max_group_size;
  if (std::cmp_greater(group_size(p), most)) {
    throw LimitError(join("gemm: the policy '", to_string(p), "' needs groups of ", group_size(p),
                          " work-items, and the device allows ", most,
                          p.form == GemmForm::vectors
                              ? "; lower group"
                              : "; lower rows or columns, or raise team_rows or team_columns"));
  }
  if (p.form == GemmForm::pipeline) {
    const bool by_rows =
        is_read_by_rows(oriented(problem, p, traits).b) || (p.pack && traits.element_bytes == 4);
    require_local_memory(p, pipeline_bytes(p, traits, target, by_rows), target);
  }
  if (const Long least = least_splits(problem, p); p.splits < least) {
    throw LimitError(join("gemm: with K = ", problem.depth(), " the policy '", to_string(p),
                          "' needs longer loops than ", problem.queue().device().name(),
                          " runs to their end; raise splits to ", least, " or more"));
  }
  constexpr Long tile_limit = Long{1} << 30;
  const Long tiles = oriented(problem, p, traits).tiles(p);
  if (tiles > tile_limit / p.splits) {
    throw LimitError(join("gemm: the product has more than ", tile_limit, " tiles; multiply slices of it"));
  }
  if (!traits.may_leave_unsplit || p.splits == 1 || p.unsplit >= tiles || least_splits(problem, p) > 1)
    p.unsplit = 0;
  return p;
}

}  // namespace detail::product
}  // namespace kiln
