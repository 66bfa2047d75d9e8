// Sorts or merges a tile by moving only the positions of its keys.
#include <bit>
#include <optional>

#include "algo/sort/merge_tile.hpp"

namespace kiln::detail::sorting {
namespace {

using Position = std::uint16_t;

/// A tile of which only the positions move.
class PositionTile {
 public:
  using Take = FunctionRef<void(const Val<int>&, const Val<int>&)>;
  using RunsAround = FunctionRef<TwoRuns<int>(const Val<int>&)>;

  PositionTile(const MergeTile& tile, MergeTile::SourceOf source_of)
      : tile_(tile), k_(tile.k), source_of_(source_of) {
    if (tile.policy.group > 1) check_.emplace(tile);
  }

  void wait() const {
    if (check_) k_.barrier();
  }

  [[nodiscard]] Val<bool> before(const Val<int>& a, const Val<int>& b) const {
    return tile_.comparison.in_global(k_, tile_.key_at(source_of_(a)).data, tile_.key_at(source_of_(b)).data);
  }

  /// Calls `take(out, source)` for this work-item's positions, which may span several pairs of short runs.
  void merge(RunsAround runs_at, Before<int> is_before, Take take) const {
    const auto own_end = k_.var(min(tile_.own_begin() + tile_.policy.items, tile_.size), "own_end");
    auto first = k_.var(tile_.own_begin(), "first");
    auto a = k_.var(0, "a");
    k_.while_([&] { return first < own_end; },
              [&] {
                const TwoRuns<int> runs = runs_at(first);
                const auto last = k_.var(min(runs.end, own_end), "last");
                a = runs.split(k_, first, is_before);
                if (check_) check_->begin_at(a);
                auto b = k_.var(runs.middle + first - a, "b");
                for (auto out : k_.range(first, last)) {
                  auto takes_b = k_.var(a >= runs.middle, "takes_b");
                  k_.if_(!takes_b && b < runs.end, [&] { takes_b = is_before(b, a); });
                  take(out, select(takes_b, b, a));
                  a += cast<int>(!takes_b);
                  b += cast<int>(takes_b);
                }
                first = last;
              });
    wait();
    if (check_) check_->end_at(a, runs_at(tile_.own_begin()).end);
    wait();
  }

  void write(const Local<Position>& order) const {
    for (auto i : tile_.striped()) {
      auto position = k_.var(cast<int>(order[i]), "position");
      if (check_) position = select(check_->has_failed(), i, position);
      tile_.copy(i, k_.var(source_of_(position), "source"));
    }
  }

 private:
  const MergeTile& tile_;
  Builder& k_;
  MergeTile::SourceOf source_of_;
  std::optional<SplitCheck> check_;  ///< A work-item that is alone needs none.
};

}  // namespace

void sort_positions(const MergeTile& tile) {
  Builder& k = tile.k;
  const auto source_of = [&](const Val<int>& position) { return tile.index(position); };
  const PositionTile positions(tile, source_of);
  const auto room = static_cast<std::size_t>(tile.policy.tile());
  const auto orders = k.local<Position>(2 * room, "orders");
  const auto order_at = [&](const Val<int>& level) { return orders + (level & 1) * tile.policy.tile(); };
  for (auto i : tile.striped()) orders[i] = cast<Position>(i);
  positions.wait();

  const int levels = std::countr_zero(room);
  for (auto level : k.range(0, levels)) {
    const Local<Position> from = order_at(level);
    const Local<Position> to = order_at(level + 1);
    positions.merge([&](const Val<int>& out) { return runs_around<int>(out, 1 << level, tile.size); },
                    [&](const Val<int>& a, const Val<int>& b) {
                      return positions.before(cast<int>(from[a]), cast<int>(from[b]));
                    },
                    [&](const Val<int>& out, const Val<int>& source) { to[out] = from[source]; });
  }
  positions.write(order_at(levels));
}

void merge_positions(const MergeTile& tile, const Val<int>& middle, MergeTile::SourceOf source_of) {
  const PositionTile positions(tile, source_of);
  const auto order = tile.k.local<Position>(static_cast<std::size_t>(tile.policy.tile()), "order");
  positions.merge([&](const Val<int>& /*out*/) { return TwoRuns<int>{0, middle, tile.size}; },
                  [&](const Val<int>& a, const Val<int>& b) { return positions.before(a, b); },
                  [&](const Val<int>& out, const Val<int>& source) { order[out] = cast<Position>(source); });
  positions.write(order);
}

}  // namespace kiln::detail::sorting
