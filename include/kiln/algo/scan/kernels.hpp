// The kernels of a scan, in one pass or in two.
#pragma once

#include <kiln/algo/prefetch.hpp>
#include <kiln/algo/reduce/segments.hpp>
#include <kiln/algo/scan/fallback.hpp>
#include <kiln/algo/scan/look_back.hpp>
#include <kiln/algo/scan/policy.hpp>

#include <vector>

namespace kiln::detail::algo {

/// Scans `size` elements, of which there is at least one. `call` holds the arguments of `load` and `emit`.
template <class T>
void scan(Call& call, std::size_t size, const ScanSpec<T>& spec);

/// The launches of one scan, of which only the last one emits.
template <class T>
class Scanner {
 public:
  Scanner(Call& call, std::size_t size, const ScanSpec<T>& spec)
      : call_(call),
        spec_(spec),
        size_(size),
        policy_(scan_policy(call, size, sizeof(T), spec.input)),
        group_(static_cast<std::size_t>(policy_.group)) {}

  // NOLINTNEXTLINE(misc-no-recursion): the totals of many groups are scanned too
  void run() {
    if (policy_.groups_per_unit != 0) {
      in_two_passes();
    } else if (may_wait(call_.queue().target())) {
      with_look_back();
    } else if constexpr (sizeof(T) <= largest_for_fallback) {
      with_fallback();
    }
  }

 private:
  void add_arguments(int items) {
    if (!spec_.is_op_in_key) spec_.op.add_to_key(call_);
    call_.key(policy_.group, items, policy_.pause, spec_.initial != nullptr);
    size_slot_ = call_.value(size_, "size");
    if (spec_.initial != nullptr) initial_slot_ = call_.value(*spec_.initial, "initial");
  }

  [[nodiscard]] OptionalPrefix<T> initial(Frame& frame) const {
    Builder& k = frame.builder();
    const bool exists = spec_.initial != nullptr;
    return {k.var(exists ? frame.value(initial_slot_) : Val<T>()), k.var(exists)};
  }

  // The first pass reduces each group's chunk but the last, in halves so that it too fills the device.
  // NOLINTNEXTLINE(misc-no-recursion)
  void in_two_passes() {
    const Queue& queue = call_.queue();
    const int width = elements_in(policy_.bytes, sizeof(T), 16);
    const std::size_t tile = group_ * static_cast<std::size_t>(width);
    const std::size_t most = groups_for(queue, size_, policy_.group, policy_.groups_per_unit, 2 * tile);
    const std::size_t chunk = divide_up(divide_up(size_, most), 2 * tile) * 2 * tile;
    const std::size_t groups = divide_up(size_, chunk);
    const Region halves = scratch_region(queue, 2 * groups, sizeof(T));
    if (groups > 1) {
      Call first = call_.renamed("scan_totals");
      SegmentPass pass(first, {.length = (groups - 1) * chunk}, sizeof(T));
      pass.part_length = chunk / 2;
      reduce_parts<T>(first, pass, spec_.load, spec_.op, nullptr, halves);
    }
    // Each group combines the totals before it, unless there are so many that a scan does better.
    const bool is_scanned = groups > 256 && groups > 8 * group_;
    if (is_scanned) scan_in_place(halves.slice(0, 2 * (groups - 1)));
    add_arguments(width);
    const auto reach_slot = call_.value(is_scanned ? 1 : 2 * groups, "reach");
    const auto chunk_slot = call_.value(chunk, "stretch");
    const auto halves_slot = call_.read<T>(halves, Reach::anywhere, "halves");
    call_.launch_by_key(grid(groups * group_), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(group_);
      OptionalPrefix<T> carry = initial(frame);
      const auto earlier = 2U * k.group_id(0);
      const auto count = kiln::min(earlier, frame.value(reach_slot));
      k.if_(count != 0U, [&] {
        const PartReducer<T> reducer(frame, as_input(halves_slot), spec_.op, 8, false);
        const Val<T> total = group_ == 1 ? reducer.by_item(earlier - count, count, 1U)[0]
                                         : reducer.by_group({earlier - count, count, 1U, 0U});
        carry = {carry.then(k, spec_.op, total), true};
      });
      const auto begin = k.group_id(0) * frame.value(chunk_slot);
      scan_chunk(frame, width, begin, kiln::min(begin + frame.value(chunk_slot), frame.value(size_slot_)),
                 carry);
    });
  }

