// The kernel in which each work-item of a GPU computes a small block of a statement that needs indices. The
// block's elements share most of their index arithmetic, and a stencil's share loads too.
#include <kiln/algo/sizing.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>

#include <algorithm>
#include <numeric>

#include "array/evaluation.hpp"
#include "array/explanation.hpp"
#include "array/kernels.hpp"
#include "array/policy.hpp"

namespace kiln::detail::lazy {
namespace {

/// A block spans one or two dimensions. Neighbouring work-items differ in the others.
struct Blocking {
  PerDimension<std::size_t> order{};  ///< The dimensions, from the fastest among work-items to the slowest.
  PerDimension<int> sides{};
  int group = 1;

  [[nodiscard]] int size(std::size_t rank) const {
    return std::accumulate(sides.begin(), sides.begin() + static_cast<std::ptrdiff_t>(rank), 1,
                           std::multiplies());
  }
};

/// The least distance in memory that a step along each dimension means for a load that has strides.
PerDimension<double> least_strides(const Schedule& schedule) {
  PerDimension<double> least;
  least.fill(std::numeric_limits<double>::infinity());
  for (const Schedule::Step& load : schedule.steps()) {
    if (load.kind != Schedule::Step::Kind::load || load.is_own || load.node->shape.rank == 0) continue;
    std::ranges::transform(least, strides_at_root(schedule, load), least.begin(), std::ranges::min);
  }
  return least;
}

std::optional<Blocking> choose_blocking(const Schedule& schedule, std::size_t row,
                                        const ElementwisePolicy& policy) {
  const TermShape& shape = schedule.shape();
  Blocking blocking{.group = policy.group};
  blocking.sides.fill(1);
  blocking.order[0] = row;
  for (std::size_t d = shape.rank, place = 1; d-- != 0;) {
    if (d != row) blocking.order[place++] = d;
  }
  // The fastest dimensions are left to the work-items, so that those store whole lines of the cache.
  std::size_t place = 0;
  for (std::size_t span = 1; place < shape.rank && span < 32; ++place)
    span *= shape.extents[blocking.order[place]];
  SmallVector<std::size_t, 8> free;
  for (; place < shape.rank; ++place) {
    if (shape.extents[blocking.order[place]] > 1) free.push_back(blocking.order[place]);
  }
  if (free.empty()) return std::nullopt;
  const bool is_stencil = std::ranges::any_of(schedule.steps(), &Schedule::Step::has_edges);
  if (free.size() > 1 && !is_stencil) {
    const PerDimension<double> strides = least_strides(schedule);
    std::ranges::sort(free, {}, [&](std::size_t d) { return std::pair(strides[d], d); });
  }
  const auto side = [&](std::size_t d, int wanted) {
    return std::cmp_less(shape.extents[d], 2 * wanted) ? static_cast<int>(shape.extents[d]) : wanted;
  };
  const int first = is_stencil && free.size() > 1 ? std::max(policy.runs / 2, 1) : policy.runs;
  // A short dimension goes whole, since its elements may lie side by side.
  blocking.sides[free[0]] = side(free[0], shape.extents[free[0]] < 16 && !is_stencil ? 16 : first);
  const int second = std::max(2 * policy.runs / blocking.sides[free[0]], 1);
  if (free.size() > 1) blocking.sides[free[1]] = side(free[1], second);
  return blocking;
}

void record_block(Frame& frame, const Schedule& schedule, const Blocking& blocking,
                  const Val<unsigned>& number) {
  Builder& k = frame.builder();
  const std::size_t rank = schedule.shape().rank;
  std::vector<Integer> corner(rank);
  Val<bool> is_whole = true;
  Val<unsigned> rest = number;
  for (const std::size_t d : std::span(blocking.order).first(rank)) {
    const auto side = static_cast<unsigned>(blocking.sides[d]);
    const auto extent = cast<unsigned>(extent_in(frame, schedule, d)), count = (extent + (side - 1)) / side;
    const Val<unsigned> quotient = d == blocking.order[rank - 1] ? Val<unsigned>(0U) : k.var(rest / count);
    const auto first = k.var((rest - quotient * count) * side, "first");
    corner[d] = cast<std::int64_t>(first);
    if (side > 1) is_whole = is_whole && first + side <= extent;
    rest = quotient;
  }

  k.if_(is_whole, [&] {
     RunBatch batch(frame, schedule);
     for (int i = 0; i < blocking.size(rank); ++i) {
       std::vector<Integer> indices = corner;
       KnownSteps known;
       for (std::size_t d = 0, left = static_cast<std::size_t>(i); d < rank;
            left /= static_cast<std::size_t>(blocking.sides[d++])) {
         known.before[d] = static_cast<int>(left) % blocking.sides[d];
         known.after[d] = blocking.sides[d] - 1 - known.before[d];
         indices[d] = corner[d] + known.before[d];
       }
       batch.add(position_of(frame, schedule, indices), 1, indices, known);
     }
     batch.store();
   }).else_([&] {
    for (auto i : k.range(0, blocking.size(rank)).unroll(1)) {
      std::vector<Integer> indices = corner;
      Val<bool> exists = true;
      for (int divisor = 1; const std::size_t d : std::span(blocking.order).first(rank)) {
        indices[d] = corner[d] + i / divisor % blocking.sides[d];
        if (blocking.sides[d] > 1) exists = exists && indices[d] < extent_in(frame, schedule, d);
        divisor *= blocking.sides[d];
      }
      k.if_(exists, [&] {
        RunBatch batch(frame, schedule);
        batch.add(position_of(frame, schedule, indices), 1, indices, {});
        batch.store();
      });
    }
  });
}

}  // namespace

bool try_launch_blocks(Call& call, const Schedule& schedule, std::size_t row) {
  if (!schedule.is_narrow() || schedule.is_long()) return false;
  const TermShape& shape = schedule.shape();
  const ElementwisePolicy policy = elementwise_policy(call, ElementwiseForm::indexed, shape.size());
  const std::optional<Blocking> blocking = choose_blocking(schedule, row, policy);
  if (!blocking) return false;

  if (is_explained(call, [&] {
        return join("computes ", shape.text(), " in blocks of ", blocking->size(shape.rank));
      }))
    return true;
  std::size_t blocks = 1;
  call.key(row, blocking->group);
  for (std::size_t d = 0; d < shape.rank; ++d) {
    blocks *= algo::divide_up(shape.extents[d], static_cast<std::size_t>(blocking->sides[d]));
    call.key(blocking->sides[d]);
  }
  const auto blocks_slot = call.value(static_cast<unsigned>(blocks), "blocks");
  const auto group = static_cast<std::size_t>(blocking->group);
  call.launch_by_key(grid(algo::divide_up(blocks, group) * group), [&](Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(group);
    const auto number = k.global_id<unsigned>(0);
    k.if_(number < frame.value(blocks_slot), [&] { record_block(frame, schedule, *blocking, number); });
  });
  return true;
}

}  // namespace kiln::detail::lazy
