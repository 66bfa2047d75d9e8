// Decoupled look-back: how a tile gets the totals of earlier tiles on an NVIDIA GPU.
#pragma once

#include <kiln/algo/scan/status.hpp>
#include <kiln/group/subgroup.hpp>
#include <optional>

namespace kiln::detail::algo {

/// One warp waits for the groups that started before its own, however long they take.
template <class T>
class LookBack {
 public:
  /// The whole group calls it, and each of the grid's groups gets a tile.
  LookBack(Frame& frame, const Combine<T>& op, const TileStatus& status, int pause)
      : k_(frame.builder()),
        op_(op),
        warp_(k_),
        tree_(frame, op, status, cast<unsigned>(warp_.lane())),
        pause_(pause),
        tile_(tree_.draw_ticket()),
        departed_(k_.var(0U, "departed")) {
    if (status.is_cleared_after) to_clear_.emplace(frame.write(status.slot));
  }

  [[nodiscard]] const Val<unsigned>& tile() const { return tile_; }

  /// `initial`, all earlier tiles, and the earlier warps of this one. The whole group calls it.
  [[nodiscard]] OptionalPrefix<T> before_warp(const Val<T>& warp_total, const OptionalPrefix<T>& initial) {
    const int warps = static_cast<int>(k_.required_local_size()[0]) / Subgroup::fixed_size;
    const auto slots = k_.local<T>(static_cast<std::size_t>(warps), "of_warp");
    k_.if_(warp_.lane() == 0, [&] { slots[warp_.id()] = warp_total; });
    k_.barrier();
    k_.if_(warp_.id() == 0, [&] {
      const Val<T> scanned = warp_.inclusive_scan(k_.var(slots[kiln::min(warp_.lane(), warps - 1)]), op_);
      const OptionalPrefix<T> tiles = exchange(warp_.shuffle(scanned, warps - 1));
      const OptionalPrefix<T> in_tile{warp_.shuffle_up(scanned, 1), warp_.lane() > 0};
      const OptionalPrefix<T> before = initial.then(k_, op_, tiles).then(k_, op_, in_tile);
      k_.if_(warp_.lane() < warps, [&] { slots[warp_.lane()] = before.value; });
    });
    k_.barrier();
    if (to_clear_) k_.if_(k_.local_id(0) == 0U, [&] { departed_ = tree_.depart(); });
    return {slots[warp_.id()], initial.exists || tile_ != 0U || warp_.id() != 0};
  }

  /// The whole group calls it last, so that nothing waits for the count of the groups that are done.
  void clear_status() const {
    if (!to_clear_) return;
    k_.if_(warp_.id() == 0, [&] {
      const auto is_last = warp_.shuffle(departed_, 0) + 1U == k_.num_groups<unsigned>(0);
      k_.if_(is_last, [&] {
        ptx(k_, "fence.acq_rel.gpu;");
        warp_.barrier();
        for (auto i : k_.range(warp_.lane(), cast<int>(to_clear_->size()), Subgroup::fixed_size))
          (*to_clear_)[i] = 0U;
      });
    });
  }

 private:
  [[nodiscard]] OptionalPrefix<T> exchange(const Val<T>& tile_total) const {
    return tree_.exchange(tile_, tile_total, [&](const StatusTree<T>::Step& step) {
      k_.while_([&] { return warp_.any(step.level.is_missing()); },
                [&] {
                  if (pause_ != 0) ptx(k_, "nanosleep.u32 %0;", static_cast<unsigned>(pause_));
                  step.poll();
                });
      step.take(warp_.shuffle(warp_.inclusive_scan(tree_.value_of(step.level), op_),
                              cast<int>(step.level.place) - 1));
    });
  }

  Builder& k_;
  Combine<T> op_;
  Subgroup warp_;
  StatusTree<T> tree_;
  int pause_;
  Val<unsigned> tile_;
  Val<unsigned> departed_;  ///< The groups that were done before this one.
  std::optional<Span<std::uint64_t>> to_clear_;
};

}  // namespace kiln::detail::algo
