#include <bit>

#include "algo/sort_merge_tile.hpp"

namespace kiln::detail::sorting {
namespace {

using Position = std::uint16_t;

// Calls `take(out, source)` for the merged indices [first, last).
void merge_part(Builder& k, const TwoRuns<int>& runs, const Val<int>& first, const Val<int>& last,
                Before<int> before, algo::FunctionRef<void(const Val<int>&, const Val<int>&)> take) {
  auto a = runs.split(k, first, before);
  auto b = k.var(runs.middle + first - a, "b");
  for (auto out : k.range(first, last)) {
    auto takes_b = k.var(a >= runs.middle, "takes_b");
    k.if_(!takes_b && b < runs.end, [&] { takes_b = before(b, a); });
    take(out, select(takes_b, b, a));
    a += cast<int>(!takes_b);
    b += cast<int>(takes_b);
  }
}

Val<int> own_end(const MergeTile& tile) { return min(tile.own_begin() + tile.policy.items, tile.size); }

void wait_for_group(const MergeTile& tile) {
  if (tile.policy.group > 1) tile.k.barrier();
}

Val<bool> source_before(const MergeTile& tile, const Val<std::size_t>& a, const Val<std::size_t>& b) {
  return tile.comparison.before(tile.k, tile.in.keys.from(a).data, tile.in.keys.from(b).data);
}

void write_in_order(const MergeTile& tile, const Local<Position>& order, MergeTile::SourceOf source_of) {
  for (auto i : tile.striped()) {
    const auto source = tile.k.var(source_of(cast<int>(order[i])), "source");
    tile.out.keys.from(tile.index(i)).copy(tile.k, tile.in.keys.from(source));
    tile.out.values.store(tile.index(i), tile.in.values.load(source));
  }
}

}  // namespace

void sort_positions(const MergeTile& tile) {
  Builder& k = tile.k;
  const auto room = static_cast<std::size_t>(tile.policy.tile());
  const auto orders = k.local<Position>(2 * room, "orders");
  const auto order_at = [&](const Val<int>& level) { return orders + (level & 1) * tile.policy.tile(); };
  for (auto i : tile.striped()) orders[i] = cast<Position>(i);
  wait_for_group(tile);

  const int levels = std::countr_zero(room);
  for (auto level : k.range(0, levels)) {
    const Local<Position> from = order_at(level);
    const Local<Position> to = order_at(level + 1);
    const auto before = [&](const Val<int>& a, const Val<int>& b) {
      return source_before(tile, tile.index(cast<int>(from[a])), tile.index(cast<int>(from[b])));
    };
    auto first = k.var(tile.own_begin(), "first");
    k.while_([&] { return first < own_end(tile); },
             [&] {
               const TwoRuns<int> runs = runs_around<int>(first, 1 << level, tile.size);
               const auto last = k.var(min(runs.end, own_end(tile)), "last");
               merge_part(k, runs, first, last, before,
                          [&](const Val<int>& out, const Val<int>& source) { to[out] = from[source]; });
               first = last;
             });
    wait_for_group(tile);
  }
  write_in_order(tile, order_at(levels), [&](const Val<int>& position) { return tile.index(position); });
}

void merge_positions(const MergeTile& tile, const Val<int>& middle, MergeTile::SourceOf source_of) {
  Builder& k = tile.k;
  const auto order = k.local<Position>(static_cast<std::size_t>(tile.policy.tile()), "order");
  k.if_(tile.own_begin() < tile.size, [&] {
    merge_part(
        k, {0, middle, tile.size}, tile.own_begin(), own_end(tile),
        [&](const Val<int>& a, const Val<int>& b) { return source_before(tile, source_of(a), source_of(b)); },
        [&](const Val<int>& out, const Val<int>& source) { order[out] = cast<Position>(source); });
  });
  wait_for_group(tile);
  write_in_order(tile, order, source_of);
}

}  // namespace kiln::detail::sorting
