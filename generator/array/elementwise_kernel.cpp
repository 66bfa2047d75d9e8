// The kernel that runs an array statement for each element.
#include <kiln/algo/sizing.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>

#include <algorithm>
#include <cstdlib>

#include "array/evaluation.hpp"
#include "array/explanation.hpp"
#include "array/kernels.hpp"
#include "array/policy.hpp"

namespace kiln::detail::lazy {
namespace {

/// How elements are distributed. A group takes a tile of consecutive elements of one line. That is a row if
/// the tiling is by rows, and else all elements in row-major order.
struct Tiling {
  std::size_t group = 256;
  std::size_t width = 1;  ///< Elements in a run.
  std::size_t runs = 1;   ///< For each work-item. All are loaded before any is stored.
  bool is_alone = false;  ///< Whether one work-item takes the tile, in loops.
  bool is_by_rows = false;
  std::size_t row_dimension = 0;

  [[nodiscard]] std::size_t tile() const { return group * width * runs; }
  [[nodiscard]] std::size_t key() const {
    return (group << 32U) + (width << 24U) + (runs << 8U) + (is_by_rows ? row_dimension + 1 : 0);
  }
};

/// The dimension in which the first target's elements are closest.
std::size_t fastest_dimension(const Schedule& schedule) {
  const auto store = std::ranges::find(schedule.steps(), Schedule::Step::Kind::store, &Schedule::Step::kind);
  const auto& strides = std::get<Stored>(store->node->what).strides;
  std::size_t best = schedule.shape().rank - 1;
  for (std::size_t d = 0; d < schedule.shape().rank; ++d) {
    const auto& extents = schedule.shape().extents;
    if (extents[d] > 1 && (extents[best] == 1 || std::abs(strides[d]) < std::abs(strides[best]))) best = d;
  }
  return best;
}

Tiling choose_tiling(const Schedule& schedule, const Call& call) {
  bool is_contiguous = !schedule.needs_indices() && !call.has_long_function();
  std::size_t widest = 1;
  for (const Schedule::Step& step : schedule.steps()) {
    if (step.is_access() && step.is_own) widest = std::max(widest, step.node->type->bytes);
    if (step.is_access() && !step.is_own && step.node->shape.rank != 0) is_contiguous = false;
  }

  const ElementwisePolicy policy = elementwise_policy(
      call, is_contiguous ? ElementwiseForm::contiguous : ElementwiseForm::indexed, schedule.shape().size());
  Tiling tiling{.group = static_cast<std::size_t>(policy.group)};
  if (is_contiguous) tiling.width = static_cast<std::size_t>(algo::elements_in(policy.bytes, widest, 16));
  // Each group pays for its wait for a prologue, whose registers also leave room for few groups.
  if (!schedule.is_long() || call.joined_group() != 0) tiling.runs = static_cast<std::size_t>(policy.runs);
  tiling.is_alone = policy.group == 1 && !is_contiguous;
  if (tiling.is_alone)
    tiling.runs = 256 * static_cast<std::size_t>(call.has_long_function() ? 1 : policy.runs);
  // After a prologue, groups go to a CPU's threads in turn, and short tiles would defeat their prefetching.
  constexpr std::size_t long_tile = 16384;
  const auto units = static_cast<std::size_t>(call.target().compute_units);
  if (tiling.is_alone && call.joined_group() != 0 && schedule.shape().size() >= 4 * units * long_tile)
    tiling.runs = long_tile;
  // Rows save each element a division, but short ones would leave most of a group idle.
  const std::size_t long_row = tiling.is_alone ? 8 : 128;
  if (schedule.needs_indices() && schedule.shape().extents[fastest_dimension(schedule)] >= long_row) {
    tiling.is_by_rows = true;
    tiling.row_dimension = fastest_dimension(schedule);
  }
  return tiling;
}

class ElementwiseBody {
 public:
  ElementwiseBody(Frame& frame, const Schedule& schedule, const Tiling& tiling)
      : frame_(frame), k_(frame.builder()), schedule_(schedule), tiling_(tiling) {}

  void record(const Val<std::size_t>& length) {
    k_.require_local_size(tiling_.group);
    const auto start = named("start", find_tile(length) * tiling_.tile());
    if (tiling_.is_alone) return loop_serially(start, min(start + tiling_.tile(), length));
    const auto item = k_.local_id(0);
    if (tiling_.tile() == tiling_.group) {
      const auto i = named("i", start + item);
      k_.if_(i < length, [&] { process(i, 1, 1); });
      return;
    }
    k_.if_(start + tiling_.tile() <= length, [&] {
        process(named("first", start + item * tiling_.width), tiling_.width, tiling_.runs);
      }).else_([&] {
      for (auto i : k_.range(start + item, length, tiling_.group)) process(i, 1, 1);
    });
  }

