// Ring, the stages of one feed in local memory, and the order in which a group takes its jobs.
#pragma once

#include <kiln/group/pipeline.hpp>
#include <kiln/lang/lang.hpp>

#include <memory>

namespace kiln::detail::pipeline {

/// A swizzled tile is stored in panels, whose lines have this many bytes.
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

StageForm stage_form(const FeedOptions& options, int element_bytes, bool is_for_engine);

/// The local memory of that many stages, in whole lines.
inline int ring_bytes(const StageForm& form, int stages) {
  return (stages * form.bytes + line_bytes - 1) / line_bytes * line_bytes;
}

struct RingShape {
  FeedOptions options;  ///< With the stages that it really has.
  StageForm form;
  Source source;
  RunOf run_of;
  Where where;

  [[nodiscard]] int panels() const { return form.bytes / (options.rows * line_bytes); }
  [[nodiscard]] int bytes() const { return ring_bytes(form, options.stages); }
};

class Ring {
 public:
  Ring(Builder& k, RingShape shape);
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  virtual ~Ring() = default;

  /// What Hopper's further team does beside all the jobs.
  virtual void produce() {}

  void begin_job(const Val<int>& job);
  StageAddress take(const Where& where);
  void release(const Where& where);
  void end_job();
  void take_pairs(Ring& other, const PairWork& work, const Where& where);

  [[nodiscard]] const RingShape& shape() const { return shape_; }
  [[nodiscard]] std::shared_ptr<const int> releases() const { return releases_; }

 protected:
  /// Waits for the next tile of `run_`, and gives its stage.
  virtual Val<int> wait() = 0;
  /// The teams have read that stage of one of Hopper's rings.
  virtual void give_back(const Val<int>& /*index*/) {}
  virtual void take_each_pair(Ring& other, const PairWork& work);

  [[nodiscard]] TileRun run_of(const Val<int>& job) const;
  /// Makes `run` start at its second tile.
  void advance(TileRun& run) const;
  [[nodiscard]] StageAddress stage(const Val<int>& index) const;
  /// Whether the job cannot have taken a tile before this point.
  [[nodiscard]] bool is_untouched() const;

  Builder& k_;
  RingShape shape_;
  std::unique_ptr<StageAddress> stages_;  ///< The teams' rings get theirs when the pipeline runs.
  TileRun run_;                           ///< What is left of the current job.

 private:
  void require_job() const;
  Val<int> next_stage();
  void give_back_held();

  std::shared_ptr<int> releases_ = std::make_shared<int>(0);
  Val<int> held_;  // The stage of the last `take`, or -1 once it is given back.
  bool is_in_job_ = false;
  bool has_given_ = false;  // Whether the job has recorded the taking of a tile.
  Id job_loop_ = 0;
  Id taken_in_ = 0;  // The block of the last `take`.
};

/// A team of Hopper's producing warpgroup fills it.
std::shared_ptr<Ring> make_engine_ring(Builder& k, const Jobs& jobs, RingShape shape, int teams);
/// The local memory that such a ring takes beyond its stages.
inline constexpr int engine_ring_overhead = 1024 + 384;

}  // namespace kiln::detail::pipeline
