// Predicts the time of each tile of a pipeline. Its constants are a least-squares fit to products on an H200,
// and times are in nanoseconds.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "algo/gemm/model.hpp"
#include "algo/gemm/pipeline_policy.hpp"

namespace kiln::detail::product {
namespace {

struct PipelineTile {
  int rows;
  int columns;
  int lines;  ///< The depth of a step, in lines of 128 bytes.
  int stages;
};

// Of those with 64 rows, the ones with shallow steps leave room for several groups on a compute unit.
constexpr PipelineTile pipeline_tiles[] = {
    {128, 256, 1, 4}, {256, 128, 1, 4}, {192, 192, 1, 4}, {128, 224, 1, 5}, {192, 160, 1, 5},
    {128, 192, 1, 5}, {192, 128, 1, 5}, {128, 160, 1, 6}, {192, 96, 1, 6},  {128, 128, 1, 6},
    {64, 256, 1, 5},  {64, 192, 1, 6},  {64, 160, 1, 7},  {128, 96, 1, 8},  {192, 64, 1, 6},
    {128, 64, 2, 4},  {64, 128, 2, 4},  {64, 128, 1, 4},  {64, 96, 2, 5},   {64, 64, 2, 6},
    {64, 64, 1, 4},   {128, 32, 2, 5},  {64, 32, 2, 8},   {64, 16, 2, 5}};

// For a line's depth: of each sum on the tensor cores, and of each line that they read from local memory.
constexpr double sum_time = 0.0197, read_time = 0.79;
// Of each line that the engine fetches: alone, and beyond that if all compute units fetch at once.
constexpr double fetch_time = 0.24, crowded_fetch_time = 0.69;
constexpr double least_step_time = 180, stored_sum_time = 0.04, job_time = 640;
// Rates are bytes in a nanosecond. Operands that stay in the cache come twice as fast.
constexpr double operand_rate = 3730, cached_bytes = 36e6;
constexpr double finish_time = 4170, part_rate = 2600;

/// The largest, and more where others are close to it.
double slowest_of(auto... times) { return std::sqrt(std::sqrt((... + (times * times * times * times)))); }

class PipelineModel {
 public:
  PipelineModel(const Problem& problem, const ElementTraits& traits, const Target& target)
      : problem_(problem), traits_(traits), target_(target), a_(as_read(false)), b_(as_read(true)) {
    const Matrices& c = problem.c;
    const double bytes = (problem.depth() * (1.0 * c.rows + c.columns) + 1.0 * c.rows * c.columns) *
                         c.batches * traits.element_bytes;
    memory_time_ = bytes / operand_rate / (bytes < cached_bytes ? 2 : 1);
  }

  /// Tries the tile as it is, and with those split that would leave most of the last wave idle.
  void consider(GemmPolicy p) {
    while (p.stages > 1 && std::cmp_greater(pipeline_bytes(p, traits_, target_, is_read_by_rows(b_)),
                                            declared_local_limit(target_)))
      --p.stages;
    keep_if_faster(p);
    const Long tiles = problem_.tiles(p), rest = tiles % target_.compute_units;
    if (rest == 0 || (rest != tiles && !traits_.may_leave_unsplit) || tiles > 1 << 20) return;
    p.splits =
        std::min(target_.compute_units / static_cast<int>(rest), divide_up(problem_.depth(), p.depth) / 2);
    p.unsplit = static_cast<int>(tiles - rest);
    if (p.splits > 1) keep_if_faster(p);
  }

  [[nodiscard]] const GemmPolicy& best() const { return best_; }

 private:
  [[nodiscard]] Matrices as_read(bool is_right) const {
    if (wants_copy(problem_, is_right, traits_.element_bytes))
      return aligned_copy_of(problem_, is_right, traits_.element_bytes);
    return is_right ? problem_.b : problem_.a;
  }

  /// The lines of the cache that a tile touches in a line's depth. Those that start within a sector of 32
  /// bytes take the engine longer still.
  [[nodiscard]] double fetches(const Matrices& m, int width) const {
    const bool by_rows = is_read_by_rows(m);
    const int span = 128 / traits_.element_bytes, lines = std::min(width, m.rows);
    const Long step = (by_rows ? m.row_stride : m.column_stride | width) | span;
    const double alignment = static_cast<double>(step & -step) / span;
    return (by_rows ? lines : divide_up(lines, span) * span) * (alignment < 0.25 ? 2.7 : 2 - alignment);
  }

  void keep_if_faster(const GemmPolicy& p) {
    const auto real = [](Long count) { return static_cast<double>(count); };
    const Long units = target_.compute_units, parts = problem_.parts(p);
    const double at_once = real(
        std::min<Long>(resident_groups(p, traits_, target_, is_read_by_rows(b_)), divide_up(parts, units)));
    const double lines = p.depth * traits_.element_bytes / 128.0;
    const double computing =
        lines * std::max(sum_time * p.rows * p.columns, read_time * p.rows / 64 * (64 + p.columns));
    const double fetching = lines * (fetches(a_, p.rows) + fetches(b_, p.columns)) *
                            (fetch_time + crowded_fetch_time * std::min(real(parts) / real(units), 1.0));
    // A left factor of TF32 that passes through registers keeps products from overlapping.
    const double pause =
        traits_.element_bytes == 4 && !is_read_by_rows(a_) ? least_step_time * 64 / p.rows / at_once : 0;
    const double step = slowest_of(computing, fetching, least_step_time / at_once) + pause;
    const double sums = 1.0 * std::min(p.rows, problem_.c.rows) * std::min(p.columns, problem_.c.columns);
    const double ending = (stored_sum_time * sums * (p.splits > 1 ? 2 : 1) + job_time) / at_once;
    const int steps = divide_up(problem_.depth(), p.depth);
    double time = slowest_of(
        real(p.unsplit / units) * (steps * step + ending) +
            real(divide_up(parts - p.unsplit, units)) * (divide_up(steps, p.splits) * step + ending),
        memory_time_);
    if (p.splits > 1)
      time += finish_time +
              real((problem_.tiles(p) - p.unsplit) * (p.splits + 1)) * sums * sizeof(float) / part_rate;
    if (time >= best_time_) return;
    best_ = p;
    best_time_ = time;
  }

  const Problem& problem_;
  const ElementTraits& traits_;
  const Target& target_;
  Matrices a_, b_;
  double memory_time_ = 0;
  GemmPolicy best_;
  double best_time_ = std::numeric_limits<double>::infinity();
};

}  // namespace

GemmPolicy pipeline_policy(const Problem& problem, const std::optional<GemmPolicy>& tuned,
                           const ElementTraits& traits, const Target& target) {
  const auto layout = [&](const Matrices& m, bool is_right) {
    return std::tuple(m.row_stride, m.column_stride, wants_copy(problem, is_right, traits.element_bytes));
  };
  return remembered(
      problem, std::tuple(layout(problem.a, false), layout(problem.b, true), tuned), traits, target, [&] {
        PipelineModel model(problem, traits, target);
        if (tuned) {
          model.consider(*tuned);
          return model.best();
        }
        for (const auto& [rows, columns, lines, stages] : pipeline_tiles) {
          const GemmPolicy p{
              GemmForm::pipeline, rows, columns, lines * 128 / traits.element_bytes, 16, columns, stages};
          if (fits(p, traits, target)) model.consider(p);
        }
        return model.best();
      });
}

}  // namespace kiln::detail::product
