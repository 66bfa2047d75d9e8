// The kernels of `copy_if`, which number the chosen elements by a scan, by ballots or by counts.
#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/reduce/fold.hpp>
#include <kiln/algo/scan/kernels.hpp>

#include <algorithm>
#include <deque>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

/// Writes the positions in the tile that `bits` choose to `listed`, in order, and returns their number.
Val<int> list_chosen(Builder& k, const Local<std::uint16_t>& listed, const Val<unsigned>& bits, int width,
                     int rows) {
  const WorkGroup group(k);
  const auto bits_of_row = [&](int row) { return bits >> (row * width) & ((1U << width) - 1); };
  auto total = k.var(0, "total");
  // A row has fewer than 2^16 elements, so one scan serves four rows.
  for (int first = 0; first < rows; first += 4) {
    const int count = std::min(rows - first, 4);
    Val<std::uint64_t> counts = 0U;
    for (int i = 0; i < count; ++i)
      counts |= cast<std::uint64_t>(popcount(bits_of_row(first + i))) << (16 * i);
    const auto through = k.var(group.inclusive_scan(counts), "through");
    const auto all = k.var(group.broadcast(through, group.size() - 1), "all");
    for (int i = 0; i < count; ++i) {
      auto place = k.var(total + cast<int>((through - counts) >> (16 * i) & 0xFFFFU), "place");
      const auto position = ((first + i) * group.size() + group.index()) * width;
      for (int lane = 0; lane < width; ++lane) {
        k.if_((bits_of_row(first + i) >> lane & 1U) != 0U, [&] {
          listed[place] = cast<std::uint16_t>(position + lane);
          ++place;
        });
      }
      total += cast<int>(all >> (16 * i) & 0xFFFFU);
    }
  }
  k.barrier();
  return k.uniform(total);
}

/// Ranks the chosen elements in `Rank`, and places them.
template <class Rank>
class Compaction {
 public:
  Compaction(Call& call, std::size_t size, InputSlot<bool> keep, std::size_t room, WriteChosen place,
             const Region& count, Selection selection)
      : call_(call),
        size_(size),
        keep_(keep),
        place_(place),
        selection_(selection),
        room_(call.value(static_cast<Rank>(std::min(room, size)), "room")),
        last_(call.value(size - 1, "last")),
        count_(call.write<std::size_t>(count, Reach::anywhere, "chosen")) {}

  void run(std::size_t element_bytes) {
    call_.fit_groups([&] {
      total_.reset();
      ScanPolicy policy = scan_policy(call_, size_, sizeof(Rank), {.selects = true});
      const int rows = elements_in(policy.bytes, element_bytes, 32);
      const bool can_vote = may_wait(call_.queue().target());
      const auto tile = [&] {
        return static_cast<std::size_t>(policy.group) * static_cast<std::size_t>(rows);
      };
      // These do more for an element than `copy_if`, and gain from tiles of more bytes.
      if (can_vote && selection_ != Selection::copy_if && element_bytes <= 4 && size_ >= 128 * tile())
        policy.group = group_for(call_, 2 * policy.group, size_, sizeof(Rank));
      const bool votes = policy.groups_per_unit == 0 && can_vote && size_ >= tile();
      // Groups that each have a compute unit run together, so they can wait for the last one's count.
      const bool can_await_total =
          votes &&
          std::cmp_less_equal(divide_up(size_, tile()), call_.queue().device().target().compute_units);
      const std::optional<Region> total =
          is_partition() && !can_await_total ? std::optional(count_chosen(element_bytes)) : std::nullopt;
      if (total) total_ = call_.read<std::size_t>(*total, Reach::anywhere, "total");
      if (votes) {
        by_votes(policy, rows);
      } else if (policy.groups_per_unit == 0 && !can_vote && !is_partition()) {
        by_counts(policy, element_bytes);
      } else {
        by_scan();
      }
    });
  }

 private:
  [[nodiscard]] bool is_partition() const { return selection_ == Selection::partition; }

  [[nodiscard]] Region count_chosen(std::size_t element_bytes) const {
    Region total = scratch_region(call_.queue(), 1, sizeof(std::size_t));
    Call call = call_.renamed("count_chosen");
    fold(
        call, size_, [&](const At& at) { return std::tuple<Val<std::size_t>>(cast<std::size_t>(keep_(at))); },
        reduction<std::size_t>(Plus(), std::size_t{0}, total, element_bytes));
    return total;
  }

