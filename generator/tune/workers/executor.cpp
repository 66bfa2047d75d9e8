// What a worker does: it builds, checks and times the candidates of each job.
#include "runtime/queue_state.hpp"
#include "tune/workers/run_buffers.hpp"
#include "tune/workers/wire.hpp"
#include "tune/workers/worker.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace kiln::detail::tuning {
namespace {

/// A worker holds a context, which on a GPU is too much memory to keep for jobs that may never come.
constexpr std::chrono::minutes longest_idle{1};

/// From the start of the first launch to the end of the last.
double span_of(const std::vector<Event>& events) {
  std::optional<std::uint64_t> started;
  std::uint64_t ended = 0;
  for (const Event& event : events) {
    if (!event.native()) continue;
    const EventTimes times = event.times();
    started = started.value_or(times.started);
    ended = times.ended;
  }
  return static_cast<double>(ended - started.value_or(0)) * 1e-9;
}

/// One run may be a fluke, unless it is long.
bool is_clearly_losing(const std::vector<double>& times, double best) {
  const double fastest = std::ranges::min(times);
  return times.size() > 1 ? fastest > 1.5 * best : fastest > 3 * best && fastest > 0.01;
}

bool has_begun(const Event& event) {
  return event.native() == nullptr || query<cl_int>("clGetEventInfo", clGetEventInfo, event.native(),
                                                    CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_RUNNING;
}

/// Does one job.
class JobRunner {
 public:
  JobRunner(DeviceCopies& copies, const os::Channel& channel, const Job& job)
      : copies_(copies), channel_(channel), job_(job) {}

  WorkerStatus finish() {
    Outcome outcome;
    try {
      outcome = execute();
    } catch (const std::exception& error) {
      outcome = failed(status_of(error, built_ ? TrialStatus::run_failed : TrialStatus::build_failed),
                       error.what());
      // After a fault in a kernel, some drivers fail every later call.
      damaged_ = built_ && dynamic_cast<const DeviceError*>(&error) != nullptr;
    }
    outcome.failed_entry = entry_;
    return {damaged_ ? WorkerPhase::retired : WorkerPhase::idle, entry_, std::move(outcome)};
  }

 private:
  Outcome execute() {
    const std::size_t entries = job_.entries.size();
    for (entry_ = 0; entry_ < entries; ++entry_) build_entry();
    built_ = true;
    entry_ = 0;
    // A CPU's driver compiles again at the first launch, so there the checks too run side by side.
    if (!on_cpu_) await_device();
    copies_.keep_only(job_);
    for (entry_ = 0; entry_ < entries; ++entry_) {
      if (auto fault = check_entry()) return failed(TrialStatus::wrong_result, std::move(*fault));
    }
    entry_ = 0;
    if (job_.rounds > 0) await_device();

    Outcome outcome;
    outcome.times.resize(entries);
    for (int round = 0; round < job_.rounds; ++round) {
      for (std::size_t turn = 0; turn < entries; ++turn) {
        entry_ = (turn + round) % entries;  // Each entry gets its turn at going first.
        outcome.times[entry_].push_back(time_entry());
      }
      if (job_.may_drop && is_clearly_losing(outcome.times[0], best_)) break;
    }
    return outcome;
  }

  void build_entry() {
    enter(WorkerPhase::building);
    auto& programs = programs_.emplace_back();
    for (const TestRun& run : job_.entries[entry_]) {
      programs.emplace_back();
      for (const PackedLaunch& step : run.steps) programs.back().push_back(program_of(copies_.queue(), step));
    }
  }

  std::optional<std::string> check_entry() {
    const std::vector<TestRun>& runs = job_.entries[entry_];
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (!on_cpu_) await_device();
      enter(WorkerPhase::copying);
      const RunBuffers buffers(copies_, runs[i]);
      buffers.prepare_check();
      first_launch(programs_[entry_][i], buffers.launches());
      enter(WorkerPhase::copying);
      buffers.collect();
      auto fault = buffers.stray_write();
      damaged_ = fault.has_value();
      if (!fault) {
        const Bytes results = buffers.read_results();
        // Comparing large arrays takes far longer than running most kernels.
        enter(WorkerPhase::comparing);
        has_device_ = false;
        fault = buffers.wrong_result(results);
      }
      if (fault) return *fault + runs[i].remark;
      if (i == 0) timed_.push_back(buffers);
    }
    return std::nullopt;
  }

  /// A CPU's driver compiles until the kernel begins, so that time counts as building.
  void first_launch(const std::vector<Program>& programs, const Launches& launches) {
    enter(on_cpu_ ? WorkerPhase::building : WorkerPhase::running);
    for (const Event& event : run(programs, launches)) {
      if (on_cpu_) {
        enter(WorkerPhase::building);
        copies_.queue().flush();
        while (!has_begun(event)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        enter(WorkerPhase::running);
      }
      event.wait();
    }
  }

  /// Every run starts from the caller's data, because a kernel's time may depend on what it wrote before.
  double time_entry() {
    enter(WorkerPhase::running);
    timed_[entry_].restore();
    return span_of(run(programs_[entry_][0], timed_[entry_].launches()));
  }

  void await_device() {
    if (std::exchange(has_device_, true)) return;
    enter(WorkerPhase::waiting);
    const auto grant = channel_.receive();
    if (!grant) throw Error("the search has ended");
    best_ = Wire::decode<double>(*grant);
  }

  void enter(WorkerPhase phase) { channel_.send(Wire::encode(WorkerStatus{phase, entry_, {}})); }

  DeviceCopies& copies_;
  const os::Channel& channel_;
  const Job& job_;
  bool on_cpu_ = copies_.queue().target().kind == DeviceKind::cpu;
  std::vector<std::vector<std::vector<Program>>> programs_;  // By entry, run and step.
  std::vector<RunBuffers> timed_;
  std::size_t entry_ = 0;
  double best_ = 0;
  bool has_device_ = false;
  bool built_ = false;
  bool damaged_ = false;
};

}  // namespace

void serve(const Queue& queue, const os::Channel& channel, const SharedMemory& memory) {
  state_of(queue).uses_disk_cache = false;  // Candidates would crowd out the programs that are used.
  DeviceCopies copies(queue, memory);
  FileNames files;
  WorkerStatus status;
  channel.send(Wire::encode(status));
  while (status.phase == WorkerPhase::idle) {
    const auto message = channel.receive();
    if (!message) return;
    const auto job = Wire::decode<Job>(*message, &files);
    status = JobRunner(copies, channel, job).finish();
    channel.send(Wire::encode(status));
    if (job.entries.empty() && !os::wait_for_any({&channel}, longest_idle)[0]) return;
  }
}

}  // namespace kiln::detail::tuning
