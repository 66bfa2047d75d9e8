// The kernel for a statement with transposed operands, which it reads through tiles in local memory.
#include <kiln/algo/sizing.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>

#include <algorithm>
#include <array>
#include <bit>

#include "array/evaluation.hpp"
#include "array/explanation.hpp"
#include "array/kernels.hpp"
#include "array/policy.hpp"

namespace kiln::detail::lazy {
namespace {

constexpr std::size_t least_side = 16;
// Rows that are shorter still are read from so few lines of the cache that they need no tile.
constexpr std::size_t least_strip = 8;

struct TransposedLoads {
  std::size_t row = 0;     ///< The target's fastest dimension.
  std::size_t column = 0;  ///< The loads' fastest dimension.
  SmallVector<Schedule::Index, 8> loads;
  std::size_t bytes = 0;  ///< Of one element of each of the loads.
  std::size_t widest = 1;
};

TransposedLoads find_transposed_loads(const Schedule& schedule, std::size_t row, std::size_t room) {
  TransposedLoads transposed;
  transposed.row = row;
  const TermShape& shape = schedule.shape();
  for (Schedule::Index step = 0; step < schedule.steps().size(); ++step) {
    const Schedule::Step& load = schedule.steps()[step];
    if (load.kind != Schedule::Step::Kind::load) continue;
    const PerDimension<double> strides = strides_at_root(schedule, load);
    std::size_t fastest = row;
    for (std::size_t d = 0; d < shape.rank; ++d) {
      if (shape.extents[d] >= least_side && strides[d] != 0 && strides[d] < strides[fastest]) fastest = d;
    }
    const std::size_t bytes = load.node->type->bytes;
    const bool fits = (transposed.bytes + bytes) * least_side * (least_side + 1) <= room;
    if (fastest == row || !fits || (!transposed.loads.empty() && fastest != transposed.column)) continue;
    transposed.column = fastest;
    transposed.loads.push_back(step);
    transposed.bytes += bytes;
    transposed.widest = std::max(transposed.widest, bytes);
  }
  return transposed;
}

struct TileShape {
  int width;  ///< Along the target's rows.
  int height;
  int group;
  int runs;

  /// With this padding, the elements that neighbouring work-items take are in different banks both ways.
  [[nodiscard]] int pitch() const { return height + (width < 16 ? algo::divide_up(32, width) : 1); }
  [[nodiscard]] std::size_t slots() const {
    return static_cast<std::size_t>(width) * static_cast<std::size_t>(pitch());
  }
};

class TransposingBody {
 public:
  TransposingBody(Frame& frame, const Schedule& schedule, const TransposedLoads& transposed,
                  const TileShape& tile_shape)
      : frame_(frame),
        k_(frame.builder()),
        schedule_(schedule),
        transposed_(transposed),
        tile_shape_(tile_shape) {}

  void record() {
    k_.require_local_size(tile_shape_.group);
    find_corner();
    for (const Schedule::Index load : transposed_.loads)
      tiles_.push_back(type_of_step(load).make_tile(k_, tile_shape_.slots()));

    for_each_point(transposed_.column, transposed_.row, tile_shape_.runs,
                   [&](Points points) { stage(points); });
    if (tile_shape_.group > 1) k_.barrier();
    for_each_point(transposed_.row, transposed_.column, schedule_.is_long() ? 1 : tile_shape_.runs,
                   [&](Points points) { process(points); });
  }

 private:
  struct Point {
    std::vector<Integer> indices;
    Val<int> in_tile;
  };
  using Points = std::span<const Point>;

  [[nodiscard]] const ElementType& type_of_step(Schedule::Index step) const {
    return *schedule_.steps()[step].node->type;
  }

  [[nodiscard]] int side(std::size_t d) const {
    return d == transposed_.row ? tile_shape_.width : tile_shape_.height;
  }