  // The number chosen in all. Unless it was counted before, the grid's last work-item has it as `own`.
  // Nothing promises that a later group starts, so one that has waited for milliseconds counts for itself.
  [[nodiscard]] Val<Rank> all_chosen(Frame& frame, const TileStatus& status, const Val<Rank>& own) const {
    if (total_) return cast<Rank>(frame.read(*total_)[0]);
    Builder& k = frame.builder();
    const WorkGroup group(k);
    const auto spare = TileStatus::nodes(k.num_groups(0)) * word_bound<Rank>;
    auto word = k.var(status.words.stamped(frame, 0U, false), "word");
    const auto is_missing = [&] { return status.words.is_any_missing(frame, {&word, 1}); };
    k.if_(group.index() == group.size() - 1, [&] {
      k.if_(k.group_id(0) + 1U == k.num_groups(0),
            [&] { status.words.publish(frame, spare, cast<std::uint32_t>(own)); });
      auto polls = k.var(4096, "polls_left");
      k.while_([&] { return is_missing() && polls > 0; },
               [&] {
                 status.words.read(frame, spare, word);
                 --polls;
               });
    });
    word = group.broadcast(word, group.size() - 1);
    auto all = k.var(cast<std::uint32_t>(word), "all_chosen");
    k.if_(is_missing(), [&] {
      all = 0U;
      for (auto i : k.range(k.local_id(0), frame.value(last_) + 1U, k.required_local_size()[0]).unroll(1))
        all += cast<std::uint32_t>(frame.load(keep_, i));
      all = group.reduce(all);
    });
    return cast<Rank>(all);
  }

  void place_within_room(const At& at, const Val<bool>& exists, const Val<Rank>& rank) const {
    place_(at, exists && rank < at.frame().value(room_), rank);
  }

  void by_scan() const {
    const auto flag = [&](const At& at) { return cast<Rank>(keep_(at)); };
    const auto emit = [&](const At& at, const Val<Rank>& chosen) {
      const Frame& frame = at.frame();
      if (total_) {
        const Val<Rank> others_first = cast<Rank>(frame.read(*total_)[0]) + cast<Rank>(at.index());
        place_within_room(at, true, select(keep_(at), chosen - 1U, others_first - chosen));
      } else {
        place_(at, keep_(at) && chosen <= frame.value(room_), chosen - 1U);
      }
      at.builder().if_(at.index() == frame.value(last_), [&] { frame.write(count_)[0] = chosen; });
    };
    Scanner<Rank>(call_, size_, {flag, Combine<Rank>(plus_), emit, nullptr, {.selects = true}}).run();
  }