 private:
  /// The group's tile within its line. Sets the indices of its row.
  Val<std::size_t> find_tile(const Val<std::size_t>& length) {
    if (!tiling_.is_by_rows) return k_.group_id(0);
    const auto tiles = cast<unsigned>((length + (tiling_.tile() - 1)) / tiling_.tile());
    const auto group = k_.group_id<unsigned>(0);
    row_ = other_indices(frame_, schedule_, group / tiles, tiling_.row_dimension, tiling_.row_dimension);
    return group % tiles;
  }

  // Without its edges a stencil reads plain runs of memory, which a CPU's compiler vectorizes. Along a line
  // each index only rises or only falls, so all elements between two interior ones are interior.
  void loop_serially(const Val<std::size_t>& begin, const Val<std::size_t>& end) const {
    if (!has_interior()) {
      for (auto i : k_.range(begin, end)) process(i, 1, 1);
      return;
    }
    auto low = k_.var(begin, "low");
    auto high = k_.var(end, "high");
    k_.while_([&] { return !is_interior(low) && low < end; }, [&] { ++low; });
    k_.while_([&] { return !is_interior(high - 1U) && high > low; }, [&] { --high; });
    for (auto i : k_.range(low, high)) process(i, 1, 1, {.is_interior = true});
    for (auto i : k_.range(begin, end - (high - low))) process(select(i < low, i, i + (high - low)), 1, 1);
  }

  [[nodiscard]] bool has_interior() const {
    const auto steps = schedule_.steps();
    return (tiling_.is_by_rows || !schedule_.needs_indices()) &&
           std::ranges::any_of(steps, &Schedule::Step::has_edges) &&
           std::ranges::count(steps, Schedule::Step::Kind::gather, &Schedule::Step::kind) == 0 &&
           std::ranges::count(steps, Schedule::Step::Kind::loop, &Schedule::Step::kind) == 0;
  }

  [[nodiscard]] Val<bool> is_interior(const Val<std::size_t>& i) const {
    const auto steps = schedule_.steps();
    const auto skip_values = [&](Schedule::Index step) {
      return steps[step].kind == Schedule::Step::Kind::move ? std::nullopt : std::optional<Id>(0);
    };
    algo::Run run(frame_, i, 1);
    const Evaluation moves(schedule_, algo::At{run}, 1, indices_in_row(i), {skip_values});
    Val<bool> is_inside = true;
    for (Schedule::Index step = 0; step < steps.size(); ++step) {
      if (steps[step].has_edges()) is_inside = is_inside && value_in<bool>(k_, moves.value(step));
    }
    return is_inside;
  }

  /// None unless the tiling is by rows.
  [[nodiscard]] std::vector<Integer> indices_in_row(const Val<std::size_t>& i) const {
    std::vector<Integer> indices = row_;
    if (tiling_.is_by_rows) indices[tiling_.row_dimension] = cast<std::int64_t>(i);
    return indices;
  }

  void process(const Val<std::size_t>& first, std::size_t width, std::size_t count,
               const KnownSteps& known = {}) const {
    RunBatch batch(frame_, schedule_);
    for (std::size_t r = 0; r < count; ++r) {
      const Val<std::size_t> i = first + r * tiling_.group * width;
      const std::vector<Integer> indices = indices_in_row(i);
      batch.add(tiling_.is_by_rows ? position_of(frame_, schedule_, indices) : i, static_cast<int>(width),
                indices, known);
    }
    batch.store();
  }

  Frame& frame_;
  Builder& k_;
  const Schedule& schedule_;
  const Tiling& tiling_;
  std::vector<Integer> row_;
};

}  // namespace

void launch_elementwise(Call& call, const Schedule& schedule) {
  if (schedule.needs_indices()) {
    const std::size_t row = fastest_dimension(schedule);
    if (try_launch_transposing(call, schedule, row) || try_launch_blocks(call, schedule, row)) return;
  }
  call.join_prologue();
  const Tiling tiling = choose_tiling(schedule, call);
  const std::size_t size = schedule.shape().size();
  const std::size_t length = tiling.is_by_rows ? schedule.shape().extents[tiling.row_dimension] : size;
  const std::size_t groups = (tiling.is_by_rows ? size / length : 1) * ((length - 1) / tiling.tile() + 1);
  const auto length_slot = call.value(length, "length");
  call.key(tiling.key());
  if (is_explained(call, [&] {
        return join("computes ", schedule.shape().text(), tiling.width > 1 ? " in vectors" : " one by one");
      }))
    return;
  call.launch_by_key(grid(groups * tiling.group), [&](Frame& frame) {
    ElementwiseBody(frame, schedule, tiling).record(frame.value(length_slot));
  });
}

}  // namespace kiln::detail::lazy
