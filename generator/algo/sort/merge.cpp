// Launches the merge sort, which sorts tiles and then merges runs in pairs.
#include <bit>

#include "algo/registers.hpp"
#include "algo/sort/merge_tile.hpp"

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
        splits_(algo::scratch_region(queue_, divide_up(size_, tile_), sizeof(std::size_t))),
        disordered_(algo::scratch_region(queue_, 1, sizeof(Word))) {}

  void run() {
    // Before an even number of merges, tiles that can be sorted in place save the last copy.
    const bool is_in_place = policy_.staged && std::bit_width(splits_.size() - 1) % 2 == 0;
    sort_tiles(is_in_place ? buffers_.from() : buffers_.to());
    if (!is_in_place) buffers_.swap();
    for (Word pass = 1; tile_ << (pass - 1) < size_; ++pass) {
      find_splits(pass);
      merge_runs(pass);
      buffers_.swap();
    }
    buffers_.finish();
  }

 private:
  [[nodiscard]] Call start(const char* name) const {
    Call call(queue_, name);
    call.key(reinterpret_cast<std::uintptr_t>(comparison_.key_type));
    call.key_function<Global<const std::uint8_t>, Global<const std::uint8_t>>(comparison_.in_global);
    call.key(policy_.group, policy_.items, policy_.staged);
    return call;
  }

  [[nodiscard]] Grid group_for_each_tile() const {
    const auto group = static_cast<std::size_t>(policy_.group);
    return grid(splits_.size() * group).local(group);
  }

  [[nodiscard]] MergeTile own_tile(Frame& frame, const MoveArguments& move) const {
    Builder& k = frame.builder();
    algo::require_tile_group(k, policy_.group);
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
    Call call = start("merge_sort_tiles");
    const MoveArguments move(call, buffers_.from(), target);
    const auto disordered = call.write<Word>(disordered_, algo::Reach::anywhere, "disordered");
    call.launch_by_key(group_for_each_tile(), [&](Frame& frame) {
      frame.builder().if_(frame.builder().global_id(0) == 0U, [&] { frame.write(disordered)[0] = 0U; });
      (policy_.staged ? sort_staged : sort_positions)(own_tile(frame, move));
    });
  }

  // Under a comparator that is not a strict weak order, the searches of two tiles may claim the same keys. So
  // a group also finds the split after its last one, to compare neighbours. A pass whose splits disagree
  // leaves each pair in its tile.
  void find_splits(Word pass) const {
    Call call = start("merge_sort_splits");
    const ColumnArgument in(call, buffers_.from().keys, ColumnArgument::Use::read, "keys");
    const auto splits = call.write<std::size_t>(splits_, algo::Reach::anywhere, "splits");
    const auto disordered = call.write<Word>(disordered_, algo::Reach::anywhere, "disordered");
    const auto size = call.value(size_, "size");
    const auto number = call.value(pass, "pass");
    const auto run = call.value(tile_ << (pass - 1), "width");
    const auto group = static_cast<std::size_t>(std::min(policy_.group, 64));
    const std::size_t tiles = std::max<std::size_t>(group - 1, 1);
    call.launch_by_key(grid(divide_up(splits_.size(), tiles) * group), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(group);
      const SourceColumn keys = in.source(frame);
      const auto before = [&](const Val<std::size_t>& a, const Val<std::size_t>& b) {
        return comparison_.in_global(k, keys.from(a).data, keys.from(b).data);
      };
      const auto runs_at = [&](const Val<std::size_t>& out) {
        return runs_around(out, frame.value(run), frame.value(size));
      };
      const auto found = k.local<std::size_t>(tiles + 1, "found");
      const auto first = k.group_id(0) * tiles;
      const auto item = k.local_id(0);
      for (auto i : k.range(item, tiles + 1, group).unroll(1)) {
        const Val<std::size_t> out = (first + i) * tile_;
        k.if_(out < frame.value(size), [&] { found[i] = runs_at(out).split(k, out, before); });
      }
      if (group > 1) k.barrier();
      const Val<std::size_t> out = (first + item) * tile_;
      k.if_(item < tiles && out < frame.value(size), [&] {
        frame.write(splits)[first + item] = found[item];
        k.if_(out + tile_ < runs_at(out).end, [&] {
          k.if_(found[item + 1U] - found[item] > tile_,
                [&] { atomic_xchg(frame.write(disordered)[0], frame.value(number)); });
        });
      });
    });
  }

  void merge_runs(Word pass) const {
    Call call = start("merge_sort_runs");
    const MoveArguments move(call, buffers_.from(), buffers_.to());
    const auto splits = call.read<std::size_t>(splits_, algo::Reach::anywhere, "splits");
    const auto disordered = call.read<Word>(disordered_, algo::Reach::anywhere, "disordered");
    const auto number = call.value(pass, "pass");
    const auto run = call.value(tile_ << (pass - 1), "width");
    call.launch_by_key(group_for_each_tile(), [&](Frame& frame) {
      Builder& k = frame.builder();
      const MergeTile tile = own_tile(frame, move);
      const auto runs = runs_around(tile.begin, frame.value(run), move.size(frame));
      const auto size = cast<std::size_t>(tile.size);
      // All three loads are in flight together.
      const Span<const std::size_t> found = frame.read(splits);
      auto a_begin = k.var(found[k.group_id(0)], "a_begin");
      const auto next = k.var(found[min(k.group_id(0) + 1U, found.size() - 1U)], "next");
      const auto is_copied = k.var(frame.read(disordered)[0] == frame.value(number), "is_copied");
      auto a_end = k.var(select(tile.begin + size < runs.end, next, runs.middle), "a_end");
      a_begin = select(is_copied, min(tile.begin, runs.middle), a_begin);
      a_end = select(is_copied, min(tile.begin + size, runs.middle), a_end);
      const auto b_begin = k.var(runs.middle + (tile.begin - a_begin), "b_begin");
      const auto a_size = k.var(cast<int>(a_end - a_begin), "a_size");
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
  Region splits_;
  Region disordered_;  ///< The number of the last pass whose splits could not be used, or 0.
};

}  // namespace

void merge_sort(const Pairs& pairs, const Comparison& comparison, const MergePolicy& policy) {
  MergeSort(pairs, comparison, policy).run();
}

}  // namespace kiln::detail::sorting