  // Small terms that were added to one large carry would all be rounded alike, or be lost. So a few tiles are
  // summed by themselves, and those sums pairwise.
  void scan_chunk(Frame& frame, int width, const Val<std::size_t>& begin, const Val<std::size_t>& end,
                  const OptionalPrefix<T>& before) const {
    Builder& k = frame.builder();
    const std::size_t tile = group_ * static_cast<std::size_t>(width);
    OptionalPrefix<T> carry{k.var(before.value, "carry"), k.var(before.exists)};
    const auto scan_tile = [&](const Val<std::size_t>& start) {
      const auto size = frame.value(size_slot_);
      ScanShare<T> share(frame, spec_, start + k.local_id(0) * static_cast<std::size_t>(width), 0, 1, width,
                         size, start + tile <= size);
      const Val<T> total = finish_in_group(k, share, carry);
      share.emit();
      return total;
    };
    if (!spec_.op.rounds()) {
      for (auto start : k.range(begin, end, tile)) {
        const Val<T> total = scan_tile(start);
        carry = {carry.then(k, spec_.op, total), true};
      }
      return;
    }
    Pairwise<T> chains(k, spec_.op);
    for (auto first : k.range(begin, end, longest_chain * tile).named("first")) {
      const OptionalPrefix<T> before_chain{k.var(carry.value), k.var(carry.exists)};
      auto chain = k.var(Val<T>(), "chain");
      for (auto start : k.range(first, kiln::min(first + longest_chain * tile, end), tile)) {
        const Val<T> total = scan_tile(start);
        chain = collective::combine_if(k, start != first, spec_.op, chain, total);
        carry = {before_chain.then(k, spec_.op, chain), true};
      }
      auto all = k.var(chain, "all");
      chains.prepend_all({&all, 1});
      chains.push({&chain, 1});
      carry = {before.then(k, spec_.op, all), true};
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void scan_in_place(const Region& totals) const {
    Call call(call_.queue(), "scan_of_totals");
    const ArraySlot<T> slot = call.write<T>(totals);
    const auto store = [&](const At& at, const Val<T>& result) { at.store(slot, result); };
    scan<T>(call, totals.size(), {as_input(slot), spec_.op, store, nullptr, {.is_overwritten = true}});
  }

  // Returns the tile's total.
  Val<T> finish_in_group(Builder& k, ScanShare<T>& share, const OptionalPrefix<T>& carry) const {
    if (group_ == 1) {
      const Val<T> total = k.var(share.total(0));
      share.finish(0, carry);
      return total;
    }
    const auto item = k.local_id<int>(0);
    const auto ends = k.local<T>(group_, "ends");
    ends[item] = WorkGroup(k).inclusive_scan(share.total(0), spec_.op);
    k.barrier();
    share.finish(0, carry.then(k, spec_.op, OptionalPrefix<T>{ends[kiln::max(item - 1, 0)], item > 0}));
    const Val<T> total = k.var(ends[policy_.group - 1]);
    k.barrier();
    return total;
  }

  // A warp's lanes hold neighbouring runs, so that a tile moves in full vectors without local memory.
  void with_look_back() {
    const auto [width, rows] = one_pass_share(policy_.bytes, sizeof(T), spec_.input);
    const std::size_t pitch = static_cast<std::size_t>(width) * Subgroup::fixed_size;
    const std::size_t tile = group_ * static_cast<std::size_t>(width) * static_cast<std::size_t>(rows);
    const std::size_t tiles = divide_up(size_, tile);
    const TileStatus status(call_, tiles, word_bound<T>);
    add_arguments(rows);
    // While a group waits for its ticket, the cache fetches a tile that it or a neighbour is about to take.
    const bool prefetches =
        status.has_tickets && spec_.input.array != nullptr && can_prefetch(call_.queue().target());
    const auto bytes = prefetches ? std::optional(spec_.input.array->reinterpreted(1)) : std::nullopt;
    const auto bytes_slot =
        bytes ? call_.read<std::uint8_t>(*bytes, Reach::anywhere, "ahead") : ArraySlot<std::uint8_t>();
    call_.launch_by_key(grid(tiles * group_), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(group_);
      const Subgroup warp(k);
      const auto size = frame.value(size_slot_);
      if (bytes) prefetch_share(k, frame.read(bytes_slot), tile * spec_.input.array->element_bytes(), 0);
      const LookBack<T> look_back(frame, spec_.op, status, policy_.pause);
      const auto start = cast<std::size_t>(look_back.tile()) * tile;
      const auto first =
          start + cast<std::size_t>(warp.id() * (rows * static_cast<int>(pitch)) + warp.lane() * width);
      ScanShare<T> share(frame, spec_, first, pitch, rows, width, size, start + tile <= size);

      std::vector<OptionalPrefix<T>> in_warp;
      in_warp.reserve(static_cast<std::size_t>(rows));
      OptionalPrefix<T> rows_before{k.var(Val<T>()), k.var(false)};
      for (int row = 0; row < rows; ++row) {
        const Val<T> scanned = warp.inclusive_scan(share.total(row), spec_.op);
        in_warp.push_back(
            rows_before.then(k, spec_.op, OptionalPrefix<T>{warp.shuffle_up(scanned, 1), warp.lane() > 0}));
        rows_before = {rows_before.then(k, spec_.op, warp.shuffle(scanned, Subgroup::fixed_size - 1)), true};
      }
      const OptionalPrefix<T> before = look_back.before_warp(rows_before.value, initial(frame));
      int row = 0;
      for (const OptionalPrefix<T>& nearer : in_warp) share.finish(row++, before.then(k, spec_.op, nearer));
      share.emit();
    });
  }

  // Here a row spans the group, since only local memory is sure to join work-items.
  void with_fallback() {
    const auto [width, most_rows] = one_pass_share(policy_.bytes, sizeof(T), spec_.input);
    const int rows =
        elements_in(static_cast<int>(call_.target().local_memory / 4 / group_), sizeof(T), most_rows);
    const std::size_t pitch = group_ * static_cast<std::size_t>(width);
    const std::size_t tile = pitch * static_cast<std::size_t>(rows);
    const std::size_t tiles = divide_up(size_, tile);
    const TileStatus status(call_, tiles, word_bound<T>);
    add_arguments(rows);
    const auto polls_slot = call_.value(policy_.polls, "polls");
    call_.launch_by_key(grid(tiles * group_), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(group_);
      const auto size = frame.value(size_slot_);
      Fallback<T> fallback(frame, spec_.op, status, frame.value(polls_slot));
      fallback.for_each_tile([&](const Val<unsigned>& number) {
        const auto start = cast<std::size_t>(number) * tile;
        ScanShare<T> share(frame, spec_, start + k.local_id(0) * static_cast<std::size_t>(width), pitch, rows,
                           width, size, start + tile <= size);
        const RunScan<T> runs(k, spec_.op, share);
        fallback.exchange(runs.total(), [&](const OptionalPrefix<T>& earlier_tiles) {
          runs.finish(share, initial(frame).then(k, spec_.op, earlier_tiles));
          share.emit();
        });
      });
    });
  }

  Call& call_;
  const ScanSpec<T>& spec_;
  std::size_t size_;
  ScanPolicy policy_;
  std::size_t group_;
  ValueSlot<std::size_t> size_slot_;
  ValueSlot<T> initial_slot_;
};

template <class T>
// NOLINTNEXTLINE(misc-no-recursion)
void scan(Call& call, std::size_t size, const ScanSpec<T>& spec) {
  // NOLINTNEXTLINE(misc-no-recursion)
  call.fit_groups([&] { Scanner<T>(call, size, spec).run(); });
}

}  // namespace kiln::detail::algo
