// The model of a GPU: compute units of four schedulers run the groups in waves, while memory limits them all.
// Its constants are a least-squares fit to products on an H200, with and without PTX. Times are in cycles.
#include "algo/gemm/model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "algo/registers.hpp"

namespace kiln::detail::product {
namespace {

// The largest come first, since a good early choice spares the others a closer look.
constexpr TileKind for_4_bytes[] = {
    {128, 256, 64, 64, 16, 2, 1.02, 1, true}, {128, 128, 64, 64, 16, 2, 1.03, 2},
    {96, 128, 48, 64, 16, 3, 1.05, 2},        {96, 96, 48, 48, 16, 3, 1.07, 2},
    {128, 64, 64, 32, 16, 3, 1.15, 3},        {64, 96, 32, 48, 16, 3, 1.15, 3},
    {64, 64, 32, 64, 16, 3, 1.10, 6},         {64, 64, 32, 32, 16, 3, 1.25, 4},
    {128, 32, 64, 32, 16, 3, 1.15, 6},        {48, 48, 48, 48, 16, 3, 1.11, 8},
    {32, 32, 32, 32, 16, 3, 1.37, 15},        {32, 32, 32, 32, 8, 3, 1.46, 12},
    {32, 32, 16, 16, 32, 3, 2.16, 7},         {64, 16, 16, 16, 16, 3, 2.66, 9},
    {16, 64, 16, 16, 16, 3, 2.68, 8},         {16, 16, 16, 16, 16, 3, 3.06, 26}};
constexpr TileKind for_4_bytes_through_registers[] = {
    {96, 96, 48, 48, 16, 2, 1.13, 3},  {64, 96, 32, 48, 16, 2, 1.12, 2}, {64, 64, 32, 32, 16, 2, 1.29, 4},
    {128, 32, 32, 32, 16, 2, 1.42, 4}, {48, 48, 48, 48, 16, 2, 1.17, 9}, {32, 32, 32, 32, 16, 2, 1.46, 16},
    {32, 32, 16, 16, 32, 2, 2.14, 8},  {64, 16, 16, 16, 16, 2, 2.32, 8}, {16, 64, 16, 16, 16, 2, 2.26, 8},
    {16, 16, 16, 16, 16, 2, 2.76, 27}};
constexpr TileKind for_8_bytes[] = {{128, 128, 64, 32, 8, 3, 0.97, 1}, {96, 64, 48, 32, 8, 3, 1.03, 2},
                                    {64, 64, 32, 32, 8, 3, 1.08, 4},   {48, 48, 16, 48, 8, 3, 1.23, 5},
                                    {64, 32, 32, 16, 16, 3, 1.20, 8},  {32, 32, 32, 32, 8, 3, 1.10, 12},
                                    {32, 32, 16, 16, 8, 3, 1.34, 7},   {64, 16, 16, 16, 8, 3, 1.40, 7},
                                    {16, 64, 16, 16, 8, 3, 1.39, 7},   {16, 16, 16, 16, 16, 3, 1.39, 15}};
constexpr TileKind for_8_bytes_on_tensor_cores[] = {
    {128, 128, 32, 64, 16, 3, 0.83, 1}, {64, 96, 32, 48, 16, 3, 0.80, 2}, {64, 64, 32, 32, 16, 3, 0.82, 3},
    {48, 48, 16, 48, 16, 3, 0.90, 4},   {64, 32, 32, 16, 16, 3, 1.00, 4}, {32, 32, 16, 16, 16, 3, 1.46, 6},
    {64, 16, 16, 16, 16, 3, 1.78, 5},   {16, 64, 16, 16, 16, 3, 1.65, 6}, {16, 16, 16, 16, 16, 3, 3.06, 13}};
constexpr TileKind for_16_bytes[] = {{64, 64, 32, 32, 8, 4, 0.99, 2},  {64, 32, 32, 16, 16, 3, 0.94, 2},
                                     {32, 32, 16, 16, 16, 3, 1.01, 3}, {64, 16, 16, 16, 8, 4, 1.23, 3},
                                     {16, 64, 16, 16, 8, 4, 1.21, 4},  {16, 16, 16, 16, 16, 3, 1.39, 7}};

constexpr double lanes = 128, schedulers = 4;  // Of one compute unit.
// In the time of that many products: an element that is copied alone, one that also changes direction on the
// way, and a byte of C.
constexpr double lone_copy = 6.8, transposing_copy = 10.3, stored_byte = 3.8;
// Bytes that each compute unit gets in a cycle: from memory, from the shared cache, as split sums, and
// packed.
constexpr double memory_rate = 15.2, cache_rate = 39.5, finish_rate = 10.1, pack_rate = 8.5;
constexpr double finish_latency = 5500, pack_latency = 5600;
// Below these times, the host cannot queue the first launch, and each further one, as fast as the device runs
// them.
constexpr double first_launch = 5000, further_launch = 11000;

double real(Long count) { return static_cast<double>(count); }

/// What it costs to bring an element of `m` to local memory.
double copy_cost(const Matrices& m, const ElementTraits& traits) {
  if (traits.moves_in_chunks(m)) return 0;
  return m.column_stride == 1 && !traits.reads_rows() ? transposing_copy : lone_copy;
}

/// Wider elements gain nothing, since fewer are copied alone. A padded copy must be sure to fit the device.
bool may_pack(const Problem& problem, const ElementTraits& traits) {
  const Matrices& c = problem.c;
  const double bytes = 1.0 * c.batches * std::max(c.rows, c.columns) * problem.depth() * traits.element_bytes;
  return traits.element_bytes == 4 && std::min({c.rows, c.columns, problem.depth()}) >= 256 &&
         4 * bytes <= static_cast<double>(problem.queue().device().limits().allocation);
}

struct Prediction {
  GemmPolicy policy;
  double time = std::numeric_limits<double>::infinity();
};

/// One kind of tile on one problem.
class TileModel {
 public:
  TileModel(const TileKind& kind, const GemmPolicy& p, const Problem& problem, const ElementTraits& traits,
            const Target& target)
      : policy_(p),
        traits_(traits),
        units_(target.compute_units),
        resident_(kind.resident),
        teams_(group_size(p) / 32),
        tiles_(problem.tiles(p)),
        steps_(divide_up(problem.depth(), p.depth)),
        step_latency_(target.ptx >= 80 ? 150 : 550),
        overflows_code_cache_(target.ptx != 0 && !traits.on_tensor_cores &&
                              p.depth * p.team_rows * p.team_columns / 32 * traits.real_products >= 2048) {
    const Matrices& c = problem.c;
    const double area = p.rows * p.columns, depth = problem.depth();
    const double bytes = 1.0 * c.batches * traits.element_bytes / real(units_);
    double copies = 0;
    for (const auto& [factor, width] : {std::pair(&problem.a, p.rows), std::pair(&problem.b, p.columns)}) {
      if (!p.pack) {
        copies += kind.hides_copies && factor->has_whole_runs(4) ? 0 : copy_cost(*factor, traits) * width;
      } else if (!traits.moves_in_chunks(*factor)) {
        packing_ += pack_latency + bytes * factor->rows * depth / pack_rate;
        ++packs_;
      }
    }
    step_ = p.depth * (kind.cost * area * traits.real_products + copies) / lanes;
    store_ = stored_byte * area * traits.sum_bytes / lanes;
    // The last of a wave's stores overlap with nothing.
    drain_ = (c.columns * traits.sum_bytes % 16 == 0 ? 10 : 22) * area / teams_ * traits.sum_bytes / lanes;
    memory_ = bytes * (depth * (1.0 * c.rows + c.columns) + 1.0 * c.rows * c.columns) / memory_rate;
    cache_ = bytes * depth *
             (c.rows * real(divide_up(c.columns, p.columns)) + c.columns * real(divide_up(c.rows, p.rows))) /
             cache_rate;
    part_bytes_ = 1.0 * std::min(p.rows, c.rows) * p.columns * traits.sum_bytes;
  }