  void find_corner() {
    const auto count = [&](std::size_t d) {
      return cast<unsigned>(cast<std::size_t>(extent_in(frame_, schedule_, d) - 1) /
                            static_cast<std::size_t>(side(d))) +
             1U;
    };
    const auto group = k_.group_id<unsigned>(0);
    const auto across = count(transposed_.row);
    const auto down = count(transposed_.column);
    corner_ = other_indices(frame_, schedule_, group / across / down, transposed_.row, transposed_.column);
    corner_[transposed_.row] = cast<std::int64_t>(group % across) * tile_shape_.width;
    corner_[transposed_.column] = cast<std::int64_t>(group / across % down) * tile_shape_.height;
  }

  [[nodiscard]] Point point_at(std::size_t inner, std::size_t outer, const Val<int>& i,
                               const Val<int>& j) const {
    const int pitch = tile_shape_.pitch();
    Point point{corner_, inner == transposed_.column ? j * pitch + i : i * pitch + j};
    point.indices[inner] += i;
    point.indices[outer] += j;
    return point;
  }

  [[nodiscard]] Val<int> left(std::size_t d) const {
    return cast<int>(min(extent_in(frame_, schedule_, d) - corner_[d], side(d)));
  }

  /// Visits the tile's elements, `runs` at a time. Neighbouring work-items differ in the dimension `inner`.
  void for_each_point(std::size_t inner, std::size_t outer, int runs, FunctionRef<void(Points)> visit) const {
    if (std::cmp_less(tile_shape_.width, least_side))
      return for_each_point_of_strip(inner, outer, runs > 1, visit);
    const int side = tile_shape_.width;
    const int across = std::min(tile_shape_.group, side);
    const int down = tile_shape_.group / across;
    const auto item = k_.local_id<unsigned>(0);
    const auto own_inner = cast<int>(item % static_cast<unsigned>(across));
    const auto own_outer = cast<int>(item / static_cast<unsigned>(across));
    const auto visit_from = [&](const Val<int>& i, const Val<int>& j, int count) {
      visit(algo::tabulate(count, [&](int r) { return point_at(inner, outer, i, j + r * down); }));
    };

    const int batch = std::min(runs, side / down);
    k_.if_(left(inner) == side && left(outer) == side, [&] {
        for (auto j : k_.range(0, side, down * batch)) {
          for (auto i : k_.range(0, side, across)) visit_from(own_inner + i, own_outer + j, batch);
        }
      }).else_([&] {
      for (auto j : k_.range(own_outer, left(outer), down)) {
        for (auto i : k_.range(own_inner, left(inner), across)) visit_from(i, j, 1);
      }
    });
  }

  /// The same for a strip: a tile of whole short rows, through which the work-items count in order.
  void for_each_point_of_strip(std::size_t inner, std::size_t outer, bool at_once,
                               FunctionRef<void(Points)> visit) const {
    const int count = tile_shape_.width * tile_shape_.height / tile_shape_.group;
    const auto length = static_cast<unsigned>(side(inner));
    const auto place = [&](const Val<int>& turn) {
      const auto number = cast<unsigned>(k_.local_id<int>(0) + turn * tile_shape_.group);
      return std::pair(cast<int>(number % length), cast<int>(number / length));
    };
    const auto one_by_one = [&] {
      for (auto turn : k_.range(0, count)) {
        const auto at = place(turn);
        k_.if_(at.first < left(inner) && at.second < left(outer),
               [&] { visit(std::array{point_at(inner, outer, at.first, at.second)}); });
      }
    };
    if (!at_once) return one_by_one();
    k_.if_(left(transposed_.column) == tile_shape_.height, [&] {
        visit(algo::tabulate(count, [&](int turn) {
          const auto [i, j] = place(turn);
          return point_at(inner, outer, i, j);
        }));
      }).else_(one_by_one);
  }

