// Combines the totals of a team's work-items.
#pragma once

#include <kiln/algo/scan/status.hpp>
#include <kiln/algo/sizing.hpp>
#include <kiln/group/subgroup.hpp>

#include <map>

#include "array/evaluation.hpp"
#include "array/row_tiling.hpp"

namespace kiln::detail::lazy {

class TeamReducer {
 public:
  /// `status` and the group's `ticket` serve a team that spans several groups.
  TeamReducer(Frame& frame, const RowTiling& tiling, const algo::TileStatus* status,
              const Val<unsigned>& ticket)
      : frame_(frame), k_(frame.builder()), tiling_(tiling), status_(status), ticket_(ticket) {}

  /// Replaces a total for each row by the whole team's. The whole group calls it.
  void reduce(const Schedule::Step& reduction, std::span<Id> totals) {
    reduce_lanes(reduction, totals, tiling_.team);
    if (tiling_.groups == 1) return;
    // Such a team has one row. Each run of `lanes` work-items combines the totals of all groups.
    const ElementType& type = *reduction.node->type;
    const auto all = gather_groups(reduction, totals[0]);
    const int lanes = std::min(tiling_.team, tiling_.groups);
    const auto first = k_.var(lane() % lanes * tiling_.teams + slot(), "first");
    totals[0] = type.load_tile(k_, all.get(), first);
    for (int group = lanes; group < tiling_.groups; group += lanes)
      totals[0] =
          combined(k_, reduction, totals[0], type.load_tile(k_, all.get(), first + group * tiling_.teams));
    reduce_lanes(reduction, totals, lanes);
  }

 private:
  using Word = Val<std::uint32_t>;
  static constexpr int warp = 32;

  /// The work-item's place among its team's in this group, and the team's.
  [[nodiscard]] Val<int> lane() const {
    return tiling_.has_adjacent_lanes ? k_.local_id<int>(0) % tiling_.team
                                      : k_.local_id<int>(0) / tiling_.teams;
  }
  [[nodiscard]] Val<int> slot() const {
    return tiling_.has_adjacent_lanes ? k_.local_id<int>(0) / tiling_.team
                                      : k_.local_id<int>(0) % tiling_.teams;
  }

  /// Combines the totals within each run of `lanes` of a team's work-items.
  void reduce_lanes(const Schedule::Step& reduction, std::span<Id> totals, int lanes) {
    // Those differ in the bits of their numbers from `stride` up to `end`.
    int stride = tiling_.has_adjacent_lanes ? 1 : tiling_.teams;
    const int end = stride * lanes;
    const bool has_warps = k_.target().ptx != 0 && tiling_.group() % warp == 0;
    const Combiner& combiner = std::get<Reduced>(reduction.node->what).combiner;
    for (; has_warps && stride < std::min(end, warp); stride *= 2) {
      const auto shuffle = [&](const Word& word) { return Subgroup::fixed(k_).shuffle_xor(word, stride); };
      for (Id& total : totals)
        total = combined(k_, reduction, total, combiner.move_words(k_, total, shuffle));
    }
    while (stride < end) {
      const int count = std::min(end / stride, end / stride > 16 ? 8 : 16);
      exchange(reduction, totals, stride, count, has_warps && tiling_.has_adjacent_lanes);
      stride *= count;
    }
  }

  /// Publishes the group's total for each team, and waits for the other groups. Returns a tile with the
  /// totals of one group after the other.
  std::shared_ptr<const void> gather_groups(const Schedule::Step& reduction, Id total) {
    const ElementType& type = *reduction.node->type;
    const Combiner& combiner = std::get<Reduced>(reduction.node->what).combiner;
    const algo::StatusWords& status = status_->words;
    const auto teams = static_cast<std::size_t>(tiling_.teams);
    const int count = tiling_.groups * tiling_.teams, turns = algo::divide_up(count, tiling_.group());
    const auto place = [&, first = published_](std::size_t word, const Val<unsigned>& group,
                                               const Val<int>& total_number) {
      return ((first + word) * k_.num_groups(0) + group) * teams + cast<std::size_t>(total_number);
    };
    std::size_t words = 0;
    k_.if_(lane() == 0, [&] {
      combiner.move_words(k_, total, [&](const Word& word) {
        status.publish(frame_, place(words++, ticket_, slot()), word);
        return word;
      });
    });
    published_ += words;

    auto tile = type.make_tile(k_, static_cast<std::size_t>(count));
    const auto item = k_.local_id<int>(0);
    k_.if_(item < count, [&] {
      const auto leader = k_.var(ticket_ - ticket_ % static_cast<unsigned>(tiling_.groups), "leader");
      auto found = algo::tabulate(static_cast<std::size_t>(turns) * words, [&](std::size_t /*i*/) {
        return k_.var(status.stamped(frame_, 0U, false), "found");
      });
      const auto read_missing = [&] {
        for (std::size_t i = 0; i < found.size(); ++i) {
          k_.if_(status.is_any_missing(frame_, {&found[i], 1}), [&] {
            status.read(frame_,
                        place(i % words, leader, item + static_cast<int>(i / words) * tiling_.group()),
                        found[i]);
          });
        }
      };
      read_missing();
      k_.while_([&] { return status.is_any_missing(frame_, found); },
                [&] {
                  ptx(k_, "nanosleep.u32 %0;", 100U);  // Polling would slow the loads that it waits for.
                  read_missing();
                });
      auto word = found.begin();
      for (int turn = 0; turn < turns; ++turn) {
        type.store_tile(k_, tile.get(), item + turn * tiling_.group(),
                        combiner.move_words(
                            k_, total, [&](const Word& /*own*/) { return cast<std::uint32_t>(*word++); }));
      }
    });
    k_.barrier();
    return tile;
  }

  /// Combines the totals of `count` work-items that are `stride` apart, through local memory.
  void exchange(const Schedule::Step& reduction, std::span<Id> totals, int stride, int count,
                bool warps_agree) {
    const ElementType& type = *reduction.node->type;
    const int sharing = warps_agree ? warp : 1, pitch = tiling_.group() / sharing;
    auto& tile = tiles_[&type];
    if (tile) {
      k_.barrier();
    } else {
      tile = type.make_tile(k_, static_cast<std::size_t>(pitch) * totals.size());
    }
    const auto item = k_.local_id<int>(0);
    k_.if_((item & (sharing - 1)) == 0, [&] {
      for (int row = 0; const Id total : totals)
        type.store_tile(k_, tile.get(), item / sharing + pitch * row++, total);
    });
    k_.barrier();
    const auto first = k_.var((item & ~((count - 1) * stride)) / sharing, "first");
    for (int row = 0; Id & total : totals) {
      const auto load = [&](int i) {
        return type.load_tile(k_, tile.get(), first + (pitch * row + i * stride / sharing));
      };
      total = load(0);
      for (int i = 1; i < count; ++i) total = combined(k_, reduction, total, load(i));
      total = Variable(k_, type, total).read();
      ++row;
    }
  }

  Frame& frame_;
  Builder& k_;
  const RowTiling& tiling_;
  const algo::TileStatus* status_;
  Val<unsigned> ticket_;
  std::size_t published_ = 0;  ///< The words of earlier reductions.
  std::map<const ElementType*, std::shared_ptr<const void>> tiles_;
};

}  // namespace kiln::detail::lazy
