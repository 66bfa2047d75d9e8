// The rings that the teams fill themselves, with `cp.async` or with plain loads.
#pragma once

#include <memory>
#include <span>

#include "group/tile_copier.hpp"

namespace kiln::detail::pipeline {

class TeamRing final : public Ring {
 public:
  using Ring::Ring;
  using Rings = std::span<const std::shared_ptr<TeamRing>>;

  /// Gives the rings one array, in which they lie side by side.
  static StageAddress place(Builder& k, Rings rings);
  /// Starts the first tiles of a job that has just begun, in all but one stage of each ring.
  static void start_job(Builder& k, Rings rings);

 private:
  /// The stages of the next tile to be read, and of the next to be started.
  struct Cursor {
    Val<int> full;
    Val<int> spent;

    void advance(int stages);
  };

  Val<int> wait() override;
  void take_each_pair(Ring& other, const PairWork& work) override;
  void start(const Val<int>& index, const Val<int>& number, Portion portion = {}) const;
  void finish(const Val<int>& index) const;

  /// What a job has got to.
  struct Progress {
    SourceRun tiles;
    Cursor cursor;
    Val<int> taken;
    Val<int> unfinished;  ///< The stage whose tile may still be in registers, or -1.
  };

  std::unique_ptr<TileCopier> copier_;
  std::unique_ptr<Progress> job_;
};

}  // namespace kiln::detail::pipeline
