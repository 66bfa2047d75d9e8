#pragma once

#include <kiln/algo/scan_tile.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/group/subgroup.hpp>

#include <cstdint>

namespace kiln::detail::algo {

/// Where tiles, and batches of them, publish `words` each. It starts as zeros.
class Board : public Scratch {
 public:
  Board(const Queue& queue, std::size_t tiles, std::size_t words)
      : Scratch(queue, (tiles + tiles / Subgroup::fixed_size) * words, sizeof(std::uint64_t)) {
    if (tiles > 1) clear_words(queue, region().reinterpreted(sizeof(std::uint32_t)));
  }
};

/// How a warp of an NVIDIA GPU learns what precedes its tile, from groups that started before it.
///
/// Tiles form batches of 32. Each publishes its total, and the last of a batch publishes the batch's total
/// and then everything up to there. A batch is combined by a fixed tree, and batches one after another, so
/// the order of operations does not depend on which group was ready when.
template <class T>
class LookBack {
  static constexpr unsigned batch_tiles = Subgroup::fixed_size;
  static constexpr unsigned has_total = 1;
  static constexpr unsigned has_prefix = 2;

 public:
  LookBack(Builder& k, const Combine<T>& op, const Global<std::uint64_t>& board, int pause)
      : k_(k), op_(op), warp_(k), lane_(cast<unsigned>(warp_.lane())), board_(board), pause_(pause) {}

  /// `initial`, all earlier tiles, and the earlier warps of this one. The whole group calls it.
  [[nodiscard]] Earlier<T> before_warp(const Val<T>& warp_total, const Earlier<T>& initial) const {
    const int warps = static_cast<int>(k_.required_local_size()[0]) / Subgroup::fixed_size;
    const auto slots = k_.local<T>(static_cast<std::size_t>(warps), "of_warp");
    k_.if_(warp_.lane() == 0, [&] { slots[warp_.id()] = warp_total; });
    k_.barrier();
    k_.if_(warp_.id() == 0, [&] {
      const Val<T> scanned = warp_.inclusive_scan(k_.var(slots[kiln::min(warp_.lane(), warps - 1)]), op_);
      const Earlier<T> tiles = exchange(warp_.shuffle(scanned, warps - 1));
      const Earlier<T> in_tile{warp_.shuffle_up(scanned, 1), warp_.lane() > 0};
      const Earlier<T> before = initial.then(k_, op_, tiles).then(k_, op_, in_tile);
      k_.if_(warp_.lane() < warps, [&] { slots[warp_.lane()] = before.value; });
    });
    k_.barrier();
    return {slots[warp_.id()], initial.exists || k_.global_id(0) >= unsigned{Subgroup::fixed_size}};
  }

 private:
  struct Notice {
    Val<T> value;
    Val<unsigned> state;
  };

  [[nodiscard]] Earlier<T> exchange(const Val<T>& tile_total) const {
    const auto tile = k_.group_id<unsigned>(0);
    const auto place = tile % batch_tiles;
    const auto batch = tile / batch_tiles;
    const auto batch_slot = k_.num_groups<unsigned>(0) + batch;
    const auto ends_batch = place == batch_tiles - 1;
    publish(!ends_batch, tile, tile_total, has_total);

    Notice of_batch{k_.var(tile_total), k_.var(0U)};
    const auto read_batches = [&] {
      k_.if_(lane_ < batch, [&] { read(batch_slot - 1U - lane_, of_batch); });
    };
    Notice of_tile{k_.var(tile_total), k_.var(cast<unsigned>(lane_ >= place))};
    const auto read_tiles = [&] {
      k_.if_(of_tile.state == 0U, [&] { read(tile - place + lane_, of_tile); });
    };
    read_tiles();
    read_batches();

    repeat(read_tiles, [&] { return warp_.any(of_tile.state == 0U); });
    const Val<T> scanned = warp_.inclusive_scan(of_tile.value, op_);
    const Earlier<T> in_batch{warp_.shuffle(scanned, kiln::max(cast<int>(place) - 1, 0)), place != 0U};
    const Val<T> batch_total = warp_.shuffle(scanned, Subgroup::fixed_size - 1);
    publish(ends_batch, batch_slot, batch_total, select(batch == 0U, has_prefix, has_total));

    auto before = k_.var(tile_total, "before");
    k_.if_(batch != 0U, [&] {
      auto nearer = k_.var(0U, "nearer");  // The lanes before the first that holds a prefix.
      repeat(read_batches, [&] {
        const auto prefixes = warp_.ballot(of_batch.state == has_prefix);
        const auto missing = warp_.ballot(of_batch.state == 0U);
        nearer = (prefixes - 1U) & ~prefixes;
        return prefixes == 0U || (missing & nearer) != 0U;
      });
      const auto start = cast<int>(popcount(nearer));
      before = warp_.shuffle(of_batch.value, start);
      for (auto i : k_.range(start - 1, -1, -1)) before = op_(k_, before, warp_.shuffle(of_batch.value, i));
      publish(ends_batch, batch_slot, op_(k_, before, batch_total), has_prefix);
    });
    return Earlier<T>{before, batch != 0U}.then(k_, op_, in_batch);
  }

  [[nodiscard]] Global<std::uint64_t> words_of(const Val<unsigned>& slot) const {
    return board_ + cast<std::size_t>(slot) * word_bound<T>;
  }

  // Each word travels with the state in one 64-bit access, so no fence is needed.
  void publish(const Val<bool>& condition, const Val<unsigned>& slot, const Val<T>& value,
               const Val<unsigned>& state) const {
    k_.if_(condition && lane_ == 0U, [&] {
      auto copy = k_.var(value);
      int next = 0;
      collective::move_words(copy, [&](const Val<std::uint32_t>& word) {
        ptx(k_, "st.relaxed.gpu.global.u64 [%0], %1;", words_of(slot) + next++, upsample(state, word));
        return word;
      });
    });
  }

  void read(const Val<unsigned>& slot, Notice& notice) const {
    int next = 0;
    collective::move_words(notice.value, [&](const Val<std::uint32_t>& /*word*/) {
      auto both = k_.var(std::uint64_t{0});
      ptx(k_, "ld.relaxed.gpu.global.u64 %0, [%1];", ptx_out(both), words_of(slot) + next);
      const auto state = cast<unsigned>(both >> 32);
      notice.state = next++ == 0 ? state : select(state == notice.state, state, 0U);
      return cast<std::uint32_t>(both);
    });
  }

  void repeat(FunctionRef<void()> look, FunctionRef<Val<bool>()> must_wait) const {
    k_.while_(must_wait, [&] {
      if (pause_ != 0) ptx(k_, "nanosleep.u32 %0;", static_cast<unsigned>(pause_));
      look();
    });
  }

  Builder& k_;
  Combine<T> op_;
  Subgroup warp_;
  Val<unsigned> lane_;
  Global<std::uint64_t> board_;
  int pause_;
};

}  // namespace kiln::detail::algo
