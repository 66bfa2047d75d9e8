// The merge sort: tiles are sorted, then runs are merged in pairs. Work is shared out by searching for where
// each tile, and each work-item's part of it, starts in the two runs. Within a tile only positions move.
#include <bit>

#include "algo/sort.hpp"

namespace kiln::detail::sorting {
namespace {

using Position = std::uint16_t;

/// For each place in a tile, the position of the key that goes there.
struct Order {
  Local<Position> positions;
  bool is_padded;  ///< Each work-item writes a run, and without gaps the runs would start in few banks.

  Val<Position>& operator[](const Val<int>& place) const {
    return positions[is_padded ? place + (place >> 6 << 1) : place];
  }
};

/// Whether the key at one index must come before the key at another.
template <class T>
using Before = algo::FunctionRef<Val<bool>(const Val<T>&, const Val<T>&)>;

/// Two sorted runs, [begin, middle) and [middle, end). Of equal keys, the first run's go first.
template <class T>
struct TwoRuns {
  Val<T> begin;
  Val<T> middle;
  Val<T> end;

  /// The first run's next index when the merge is about to write the index `out`.
  [[nodiscard]] Val<T> split(Builder& k, const Val<T>& out, Before<T> before) const {
    auto low = k.var(out - min(out - begin, end - middle), "low");
    auto high = k.var(min(out, middle), "high");
    k.while_([&] { return low < high; },
             [&] {
               const auto probe = k.var(low + ((high - low) >> 1), "probe");
               const auto is_past = k.var(before(middle + (out - probe) - T{1}, probe));
               high = select(is_past, probe, high);
               low = select(is_past, low, probe + T{1});
             });
    return low;
  }
};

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

/// The runs of `width` keys that are merged into the index `out`.
template <class T>
TwoRuns<T> runs_around(const Val<T>& out, const Val<T>& width, const Val<T>& size) {
  const Val<T> begin = out & ~(width + width - T{1});
  return {begin, min(begin + width, size), min(begin + width + width, size)};
}

/// The pairs that a group merges, by their positions from 0 to `size()`.
class MergeTile {
 public:
  using SourceOf = algo::FunctionRef<Val<std::size_t>(const Val<int>&)>;

  MergeTile(algo::Frame& frame, const MoveArguments& move, const Comparison& comparison,
            const MergePolicy& policy)
      : k_(frame.builder()),
        comparison_(comparison),
        policy_(policy),
        in_(move.source(frame)),
        out_(move.target(frame)),
        staged_(local_column(k_, policy.staged ? policy.tile() : 0, in_.keys.bytes, "tile_keys")),
        begin_(k_.group_id(0) * static_cast<std::size_t>(policy.tile())),
        size_(cast<int>(min(move.size(frame) - begin_, static_cast<std::size_t>(policy.tile())))) {}

  [[nodiscard]] const Val<std::size_t>& begin() const { return begin_; }
  [[nodiscard]] const Val<int>& size() const { return size_; }
  /// The positions that this work-item merges into.
  [[nodiscard]] Val<int> own_begin() const { return k_.local_id<int>(0) * policy_.items; }
  [[nodiscard]] Val<int> own_end() const { return min(own_begin() + policy_.items, size_); }
  /// Visits every position, so that neighbours take neighbours. A whole tile has all its loads in flight.
  void for_each_position(algo::FunctionRef<void(const Val<int>&)> visit) const {
    const Val<int> item = k_.local_id<int>(0);
    const auto loop = [&] {
      for (auto i : k_.range(item, size_, policy_.group)) visit(i);
    };
    if (!policy_.staged) return loop();
    k_.if_(size_ == policy_.tile(), [&] {
        for (int row = 0; row < policy_.items; ++row) visit(item + row * policy_.group);
      }).else_(loop);
  }

  [[nodiscard]] Order make_order(const char* name, std::size_t count) const {
    return {k_.local<Position>(count * static_cast<std::size_t>(policy_.positions()), name),
            policy_.group > 1};
  }