  void stage(Points points) const {
    std::vector<bool> is_needed(schedule_.steps().size());
    for (auto step : transposed_.loads) {
      for (; step != Schedule::root; step = schedule_.steps()[step].index_step) is_needed[step] = true;
    }
    const auto skip_others = [&](Schedule::Index step) {
      return is_needed[step] ? std::nullopt : std::optional<Id>(0);
    };
    RunBatch batch(frame_, schedule_);
    for (const Point& point : points) {
      batch.add(position_of(frame_, schedule_, point.indices), 1, point.indices, {skip_others});
    }
    for (std::size_t t = 0; t < tiles_.size(); ++t) {
      const Schedule::Index load = transposed_.loads[t];
      for (std::size_t r = 0; r < points.size(); ++r)
        type_of_step(load).store_tile(k_, tiles_[t].get(), points[r].in_tile, batch[r].value(load));
    }
  }

  void process(Points points) const {
    RunBatch batch(frame_, schedule_);
    for (const Point& point : points) {
      const auto from_tiles = [&](Schedule::Index step) -> std::optional<Id> {
        const auto t =
            static_cast<std::size_t>(std::ranges::find(transposed_.loads, step) - transposed_.loads.begin());
        if (t == tiles_.size()) return std::nullopt;
        return type_of_step(step).load_tile(k_, tiles_[t].get(), point.in_tile);
      };
      batch.add(position_of(frame_, schedule_, point.indices), 1, point.indices, {from_tiles});
    }
    batch.store();
  }

  Frame& frame_;
  Builder& k_;
  const Schedule& schedule_;
  const TransposedLoads& transposed_;
  TileShape tile_shape_;
  std::vector<Integer> corner_;
  std::vector<std::shared_ptr<const void>> tiles_;
};

TileShape square_tile(const ElementwisePolicy& policy, const TransposedLoads& transposed, std::size_t width,
                      std::size_t height, std::size_t room) {
  std::size_t side = std::bit_floor(std::max(
      std::min({static_cast<std::size_t>(policy.bytes) / transposed.widest, width, height}), least_side));
  while (transposed.bytes * side * (side + 1) > room) side /= 2;
  // A wide tile pays on a GPU only if it divides the array. Otherwise too much work lies in the slower edge
  // tiles.
  while (policy.group > 1 && side * transposed.widest > 128 && side > least_side &&
         (width % side != 0 || height % side != 0)) {
    side /= 2;
  }
  return {static_cast<int>(side), static_cast<int>(side), policy.group, policy.runs};
}

}  // namespace

bool try_launch_transposing(Call& call, const Schedule& schedule, std::size_t row) {
  const TermShape& shape = schedule.shape();
  const std::size_t width = shape.extents[row];
  if (width < least_strip) return false;
  const std::size_t room = call.queue().device().target().local_memory / 4 * 3;
  const TransposedLoads transposed = find_transposed_loads(schedule, row, room);
  if (transposed.loads.empty()) return false;

  const ElementwisePolicy policy = elementwise_policy(call, ElementwiseForm::transposed, shape.size());
  const std::size_t height = shape.extents[transposed.column];
  const bool is_strip = width < least_side;
  const TileShape tile = is_strip
                             ? TileShape{static_cast<int>(width), policy.group, policy.group, policy.runs}
                             : square_tile(policy, transposed, width, height, room);
  // With few strips to a line, too much work would lie in the slower ones at the edge.
  if (is_strip &&
      (policy.group < 32 || std::cmp_less(height, 4 * tile.height) || transposed.bytes * tile.slots() > room))
    return false;

  if (is_explained(call,
                   [&] { return join("computes ", shape.text(), " in tiles that transpose an operand"); }))
    return true;
  if (!is_strip && policy.group == 1 &&
      try_launch_transposing_copy(call, schedule, row, transposed.column, tile.width))
    return true;

  call.key(tile.width, tile.height, tile.group, tile.runs, row, transposed.column, transposed.loads.size());
  for (const Schedule::Index load : transposed.loads) call.key(load);
  const std::size_t groups = shape.size() / width / height *
                             algo::divide_up(width, static_cast<std::size_t>(tile.width)) *
                             algo::divide_up(height, static_cast<std::size_t>(tile.height));
  call.launch_by_key(grid(groups * static_cast<std::size_t>(tile.group)),
                     [&](Frame& frame) { TransposingBody(frame, schedule, transposed, tile).record(); });
  return true;
}

}  // namespace kiln::detail::lazy