  /// Replaces `best` if this tile is faster. Either all tiles are split, or those beyond the whole waves.
  void improve(Prediction& best) const {
    if (real(tiles_) * (real(steps_) * step_ + store_) / real(units_) > best.time) return;
    consider(best, 0, 1);
    const auto try_splits = [&](Long unsplit) {
      for (const Long on_each_unit :
           {Long{1}, Long{2}, Long{3}, Long{4}, Long{8}, resident_, 2 * resident_}) {
        const Long most = std::min({units_ * on_each_unit / (tiles_ - unsplit), steps_ / 2, Long{1024}});
        if (most > 1 && on_each_unit <= 2 * resident_)
          consider(best, unsplit, divide_up(steps_, divide_up(steps_, most)));
      }
    };
    try_splits(0);
    // Within one wave, it pays to split only a few tiles beyond an equal number for each compute unit. But
    // groups of fewer teams than schedulers would leave it to chance which scheduler gets the long ones.
    const bool has_few_more = tiles_ < units_ * resident_ && 4 * (tiles_ % units_) <= units_;
    const Long round = has_few_more && teams_ >= schedulers ? units_ : units_ * resident_;
    const Long whole = tiles_ / round * round;
    if (traits_.may_leave_unsplit && whole != 0 && whole != tiles_ && whole <= 1 << 20) try_splits(whole);
  }

 private:
  /// The time of `groups` that share a compute unit. Each scheduler idles now and then, less so with more
  /// teams. A lone one waits as long again for instructions, if a step has more than their cache holds.
  [[nodiscard]] double wave(Long groups, Long steps) const {
    if (groups == 0) return 0;
    const Long on_scheduler = divide_up(groups * teams_, Long{4});
    const double turns = real(on_scheduler) + (on_scheduler == 1 && overflows_code_cache_ ? 1 : 0.25);
    const double busy = (real(steps) * step_ + store_) * schedulers / teams_ * turns,
                 waiting = real(steps) * step_latency_;
    return std::sqrt(busy * busy + waiting * waiting) + drain_;
  }

