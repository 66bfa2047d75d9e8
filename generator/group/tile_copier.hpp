// The copies from global to local memory that work-items make themselves, to fill a stage.
#pragma once

#include <memory>

#include "group/ring.hpp"

namespace kiln::detail::pipeline {

/// A tile in global memory.
struct SourceTile {
  Val<std::int64_t> offset;  ///< Of its first element, in elements.
  Val<int> rows;             ///< The tile's rows from this one on are outside the source. It may be negative.
  Val<int> columns;          ///< The same for its columns.
  Val<bool> is_in_run;
};

/// Where the tiles of a run are. It does the arithmetic of 64 bits once for them all.
class SourceRun {
 public:
  SourceRun(Builder& k, const RingShape& shape, const TileRun& run);

  /// The tile with this many before it in the run. One beyond the run's end has no elements.
  [[nodiscard]] SourceTile tile(const Val<int>& number) const;

 private:
  const RingShape& shape_;
  Val<int> count_;
  Val<int> skipped_;  // The tiles before the source's edge.
  Val<std::int64_t> origin_;
  Val<int> length_;  // Of what is inside the source from `origin_` on, in the run's direction.
  Val<int> width_;
};

/// Whether every row of the source is dense, and starts at a multiple of 16 bytes.
Val<bool> is_aligned(const Source& source);
/// Whether those rows also end at one.
Val<bool> has_whole_chunks(const Source& source);

/// Copies a tile with any strides in a short loop, as one of `items` work-items, and waits for each load.
void copy_in_loop(Builder& k, const RingShape& shape, const StageAddress& to, const SourceTile& from,
                  const Val<int>& item, int items);

/// One of `count` nearly equal portions of a tile's copies, which are started at different times.
struct Portion {
  int index = 0;
  int count = 1;
};

/// A work-item's part in the copies of the whole group. Where they cannot be asynchronous they go through
/// registers, so that the loads too are under way while the kernel computes.
class TileCopier {
 public:
  TileCopier() = default;
  TileCopier(const TileCopier&) = delete;
  TileCopier& operator=(const TileCopier&) = delete;
  virtual ~TileCopier() = default;

  /// Starts to fill a stage, with zeros beyond the source's edges.
  virtual void start(const StageAddress& to, const SourceTile& from, Portion portion) const = 0;
  /// Stores what went through registers. The tile is whole after the next `await_copies`.
  virtual void finish(const StageAddress& to) const = 0;
};

/// `shape` must outlive it.
std::unique_ptr<TileCopier> make_copier(Builder& k, const RingShape& shape);

}  // namespace kiln::detail::pipeline
