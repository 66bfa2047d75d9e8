// Divides the segments of a segmented reduction and their elements evenly among groups.
#pragma once

#include <kiln/algo/run.hpp>
#include <kiln/group/work_group.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln::detail::algo {

/// Think of a path on which each segment takes one step for its initial value, and then one for each element.
/// A group gets `steps` of it, so that long segments are shared, and empty ones count too.
struct SharePlan {
  SharePlan(const Call& call, std::size_t size, std::size_t segments, std::size_t element_bytes);

  /// Whether each group takes one whole segment instead. That saves small problems a search and a launch.
  [[nodiscard]] bool is_direct() const { return steps == 0; }

  int group = 1;
  int loads = 1;  ///< The elements that a work-item loads at once.
  std::size_t steps = 0;
  std::size_t groups = 0;
};

/// The elements of one segment that are in a group's share.
struct SegmentPiece {
  Val<std::size_t> segment;
  Val<std::size_t> first;
  Val<int> count;
  Val<bool> begins;  ///< Whether the share has the segment's initial value.
  Val<bool> ends;    ///< Whether no later share has any of its elements.
  Val<bool> exists;
  Val<bool> is_first;  ///< Each share has a first piece, which does not begin its segment and may be empty.
  Val<bool> is_last;
};

/// The first work-item of the group that `wants` a turn, or the group's size.
Val<int> first_in_line(const WorkGroup& group, const Val<bool>& wants);

/// The starts of segments among the arguments of a call. Wrong ones make the queue's next wait throw, and
/// give pieces that are still within the elements.
class SegmentShares {
 public:
  SegmentShares(Call& call, const SharePlan& plan, InputSlot<std::int64_t> starts, std::size_t size,
                std::size_t segments);

  /// The segment of a group in a direct plan.
  [[nodiscard]] SegmentPiece own_segment(Frame& frame) const;

  /// The share in which a segment begins, if the starts are right.
  [[nodiscard]] Val<std::size_t> share_of(Frame& frame, const Val<std::size_t>& segment) const;

  /// Gives each work-item a piece of a share at a time. The whole group calls it, and `visit`.
  void for_each_piece(Frame& frame, const Val<std::size_t>& share,
                      FunctionRef<void(const SegmentPiece&)> visit) const;

 private:
  struct Bounds {
    Val<std::size_t> begin;
    Val<std::size_t> end;
  };

  [[nodiscard]] Val<std::size_t> size(const Frame& frame) const;
  [[nodiscard]] Val<std::size_t> segments(const Frame& frame) const;
  [[nodiscard]] Val<std::size_t> steps(const Frame& frame) const;
  [[nodiscard]] Val<std::size_t> start(Frame& frame, const Val<std::size_t>& segment) const;
  [[nodiscard]] Bounds elements_of(Frame& frame, const Val<std::size_t>& segment) const;
  [[nodiscard]] Bounds segments_begun(Frame& frame, const Bounds& share) const;

  int group_;
  InputSlot<std::int64_t> starts_;
  ValueSlot<Vec<std::uint64_t, 4>> numbers_;  ///< One argument costs the host less than three.
};

}  // namespace kiln::detail::algo
