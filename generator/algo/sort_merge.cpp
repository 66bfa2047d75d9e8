// The merge sort: tiles are sorted, then runs are merged in pairs. Work is shared out by searching for where
// each tile starts in the two runs.
#include <bit>

#include "algo/sort_merge_tile.hpp"

namespace kiln::detail::sorting {
namespace {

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
    // Before an even number of merges, tiles that can be sorted in place spare the last copy.
    const bool is_in_place = policy_.staged && std::bit_width(splits_.region().size() - 1) % 2 == 0;
    sort_tiles(is_in_place ? buffers_.from() : buffers_.to());
    if (!is_in_place) buffers_.swap();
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

  [[nodiscard]] MergeTile own_tile(algo::Frame& frame, const MoveArguments& move) const {
    Builder& k = frame.builder();
    k.require_local_size(policy_.group);
    const Val<std::size_t> begin = k.group_id(0) * tile_;
    return {k,
            comparison_,
            policy_,
            move.source(frame),
            move.target(frame),
            begin,
            cast<int>(min(move.size(frame) - begin, tile_))};
  }

  void sort_tiles(const Pairs& target) const {
    algo::Call call = start("merge_sort_tiles");
    const MoveArguments move(call, buffers_.from(), target);
    call.launch(group_for_each_tile(), [&](algo::Frame& frame) {
      (policy_.staged ? sort_staged : sort_positions)(own_tile(frame, move));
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
      const MergeTile tile = own_tile(frame, move);
      const auto runs = runs_around(tile.begin, frame.value(run), move.size(frame));
      const auto size = cast<std::size_t>(tile.size);
      const auto a_begin = k.var(frame.read(splits)[k.group_id(0)], "a_begin");
      const auto b_begin = k.var(runs.middle + (tile.begin - a_begin), "b_begin");
      auto a_end = k.var(runs.middle, "a_end");
      k.if_(tile.begin + size < runs.end, [&] { a_end = frame.read(splits)[k.group_id(0) + 1U]; });
      // The clamp keeps a comparator that is no order within the arrays.
      const auto a_size = k.var(cast<int>(clamp(a_end, a_begin, a_begin + size) - a_begin), "a_size");
      const auto source_of = [&](const Val<int>& i) {
        return select(i < a_size, a_begin + cast<std::size_t>(i), b_begin + cast<std::size_t>(i - a_size));
      };
      (policy_.staged ? merge_staged : merge_positions)(tile, a_size, source_of);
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
