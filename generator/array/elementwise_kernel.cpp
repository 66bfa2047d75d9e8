#include "array/elementwise_kernel.hpp"

#include <kiln/lang/cast.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <deque>

#include "array/evaluation.hpp"

namespace kiln::detail::lazy {
namespace {

/// How elements are dealt out. A group takes a tile of consecutive elements of one line. That is a row if
/// the tiling is by rows, and else all elements in row-major order.
struct Tiling {
  std::size_t group = 256;
  std::size_t width = 1;  ///< Elements in a run.
  std::size_t runs = 1;   ///< For each work-item. All are loaded before any is stored.
  bool is_by_rows = false;
  std::size_t row_dimension = 0;

  [[nodiscard]] std::size_t tile() const { return group * width * runs; }
  [[nodiscard]] std::size_t key() const {
    return (group << 16U) + (width << 8U) + (runs << 4U) + (is_by_rows ? row_dimension + 1 : 0);
  }
};

/// The dimension in which the first target's elements are closest.
std::size_t fastest_dimension(const Schedule& schedule) {
  const auto store = std::ranges::find(schedule.steps(), Schedule::Task::Kind::store, &Schedule::Task::kind);
  const auto& strides = std::get<Stored>(store->node->what).strides;
  std::size_t best = schedule.shape().rank - 1;
  for (std::size_t d = 0; d < schedule.shape().rank; ++d) {
    const auto& extents = schedule.shape().extents;
    if (extents[d] > 1 && (extents[best] == 1 || std::abs(strides[d]) < std::abs(strides[best]))) best = d;
  }
  return best;
}

/// A power of two from 1 to 16.
std::size_t lanes_in(std::size_t vector_bytes, std::size_t element_bytes) {
  return std::clamp<std::size_t>(std::bit_floor(vector_bytes) >> std::bit_width(element_bytes - 1), 1, 16);
}

Tiling choose_tiling(const Schedule& schedule, const Target& target) {
  constexpr std::size_t long_kernel = 48;
  constexpr std::size_t long_row = 128;
  using Kind = Schedule::Task::Kind;
  bool is_contiguous = !schedule.needs_indices();
  std::size_t widest = 1;
  for (const Schedule::Task& step : schedule.steps()) {
    const bool is_access = step.kind == Kind::load || step.kind == Kind::store;
    if (is_access && step.is_own) widest = std::max(widest, step.node->type->bytes);
    if (is_access && !step.is_own && step.node->shape.rank != 0) is_contiguous = false;
  }

  Tiling tiling;
  if (target.kind == DeviceKind::cpu) {
    if (is_contiguous) tiling.width = lanes_in(static_cast<std::size_t>(target.vector_bytes), widest);
  } else if (is_contiguous) {
    tiling.width = lanes_in(16, widest);
  } else if (schedule.steps().size() < long_kernel) {
    tiling.runs = 4;  // One narrow run keeps too few bytes in flight.
  }
  // Rows spare each element a division, but short ones would leave most of a group idle.
  if (schedule.needs_indices() && schedule.shape().extents[fastest_dimension(schedule)] >= long_row) {
    tiling.is_by_rows = true;
    tiling.row_dimension = fastest_dimension(schedule);
    tiling.group = long_row;
  }
  tiling.group = std::min(tiling.group, target.max_group_size);
  return tiling;
}

class ElementwiseBody {
 public:
  ElementwiseBody(algo::Frame& frame, const Schedule& schedule, const Tiling& tiling)
      : frame_(frame), k_(frame.builder()), schedule_(schedule), tiling_(tiling) {}

  void record(const Val<std::size_t>& length) {
    k_.require_local_size(tiling_.group);
    const auto start = named("start", find_tile(length) * tiling_.tile());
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
  [[nodiscard]] Integer extent(std::size_t d) const {
    return frame_.value(algo::ValueSlot<std::int64_t>{schedule_.steps()[Schedule::home].extents + d});
  }

  /// The group's tile within its line. Sets the indices of its row.
  Val<std::size_t> find_tile(const Val<std::size_t>& length) {
    if (!tiling_.is_by_rows) return k_.group_id(0);
    // There are fewer than 2^32 groups, and narrow division is much faster.
    const auto tiles = cast<unsigned>((length + (tiling_.tile() - 1)) / tiling_.tile());
    const auto group = k_.group_id<unsigned>(0);
    Val<unsigned> rest = group / tiles;
    row_.resize(schedule_.shape().rank);
    const std::size_t slowest = tiling_.row_dimension == 0 ? 1 : 0;
    for (std::size_t d = row_.size() - 1; d != slowest; --d) {
      if (d == tiling_.row_dimension) continue;
      row_[d] = rest % cast<unsigned>(extent(d));
      rest = rest / cast<unsigned>(extent(d));
    }
    row_[slowest] = rest;
    return group % tiles;
  }

  void process(const Val<std::size_t>& first, std::size_t width, std::size_t count) const {
    std::deque<algo::Run> runs;
    std::deque<Evaluation> evaluations;
    for (std::size_t r = 0; r < count; ++r) {
      Val<std::size_t> position = first + r * tiling_.group * width;
      std::vector<Integer> indices = row_;
      if (tiling_.is_by_rows) {
        indices[tiling_.row_dimension] = cast<std::int64_t>(position);
        Integer flat = indices[0];
        for (std::size_t d = 1; d < indices.size(); ++d) flat = flat * extent(d) + indices[d];
        position = cast<std::size_t>(flat);
      }
      runs.emplace_back(frame_, position, static_cast<int>(width));
      evaluations.emplace_back(schedule_, algo::At{runs.back()}, static_cast<int>(width), indices);
    }
    for (const Evaluation& evaluation : evaluations) evaluation.store();
    for (algo::Run& run : runs) run.flush();
  }

  algo::Frame& frame_;
  Builder& k_;
  const Schedule& schedule_;
  const Tiling& tiling_;
  std::vector<Integer> row_;
};

}  // namespace

void launch_elementwise(algo::Call& call, const Schedule& schedule) {
  const Tiling tiling = choose_tiling(schedule, call.queue().device().target());
  const std::size_t size = schedule.shape().size();
  const std::size_t length = tiling.is_by_rows ? schedule.shape().extents[tiling.row_dimension] : size;
  const std::size_t groups = (tiling.is_by_rows ? size / length : 1) * ((length - 1) / tiling.tile() + 1);
  const auto length_slot = call.value(length, "length");
  call.key(tiling.key());
  call.launch(grid(groups * tiling.group), [&](algo::Frame& frame) {
    ElementwiseBody(frame, schedule, tiling).record(frame.value(length_slot));
  });
}

}  // namespace kiln::detail::lazy