  void barrier() const {
    if (policy_.group > 1) k_.barrier();
  }

  void load(SourceOf source_of) const {
    if (policy_.staged)
      for_each_position([&](const Val<int>& i) { staged_.from(i).copy(k_, in_.keys.from(source_of(i))); });
    barrier();
  }

  [[nodiscard]] Val<bool> before(const Val<int>& a, const Val<int>& b, SourceOf source_of) const {
    if (policy_.staged) return comparison_.before(k_, staged_.from(a).data, staged_.from(b).data);
    return comparison_.before(k_, in_.keys.from(source_of(a)).data, in_.keys.from(source_of(b)).data);
  }

  void write(const Order& order, SourceOf source_of) const {
    for_each_position([&](const Val<int>& i) {
      const auto position = k_.var(cast<int>(order[i]), "position");
      const auto source = source_of(position);
      const Val<std::size_t> place = begin_ + cast<std::size_t>(i);
      if (policy_.staged) {
        out_.keys.from(place).copy(k_, staged_.from(position));
      } else {
        out_.keys.from(place).copy(k_, in_.keys.from(source));
      }
      out_.values.store(place, in_.values.load(source));
    });
  }

 private:
  Builder& k_;
  const Comparison& comparison_;
  const MergePolicy& policy_;
  PairColumns<Global<const std::uint8_t>> in_;
  PairColumns<Global<std::uint8_t>> out_;
  LocalColumn staged_;
  Val<std::size_t> begin_;
  Val<int> size_;
};

/// The launches of one sort.
class MergeSort {
 public:
  MergeSort(const Pairs& pairs, const Comparison& comparison, const MergePolicy& policy)
      : queue_(pairs.keys->queue()),
        comparison_(comparison),
        policy_(policy),
        size_(pairs.keys->size()),
        tile_(static_cast<std::size_t>(policy.tile())),
        buffers_(pairs),
        splits_(queue_, divide_up(size_, tile_), sizeof(std::size_t)) {}

  void run() {
    sort_tiles();
    buffers_.swap();
    for (std::size_t width = tile_; width < size_; width *= 2) {
      find_splits(width);
      merge_runs(width);
      buffers_.swap();
    }
    buffers_.finish();
  }

 private:
  [[nodiscard]] algo::Call start(const char* name) const {
    algo::Call call(queue_, name);
    comparison_.add_to_key(call);
    call.key(policy_.group, policy_.items, policy_.staged);
    return call;
  }

  [[nodiscard]] Grid group_for_each_tile() const {
    const auto group = static_cast<std::size_t>(policy_.group);
    return grid(splits_.region().size() * group).local(group);
  }

  void sort_tiles() const {
    algo::Call call = start("merge_sort_tiles");
    const MoveArguments move(call, buffers_.from(), buffers_.to());
    call.launch(group_for_each_tile(), [&](algo::Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(policy_.group);
      const MergeTile tile(frame, move, comparison_, policy_);
      const auto source_of = [&](const Val<int>& i) { return tile.begin() + cast<std::size_t>(i); };
      const Order orders = tile.make_order("orders", 2);
      const auto order_at = [&](const Val<int>& level) {
        return Order{orders.positions + (level & 1) * policy_.positions(), orders.is_padded};
      };
      tile.for_each_position([&](const Val<int>& i) { orders[i] = cast<Position>(i); });
      tile.load(source_of);

      const int levels = std::countr_zero(tile_);
      for (auto level : k.range(0, levels)) {
        const Order from = order_at(level);
        const Order to = order_at(level + 1);
        const Val<int> width = 1 << level;
        auto first = k.var(tile.own_begin(), "first");
        k.while_([&] { return first < tile.own_end(); },
                 [&] {
                   const TwoRuns<int> runs = runs_around<int>(first, width, tile.size());
                   const auto last = k.var(min(runs.end, tile.own_end()), "last");
                   merge_part(
                       k, runs, first, last,
                       [&](const Val<int>& a, const Val<int>& b) {
                         return tile.before(cast<int>(from[a]), cast<int>(from[b]), source_of);
                       },
                       [&](const Val<int>& out, const Val<int>& source) { to[out] = from[source]; });
                   first = last;
                 });
        tile.barrier();
      }
      tile.write(order_at(levels), source_of);
    });
  }