  [[nodiscard]] double waves(Long groups, Long steps) const {
    const Long slots = units_ * resident_;
    return real(groups / slots) * wave(resident_, steps) + wave(divide_up(groups % slots, units_), steps);
  }

  void consider(Prediction& best, Long unsplit, Long splits) const {
    const auto fourth_power = [](double x) { return x * x * x * x; };
    const Long split = tiles_ - unsplit;
    const double computing = waves(unsplit, steps_) + waves(split * splits, divide_up(steps_, splits));
    // The slowest of the three decides, and more so the further it is behind.
    double time =
        packing_ +
        std::sqrt(std::sqrt(fourth_power(computing) + fourth_power(memory_) + fourth_power(cache_)));
    if (splits > 1)
      time += finish_latency + real(split * (splits + 1)) * part_bytes_ / real(units_) / finish_rate;
    time = std::max(time, first_launch + further_launch * (packs_ + (splits > 1 ? 1 : 0))) + time / 20;
    if (time >= best.time) return;
    best = {policy_, time};
    best.policy.splits = static_cast<int>(splits);
    best.policy.unsplit = static_cast<int>(unsplit);
  }

  GemmPolicy policy_;
  const ElementTraits& traits_;
  Long units_, resident_;
  int teams_;
  int packs_ = 0;
  Long tiles_, steps_;
  double step_latency_;
  bool overflows_code_cache_;
  double step_ = 0, store_ = 0, drain_ = 0, memory_ = 0, cache_ = 0, part_bytes_ = 0, packing_ = 0;
};

/// Replaces `best` if the tile is faster, with its factors as they are or packed.
void try_tile(Prediction& best, const TileKind& kind, GemmPolicy p, const Problem& problem,
              const ElementTraits& traits, const Target& target) {
  p.pack = false;
  TileModel(kind, p, problem, traits, target).improve(best);
  p.pack = may_pack(problem, traits);
  if (p.pack) TileModel(kind, p, problem, traits, target).improve(best);
}

/// Whether a work-item can hold its sums, and its share of a tile on the way to local memory.
bool fits_registers(const GemmPolicy& p, const ElementTraits& traits, const Target& target) {
  const int sums = p.team_rows * p.team_columns / 32 * traits.sum_bytes;
  const int share = (p.rows + p.columns) * p.depth * traits.element_bytes / group_size(p);
  if (algo::prefers_small_tiles(target))
    return sums <= algo::small_tile_bytes && share < algo::small_tile_bytes;
  return sums <= (target.ptx != 0 ? 512 : 288);  // Only NVIDIA's are known to have 255 registers.
}

}  // namespace

std::span<const TileKind> tile_kinds(const ElementTraits& traits, const Target& target) {
  if (traits.sum_bytes == 16) return for_16_bytes;
  if (traits.sum_bytes == 8 && traits.on_tensor_cores) return for_8_bytes_on_tensor_cores;
  if (traits.sum_bytes == 8) return for_8_bytes;
  if (target.ptx >= 80) return for_4_bytes;
  return for_4_bytes_through_registers;
}

GemmPolicy policy_of(const TileKind& kind, const ElementTraits& traits, const Target& target) {
  // Small tiles have shallow steps too, or else local memory would limit the groups that run at once.
  const int deepest = algo::prefers_small_tiles(target) ? (traits.element_bytes <= 2 ? 16 : 8) : kind.depth;
  return {.rows = kind.rows,
          .columns = kind.columns,
          .depth = std::min(kind.depth, deepest),
          .team_rows = kind.team_rows,
          .team_columns = kind.team_columns,
          .stages = target.ptx >= 80 ? kind.stages : 2};  // Further ones serve only asynchronous copies.
}

std::optional<GemmPolicy> fastest_policy(const Problem& problem, const ElementTraits& traits,
                                         const Target& target) {
  const std::tuple factors{copy_cost(problem.a, traits), copy_cost(problem.b, traits),
                           problem.a.has_whole_runs(4), problem.b.has_whole_runs(4),
                           may_pack(problem, traits)};
  return remembered(problem, factors, traits, target, [&] {
    Prediction best;
    for (const TileKind& kind : tile_kinds(traits, target)) {
      const GemmPolicy p = policy_of(kind, traits, target);
      if (fits_registers(p, traits, target) && fits(p, traits, target))
        try_tile(best, kind, p, problem, traits, target);
    }
    return std::isinf(best.time) ? std::nullopt : std::optional(best.policy);
  });
}

GemmPolicy with_fastest_splits(const GemmPolicy& tuned, const Problem& problem, const ElementTraits& traits,
                               const Target& target) {
  // A tile that the model does not know is taken for one like its largest.
  TileKind kind = tile_kinds(traits, target).front();
  kind.hides_copies = false;
  kind.resident = std::max(256 / group_size(tuned), 1);
  for (const TileKind& known : tile_kinds(traits, target)) {
    if (policy_of(known, traits, target) == tuned) kind = known;
  }
  Prediction best;
  try_tile(best, kind, tuned, problem, traits, target);
  return best.policy;
}

}  // namespace kiln::detail::product
