// Hands jobs to workers, enforces the time limits, and replaces workers that die.
#pragma once

#include <kiln/ir/function_ref.hpp>
#include <kiln/tune/options.hpp>

#include "tune/workers/job.hpp"
#include "tune/workers/worker.hpp"

#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace kiln::detail::tuning {

/// Workers build side by side, but each has its device to itself while it times.
class WorkerPool {
 public:
  /// Told of each job as it ends. Returns whether more may start.
  using Listener = FunctionRef<bool(std::size_t job, Outcome outcome)>;

  WorkerPool(const Queue& queue, const TuneOptions& options, const char* packaged_worker,
             const SharedMemory& memory);
  WorkerPool(const WorkerPool&) = delete;
  ~WorkerPool();

  /// Starts as many workers as suit this many jobs, each with arrays of this many bytes. Call it once.
  void start_workers(std::size_t jobs, std::size_t bytes);
  [[nodiscard]] std::size_t size() const noexcept { return slots_.size(); }

  void run(std::span<const Job> jobs, const Listener& listener, std::size_t most_workers = SIZE_MAX);
  /// On the first device, and by the same worker each time, which has the earlier builds.
  Outcome run(const Job& job);

  /// Has the first worker free its memory. It ends if no job follows within a minute, and is then replaced.
  void rest() { run(Job{}); }
  /// How many workers have been replaced because of a candidate.
  [[nodiscard]] std::size_t losses() const noexcept { return losses_; }

  /// The best time decides which candidates are clearly losing, and how long one may run.
  void note_time(double seconds) { best_ = std::min(best_, seconds); }

 private:
  /// The place of one worker, and of those that replace it.
  struct Slot {
    std::size_t device = 0;
    std::unique_ptr<Worker> worker;
    WorkerPhase phase = WorkerPhase::starting;
    double phase_seconds = 0;
    std::optional<std::size_t> job;
    std::size_t entry = 0;
    bool has_device = false;
    bool is_used = false;  ///< Whether this worker has ended a job.

    [[nodiscard]] bool is_working() const {
      return worker && phase != WorkerPhase::idle && phase != WorkerPhase::waiting;
    }
  };

  void start(Slot& slot) const;
  void send_job(Slot& slot) const;
  void dispatch(std::size_t slots);
  void grant_devices();
  void await_messages();
  void receive(Slot& slot);
  void handle_death(Slot& slot);
  void enforce_time_limit(Slot& slot, double seconds);
  void end_job(Slot& slot, Outcome outcome);
  void lose_at_start(Slot& slot, const std::string& cause);
  [[nodiscard]] std::size_t count(std::size_t device, FunctionRef<bool(const Slot&)> test) const;

  Queue queue_;
  const TuneOptions& options_;
  std::vector<Device> devices_;
  std::string program_;  ///< Empty for threads.
  const SharedMemory& memory_;
  bool on_cpu_;  ///< Where builds would disturb the timing.
  double best_ = std::numeric_limits<double>::infinity();
  std::vector<Slot> slots_;
  std::size_t losses_ = 0;

  std::span<const Job> jobs_;
  std::size_t next_job_ = 0;
  const Listener* listener_ = nullptr;
};

}  // namespace kiln::detail::tuning