  void find_splits(std::size_t width) const {
    algo::Call call = start("merge_sort_splits");
    const ColumnArgument in(call, buffers_.from().keys, ColumnArgument::Use::read, "keys");
    const auto splits = call.write<std::size_t>(splits_.region(), algo::Reach::anywhere, "splits");
    const auto size = call.value(size_, "size");
    const auto run = call.value(width, "width");
    call.launch(grid(splits_.region().size()).local(std::min(policy_.group, 64)), [&](algo::Frame& frame) {
      Builder& k = frame.builder();
      const auto tile = k.global_id(0);
      k.if_(tile < frame.write(splits).size(), [&] {
        const SourceColumn keys = in.source(frame);
        const Val<std::size_t> out = tile * tile_;
        const auto split = runs_around(out, frame.value(run), frame.value(size))
                               .split(k, out, [&](const Val<std::size_t>& a, const Val<std::size_t>& b) {
                                 return comparison_.before(k, keys.from(a).data, keys.from(b).data);
                               });
        frame.write(splits)[tile] = split;
      });
    });
  }

  void merge_runs(std::size_t width) const {
    algo::Call call = start("merge_sort_runs");
    const MoveArguments move(call, buffers_.from(), buffers_.to());
    const auto splits = call.read<std::size_t>(splits_.region(), algo::Reach::anywhere, "splits");
    const auto run = call.value(width, "width");
    call.launch(group_for_each_tile(), [&](algo::Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(policy_.group);
      const MergeTile tile(frame, move, comparison_, policy_);
      const auto runs = runs_around(tile.begin(), frame.value(run), move.size(frame));
      const auto size = cast<std::size_t>(tile.size());
      const auto a_begin = k.var(frame.read(splits)[k.group_id(0)], "a_begin");
      const auto b_begin = k.var(runs.middle + (tile.begin() - a_begin), "b_begin");
      auto a_end = k.var(runs.middle, "a_end");
      k.if_(tile.begin() + size < runs.end, [&] { a_end = frame.read(splits)[k.group_id(0) + 1U]; });
      // The clamp keeps a comparator that is no order within the arrays.
      const auto a_size = k.var(cast<int>(clamp(a_end, a_begin, a_begin + size) - a_begin), "a_size");
      const auto source_of = [&](const Val<int>& i) {
        return select(i < a_size, a_begin + cast<std::size_t>(i), b_begin + cast<std::size_t>(i - a_size));
      };
      tile.load(source_of);

      const Order order = tile.make_order("order", 1);
      k.if_(tile.own_begin() < tile.size(), [&] {
        merge_part(
            k, {0, a_size, tile.size()}, tile.own_begin(), tile.own_end(),
            [&](const Val<int>& a, const Val<int>& b) { return tile.before(a, b, source_of); },
            [&](const Val<int>& out, const Val<int>& source) { order[out] = cast<Position>(source); });
      });
      tile.barrier();
      tile.write(order, source_of);
    });
  }

  const Queue& queue_;
  const Comparison& comparison_;
  MergePolicy policy_;
  std::size_t size_;
  std::size_t tile_;
  DoubleBuffer buffers_;
  algo::Scratch splits_;
};

}  // namespace

void merge_sort(const Pairs& pairs, const Comparison& comparison, const MergePolicy& policy) {
  MergeSort(pairs, comparison, policy).run();
}

}  // namespace kiln::detail::sorting
