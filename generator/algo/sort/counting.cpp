// Sorts bytes by counting them, and then writing each value as often as it was found.
#include <kiln/algo/histogram.hpp>
#include <kiln/group/work_group.hpp>

#include "algo/sort/digits.hpp"
#include "algo/sort/sort.hpp"

namespace kiln::detail::sorting {
namespace {

using Count = std::uint64_t;

void count_bytes(const Region& bytes, const Region& counts) {
  Call call(bytes.queue(), "sort_count");
  const auto slot = call.read<std::uint8_t>(bytes);
  const auto key = [&](const algo::At& at) { return cast<Word>(at.element(slot)); };
  algo::count_bins(call, bytes.size(), 1, {key, std::nullopt}, {counts, std::numeric_limits<Count>::max()});
}

/// Where the keys of each rank end. The whole group calls it.
Local<Count> ends_of_ranks(Builder& k, const Span<const Count>& counts, const Val<int>& flip) {
  const WorkGroup group(k);
  const auto ends = k.local<Count>(radix, "ends");
  const int share = radix / group.size();
  const auto first = group.index() * share;
  auto own = k.var(Count{0}, "own");
  for (auto rank : k.range(first, first + share)) {
    own += counts[rank ^ flip];
    ends[rank] = own;
  }
  const auto before = k.var(group.exclusive_scan(own, Count{0}), "before");
  for (auto rank : k.range(first, first + share)) ends[rank] += before;
  k.barrier();
  return ends;
}

void write_bytes(Call& call, const Region& bytes, const Region& counts, int flip) {
  constexpr std::size_t width = 16;
  const Queue& queue = bytes.queue();
  const int group =
      algo::group_for(call, queue.target().kind == DeviceKind::cpu ? 1 : radix, bytes.size(), sizeof(Count));
  const std::size_t tile = width * static_cast<std::size_t>(group);
  const std::size_t groups = algo::groups_for(queue, bytes.size(), group, 8, tile);
  const auto out = call.write<std::uint8_t>(bytes);
  const auto counts_slot = call.read<Count>(counts, algo::Reach::anywhere, "counts");
  const auto flip_slot = call.value(flip, "flip");
  const auto chunk = call.value(divide_up(divide_up(bytes.size(), groups), tile) * tile, "chunk");
  call.key(group);
  call.launch_by_key(grid(groups * static_cast<std::size_t>(group)), [&](Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(group);
    const Local<Count> ends = ends_of_ranks(k, frame.read(counts_slot), frame.value(flip_slot));
    const auto byte_at = [&](const Val<std::size_t>& index) {
      auto rank = k.var(0, "rank");
      for (int step = radix / 2; step != 0; step /= 2)
        rank += select(ends[rank + (step - 1)] <= index, step, 0);
      return rank;
    };
    const auto as_key = [&](const Val<int>& rank) {
      return cast<std::uint8_t>(rank ^ frame.value(flip_slot));
    };
    const auto begin = k.group_id(0) * frame.value(chunk), size = frame.write(out).size();
    auto rank = k.var(0, "rank");
    for (auto first : k.range(begin + k.local_id(0) * width, min(begin + frame.value(chunk), size), tile)) {
      k.if_(ends[rank] <= first, [&] { rank = byte_at(first); });
      k.if_(first + width <= ends[rank], [&] {
         algo::Run run(frame, first, width);
         for (int lane = 0; lane < run.width(); ++lane) run.store(out, lane, as_key(rank));
         run.flush();
       }).else_([&] {
        for (auto i : k.range(first, min(first + width, size))) frame.write(out)[i] = as_key(byte_at(i));
      });
    }
  });
}

}  // namespace

void counting_sort(const Region& keys, KeyKind kind, SortOrder order) {
  const Region counts = algo::scratch_region(keys.queue(), radix, sizeof(Count));
  count_bytes(keys, counts);
  Call call(keys.queue(), "sort_write");
  call.fit_groups(
      [&] { write_bytes(call, keys, counts, static_cast<int>(KeyFormat{1, kind, order}.flip() % radix)); });
}

}  // namespace kiln::detail::sorting
