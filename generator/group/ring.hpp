// Ring, the stages of one feed in local memory, and the order in which a group takes its jobs.
#pragma once

#include <kiln/group/pipeline.hpp>
#include <kiln/lang/lang.hpp>

namespace kiln::detail::pipeline {

/// A tile is stored in panels, whose lines have this many bytes.
inline constexpr int line_bytes = 128;

/// The groups take the jobs in rounds. Every other round goes backwards, which evens out jobs that shrink.
class Jobs {
 public:
  Jobs(Builder& k, const Val<int>& count);

  [[nodiscard]] const Val<int>& rounds() const { return rounds_; }
  [[nodiscard]] Val<int> of_round(const Val<int>& round) const;

 private:
  Val<int> group_, groups_, rounds_;
};

struct RingShape {
  FeedOptions options;  ///< With the stages that it really has.
  Source source;
  RunOf run_of;
  Where where;

  [[nodiscard]] int panels() const { return (options.columns * source.element_bytes - 1) / line_bytes + 1; }
  [[nodiscard]] int stage_bytes() const { return panels() * options.rows * line_bytes; }
};

using PairUse = FunctionRef<void(const StageAddress&, const StageAddress&)>;

class Ring {
 public:
  Ring(Builder& k, const Jobs& jobs, RingShape shape, const Local<std::uint8_t>& stages);
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  virtual ~Ring() = default;

  /// What the work-items that copy do before the teams' first job, or on Hopper beside all their jobs.
  virtual void produce() = 0;

  void begin_job(const Val<int>& job);
  Local<std::uint8_t> take(const Where& where);
  void release(const Where& where);
  void end_job();
  void take_pairs(Ring& other, PairUse use, const FunctionRef<void()>* finish, const Where& where);

  [[nodiscard]] std::shared_ptr<const int> releases() const { return releases_; }

 protected:
  /// Waits for the next tile of `run_`, and gives its stage.
  virtual Val<int> wait() = 0;
  /// The teams have read that stage.
  virtual void give_back(const Val<int>& /*index*/) { k_.nothing(); }
  /// Whether tiles are on their way that the body has not asked for.
  [[nodiscard]] virtual bool looks_ahead() const { return true; }

  [[nodiscard]] TileRun run_of(const Val<int>& job) const;
  /// Makes `run` start at its second tile.
  void advance(TileRun& run) const;
  [[nodiscard]] Local<std::uint8_t> stage(const Val<int>& index) const;
  /// Whether every line of the source starts at a multiple of 16 bytes, and is dense.
  [[nodiscard]] Val<bool> is_aligned() const;
  /// Copies the first tile of `run`, as one of `items` work-items. Only chunks may be copied asynchronously.
  void copy_chunks(const Val<int>& to, const TileRun& run, const Val<int>& item, int items) const;
  void copy_elements(const Val<int>& to, const TileRun& run, const Val<int>& item, int items) const;

  Builder& k_;
  Jobs jobs_;
  RingShape shape_;
  TileRun run_;  ///< What is left of the current job.

 private:
  using ChunkVisit = FunctionRef<void(const Local<std::uint8_t>& to, const Val<std::int64_t>& offset,
                                      const Val<std::int64_t>& elements)>;
  void each_chunk(const Val<int>& to, const TileRun& run, const Val<int>& item, int items, int unrolled,
                  ChunkVisit visit) const;
  void require_job() const;
  Val<int> next_stage();
  void give_back_held();

  Local<std::uint8_t> stages_;
  std::shared_ptr<int> releases_ = std::make_shared<int>(0);
  Val<int> held_;  // The stage of the last `take`, or -1 once it is given back.
  bool is_in_job_ = false;
  Id taken_in_ = 0;  // The block of the last `take`.
};

/// The teams fill it themselves.
std::shared_ptr<Ring> make_team_ring(Builder& k, const Jobs& jobs, RingShape shape);

/// A team of Hopper's producing warpgroup fills it.
std::shared_ptr<Ring> make_engine_ring(Builder& k, const Jobs& jobs, RingShape shape, int teams);
/// The local memory that such a ring takes beyond its stages.
inline constexpr int engine_ring_overhead = 1024 + 384;

}  // namespace kiln::detail::pipeline
