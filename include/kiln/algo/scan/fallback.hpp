// Decoupled fallback: how a tile gets the totals of earlier tiles where other groups need not make progress.
#pragma once

#include <kiln/algo/scan/status.hpp>
#include <kiln/group/work_group.hpp>

namespace kiln::detail::algo {

/// A group polls for a while, and then does the missing work itself, as in "Decoupled Fallback" by Smith,
/// Levien and Owens. It takes the part of the tile that should have published the node, and then starts its
/// own tile again. Each such detour leads to an earlier tile or publishes a node, so a group ends even if no
/// other runs.
///
/// A tile's owner and those that stand in for it run the same statements, in one loop. With two copies of
/// them, a compiler could contract each to FMA differently, and the bits of a total would depend on who
/// published it.
template <class T>
class Fallback {
 public:
  /// The whole group, of at least 32 work-items, calls it and the members. Each of the grid's groups gets a
  /// tile.
  Fallback(Frame& frame, const Combine<T>& op, const TileStatus& status, const Val<int>& polls)
      : k_(frame.builder()),
        op_(op),
        item_(k_.local_id<unsigned>(0)),
        tree_(frame, op, status, item_),
        levels_(status.levels),
        polls_(polls),
        wanted_(k_.local<unsigned>(levels_, "wanted")),
        own_(k_.var(status.draw_ticket(frame), "own_tile")),
        tile_(k_.var(0U, "tile")),
        is_done_(k_.var(false, "is_done")) {
    k_.if_(polls == 0, [&] { own_ = k_.num_groups<unsigned>(0) - 1U - own_; });
  }

  /// Calls `visit` for the group's own tile, and for those that it stands in for. `visit` computes the tile's
  /// total, and passes it to `exchange`.
  void for_each_tile(FunctionRef<void(const Val<unsigned>&)> visit) {
    tile_ = own_;
    k_.while_([&] { return !is_done_; },
              [&] {
                k_.if_(item_ < levels_, [&] { wanted_[item_] = tile_; });
                k_.barrier();
                visit(k_.var(tile_));
              });
  }

  /// Calls `finish` with all earlier tiles combined, if the tile is the group's own and none is missing.
  void exchange(const Val<T>& tile_total, FunctionRef<void(const OptionalPrefix<T>&)> finish) {
    auto next = k_.var(tile_, "next_tile");
    const OptionalPrefix<T> before = tree_.exchange(tile_, tile_total, [&](const Step& step) {
      // For another group's tile, only the levels below its node matter.
      k_.if_(next == tile_ && (tile_ == own_ || step.ends_node), [&] {
        next = wait(step);
        k_.if_(next == tile_, [&] {
            step.take(WorkGroup(k_).reduce(tree_.value_of(step.level), op_, step.level.place));
          }).else_([&] { step.ends_node = false; });
      });
    });
    is_done_ = next == own_;
    k_.if_(is_done_, [&] { finish(before); }).else_([&] { k_.barrier(); });
    tile_ = select(next == tile_, own_, next);
  }

 private:
  using Step = StatusTree<T>::Step;

  // Returns the last tile of the first sibling that stays missing, or else the present tile.
  [[nodiscard]] Val<unsigned> wait(const Step& step) const {
    const auto& level = step.level;
    auto polls = k_.var(polls_, "polls_left");
    k_.while_([&] { return tree_.is_missing(level) && polls > 0; },
              [&] {
                step.poll();
                --polls;
              });
    k_.if_(tree_.is_missing(level), [&] {
      const unsigned shift = static_cast<unsigned>(level.height) * TileStatus::child_bits;
      const auto sibling = (tile_ >> shift) - level.place + item_;
      atomic_min(wanted_[level.height], ((sibling + 1U) << shift) - 1U);
    });
    k_.barrier();
    return k_.uniform(k_.var(wanted_[level.height]));
  }

  Builder& k_;
  Combine<T> op_;
  Val<unsigned> item_;
  StatusTree<T> tree_;
  unsigned levels_;
  Val<int> polls_;
  Local<unsigned> wanted_;  ///< The result of `wait` at each level.
  Val<unsigned> own_;
  Val<unsigned> tile_;
  Val<bool> is_done_;
};

}  // namespace kiln::detail::algo