  // One pass. A warp holds rows of 32 neighbours, so a vote ranks a row, and its chosen lanes write together.
  void by_votes(const ScanPolicy& policy, int rows) const {
    constexpr int lanes = Subgroup::fixed_size;
    const auto tile = static_cast<std::size_t>(policy.group) * static_cast<std::size_t>(rows);
    const std::size_t tiles = divide_up(size_, tile);
    const TileStatus status(call_, tiles, word_bound<Rank>, is_partition());
    call_.key(policy.group, rows, policy.pause);
    call_.launch_by_key(grid(tiles * static_cast<std::size_t>(policy.group)), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(policy.group);
      const Subgroup warp(k);
      const LookBack<Rank> look_back(frame, Combine<Rank>(plus_), status, policy.pause);
      const auto begin = cast<std::size_t>(look_back.tile()) * tile;
      // The last tile moves back until it is whole, and skips what the one before it has.
      const auto start = k.var(kiln::min(begin, frame.value(last_) - (tile - 1)), "start");
      const auto first = k.var(warp.id() * (rows * lanes) + warp.lane(), "first");
      const auto skipped = k.var(cast<int>(begin - start) - first, "skipped");
      auto own_start = k.var(start + cast<std::size_t>(first), "own_start");
      // This shows the compiler that no later row has the first element, which alone has none before it.
      if (selection_ == Selection::unique) own_start &= SIZE_MAX >> 2U;

      std::deque<Run> runs;  // They keep what they load, until it is placed.
      auto kept = k.var(0U, "kept");
      for (int row = 0; row < rows; ++row) {
        const auto index = own_start + static_cast<std::size_t>(row) * lanes;
        const Val<bool> is_chosen = keep_(At{runs.emplace_back(frame, index, 1)});
        kept |= cast<unsigned>(k.var(is_chosen) && row * lanes >= skipped) << row;
      }
      // Otherwise the compiler would keep each row's bit in a register of its own.
      kept = ptx<std::uint32_t>(k, "mov.b32 %0, %1;", kept);

      const Val<Rank> in_warp = warp.reduce(popcount(kept), plus_);
      const OptionalPrefix<Rank> before = look_back.before_warp(in_warp, {k.var(Rank{0}), k.var(true)});
      auto rank = k.var(before.value, "rank");
      Val<Rank> others_first;  // The place of the first row's element, if none before it were chosen.
      if (is_partition())
        others_first =
            k.var(all_chosen(frame, status, rank + in_warp) + cast<Rank>(own_start), "others_first");
      int row = 0;
      for (Run& run : runs) {
        const int offset = row * lanes;
        const Val<bool> is_kept = (kept >> row++ & 1U) != 0U;
        const auto votes = k.var(warp.ballot(is_kept), "votes");
        const auto own = k.var(rank + popcount(votes & warp.lanes_before()), "own");
        if (is_partition()) {
          place_within_room(
              At{run}, offset >= skipped,
              k.var(select(is_kept, own, others_first + static_cast<Rank>(offset) - own), "place"));
        } else {
          place_(At{run}, is_kept && own < frame.value(room_), own);
        }
        rank += popcount(votes);
      }
      k.if_(look_back.tile() + 1U == k.num_groups<unsigned>(0) && k.local_id<int>(0) == policy.group - 1,
            [&] { frame.write(count_)[0] = rank; });
    });
  }

  // One pass without ballots. A tile lists its chosen elements in local memory, and neighbouring work-items
  // then load those again and write them together.
  void by_counts(const ScanPolicy& policy, std::size_t element_bytes) const {
    // An element takes a bit of a register, and two bytes of local memory.
    const int most = elements_in(static_cast<int>(call_.target().local_memory) / 2 / policy.group, 2, 32);
    const int width = elements_in(16, element_bytes, std::min(most, 16));
    const int rows = elements_in(policy.bytes / width, element_bytes, std::min(most / width, 8));
    const int pitch = policy.group * width;
    const auto tile = static_cast<std::size_t>(pitch) * static_cast<std::size_t>(rows);
    const std::size_t tiles = divide_up(size_, tile);
    const TileStatus status(call_, tiles, word_bound<Rank>);
    const auto polls_slot = call_.value(policy.polls, "polls");
    call_.key(policy.group, width, rows);
    call_.launch_by_key(grid(tiles * static_cast<std::size_t>(policy.group)), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(policy.group);
      const auto item = k.local_id<int>(0);
      const auto listed = k.local<std::uint16_t>(tile, "listed");
      Fallback<Rank> fallback(frame, Combine<Rank>(plus_), status, frame.value(polls_slot));
      fallback.for_each_tile([&](const Val<unsigned>& number) {
        const auto start = k.var(cast<std::size_t>(number) * tile, "start");
        const auto total = list_chosen(k, listed, chosen_bits(frame, start, width, rows), width, rows);
        fallback.exchange(cast<Rank>(total), [&](const OptionalPrefix<Rank>& earlier) {
          const auto first = k.var(select(earlier.exists, earlier.value, Rank{0}), "first");
          for (auto i : k.range(item, total, policy.group).unroll(4)) {
            Run run(frame, start + cast<std::size_t>(listed[i]), 1);
            place_(At{run}, first + cast<Rank>(i) < frame.value(room_), first + cast<Rank>(i));
          }
          k.if_(item == 0 && number + 1U == k.num_groups<unsigned>(0),
                [&] { frame.write(count_)[0] = first + cast<Rank>(total); });
        });
      });
    });
  }

  // A bit for each of the work-item's elements of the tile at `start`, in which a row of runs spans the
  // group.
  [[nodiscard]] Val<unsigned> chosen_bits(Frame& frame, const Val<std::size_t>& start, int width,
                                          int rows) const {
    Builder& k = frame.builder();
    const auto lanes = static_cast<std::size_t>(width), pitch = k.required_local_size()[0] * lanes;
    const auto first = k.var(start + k.local_id(0) * lanes, "first");
    auto bits = k.var(0U, "bits");
    k.if_(start + (pitch * static_cast<std::size_t>(rows) - 1) <= frame.value(last_), [&] {
       for (int row = 0; row < rows; ++row) {
         Run run(frame, first + static_cast<std::size_t>(row) * pitch, width);
         for (int lane = 0; lane < width; ++lane)
           bits |= cast<unsigned>(keep_(At{run, lane})) << (row * width + lane);
       }
     }).else_([&] {
      for (auto bit : k.range(0U, static_cast<unsigned>(rows * width)).unroll(4)) {
        const auto index = first + bit / lanes * pitch + bit % lanes;
        const Val<bool> is_chosen = k.var(frame.load(keep_, kiln::min(index, frame.value(last_))));
        bits |= cast<unsigned>(is_chosen && index <= frame.value(last_)) << bit;
      }
    });
    return bits;
  }

  Call& call_;
  std::size_t size_;
  InputSlot<bool> keep_;
  WriteChosen place_;
  Selection selection_;
  Plus plus_;
  ValueSlot<Rank> room_;
  ValueSlot<std::size_t> last_;
  ArraySlot<std::size_t> count_;
  std::optional<ArraySlot<std::size_t>> total_;
};

}  // namespace

void compact(Call& call, std::size_t size, std::size_t element_bytes, InputSlot<bool> keep, std::size_t room,
             WriteChosen place, const Region& count, Selection selection) {
  if (size == 0) return count.fill_with_zeros();
  const StagedOutput destination(call, count, Reach::anywhere);
  if (size <= std::numeric_limits<std::uint32_t>::max()) {
    Compaction<std::uint32_t>(call, size, keep, room, place, destination.region(), selection)
        .run(element_bytes);
  } else {
    Compaction<std::uint64_t>(call, size, keep, room, place, destination.region(), selection)
        .run(element_bytes);
  }
  destination.commit();
}

Region count_region(const char* what, const Slice<std::size_t>& count) {
  require_size(what, count.size(), 1);
  return region_of(count);
}

void require_room(const char* name, std::size_t count, std::size_t room) {
  if (count <= room) return;
  throw UsageError(join(name, " chose ", count, " elements, but the output has room for only the first ",
                        room, "; pass a larger output"));
}

}  // namespace kiln::detail::algo
