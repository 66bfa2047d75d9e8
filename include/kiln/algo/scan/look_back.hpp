// Decoupled look-back: how a tile gets the totals of earlier tiles on an NVIDIA GPU.
#pragma once

#include <kiln/algo/scan/status.hpp>
#include <kiln/group/subgroup.hpp>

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
        tile_(status.draw_ticket(frame)) {}

  [[nodiscard]] const Val<unsigned>& tile() const { return tile_; }

  /// `initial`, all earlier tiles, and the earlier warps of this one. The whole group calls it.
  [[nodiscard]] OptionalPrefix<T> before_warp(const Val<T>& warp_total,
                                              const OptionalPrefix<T>& initial) const {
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
    return {slots[warp_.id()], initial.exists || tile_ != 0U || warp_.id() != 0};
  }

 private:
  [[nodiscard]] OptionalPrefix<T> exchange(const Val<T>& tile_total) const {
    return tree_.exchange(tile_, tile_total, [&](const StatusTree<T>::Step& step) {
      k_.while_([&] { return warp_.any(tree_.is_missing(step.level)); },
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
};

}  // namespace kiln::detail::algo
