// The event loop that schedules jobs and devices among workers.
#include "tune/workers/worker_pool.hpp"

#include "io/text.hpp"
#include "os/this_process.hpp"
#include "runtime/log.hpp"
#include "tune/stopwatch.hpp"
#include "tune/workers/wire.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace kiln::detail::tuning {
namespace {

constexpr std::chrono::milliseconds tick{50};
constexpr double start_seconds = 120;

const char* activity(WorkerPhase phase) {
  if (phase == WorkerPhase::building) return "building";
  return phase == WorkerPhase::running ? "running" : "copying its arrays";
}

}  // namespace

WorkerPool::WorkerPool(const Queue& queue, const TuneOptions& options, const char* packaged_worker,
                       const SharedMemory& memory)
    : queue_(queue),
      options_(options),
      devices_(options.devices.empty() ? std::vector{queue.device()} : options.devices),
      program_(options.isolation == Isolation::process ? find_worker_program(packaged_worker) : ""),
      memory_(memory),
      on_cpu_(queue.target().kind == DeviceKind::cpu) {}

WorkerPool::~WorkerPool() {
  for (const Slot& slot : slots_) {
    if (slot.worker) slot.worker->stop();  // All at once, since a driver is slow to let each go.
  }
}

void WorkerPool::start_workers(std::size_t jobs, std::size_t bytes) {
  // A worker holds an output up to four times, and a GPU's context takes memory too. Half the device is left
  // to the caller.
  const std::size_t footprint = 4 * bytes + (on_cpu_ ? 1 : std::size_t{512} << 20U);
  const std::size_t fit = queue_.device().limits().global_memory / 2 / footprint;
  const std::size_t each = options_.workers
                               ? static_cast<std::size_t>(*options_.workers)
                               : std::min({os::usable_cores() / devices_.size(), fit, std::size_t{16}});
  slots_.resize(std::clamp<std::size_t>(jobs, 1, std::max<std::size_t>(each, 1) * devices_.size()));
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    slots_[i].device = i % devices_.size();
    start(slots_[i]);
  }
}

Outcome WorkerPool::run(const Job& job) {
  Outcome result;
  const auto keep = [&](std::size_t /*job*/, Outcome outcome) {
    result = std::move(outcome);
    return true;
  };
  run({&job, 1}, keep, 1);
  return result;
}

void WorkerPool::run(std::span<const Job> jobs, const Listener& listener, std::size_t most_workers) {
  jobs_ = jobs;
  next_job_ = 0;
  listener_ = &listener;
  const auto has_job = [](const Slot& slot) { return slot.job.has_value(); };
  while (next_job_ < jobs_.size() || std::ranges::any_of(slots_, has_job)) {
    grant_devices();
    dispatch(std::min(most_workers, slots_.size()));
    await_messages();
  }
}

void WorkerPool::start(Slot& slot) const {
  slot.worker.reset();
  const Device& device = devices_[slot.device];
  if (!program_.empty()) {
    slot.worker = start_process(program_, device, queue_.build_options(), memory_);
  } else if (device == queue_.device()) {
    slot.worker = start_thread(queue_.sibling(), memory_);
  } else {
    slot.worker = start_thread(Queue(device, {.build = queue_.build_options()}), memory_);
  }
  slot.phase = WorkerPhase::starting;
  slot.phase_seconds = 0;
  slot.has_device = slot.is_used = false;
}

void WorkerPool::send_job(Slot& slot) const {
  slot.worker->channel().send(Wire::encode(jobs_[slot.job.value_or(0)]));
  slot.phase = WorkerPhase::building;
  slot.phase_seconds = 0;
  slot.entry = 0;
}

void WorkerPool::dispatch(std::size_t slots) {
  const auto is_timing = [](const Slot& slot) {
    return slot.has_device || slot.phase == WorkerPhase::waiting;
  };
  for (Slot& slot : std::span(slots_).first(slots)) {
    if (next_job_ == jobs_.size()) return;
    if (!slot.worker || slot.phase != WorkerPhase::idle) continue;
    if (on_cpu_ && count(slot.device, is_timing) != 0) continue;
    slot.job = next_job_++;
    send_job(slot);
  }
}

void WorkerPool::grant_devices() {
  const auto disturbs = [&](const Slot& slot) { return slot.has_device || (on_cpu_ && slot.is_working()); };
  for (Slot& slot : slots_) {
    if (slot.phase != WorkerPhase::waiting || count(slot.device, disturbs) != 0) continue;
    slot.worker->channel().send(Wire::encode(best_));
    slot.has_device = true;
    slot.phase = WorkerPhase::copying;
  }
}

void WorkerPool::await_messages() {
  std::vector<const os::Channel*> channels(slots_.size());
  std::ranges::transform(slots_, channels.begin(),
                         [](const Slot& slot) { return slot.worker ? &slot.worker->channel() : nullptr; });
  const Stopwatch stopwatch;
  const std::vector<bool> ready = os::wait_for_any(channels, tick);
  // A much longer wait means that the process was suspended, which is no candidate's fault.
  const double waited = std::min(stopwatch.seconds(), 1.0);
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (ready[i]) {
      receive(slots_[i]);
    } else if (!program_.empty() && slots_[i].is_working()) {
      enforce_time_limit(slots_[i], waited);
    }
  }
}

void WorkerPool::receive(Slot& slot) {
  const auto message = slot.worker->channel().receive();
  if (!message) return handle_death(slot);
  auto status = Wire::decode<WorkerStatus>(*message);
  const WorkerPhase earlier = std::exchange(slot.phase, status.phase);
  slot.phase_seconds = 0;
  slot.entry = status.entry;
  if (status.phase == WorkerPhase::comparing) slot.has_device = false;
  if (earlier == WorkerPhase::starting) {
    if (slot.job) send_job(slot);
  } else if (status.phase == WorkerPhase::idle || status.phase == WorkerPhase::retired) {
    slot.is_used = true;
    if (status.phase == WorkerPhase::retired) start(slot);
    end_job(slot, std::move(status.outcome));
  }
}

void WorkerPool::handle_death(Slot& slot) {
  const std::string end = slot.worker->wait_for_end();
  if (slot.phase == WorkerPhase::starting) return lose_at_start(slot, end);
  Outcome outcome = failed(TrialStatus::crashed, join("while ", activity(slot.phase), ", its process ", end));
  outcome.failed_entry = slot.entry;
  // An earlier candidate may have done the damage, so this one gets another try in a new worker.
  const bool is_to_blame = slot.job && !slot.is_used;
  start(slot);
  if (is_to_blame) end_job(slot, std::move(outcome));
}

void WorkerPool::enforce_time_limit(Slot& slot, double seconds) {
  // Workers that share a CPU slow each other down, so each one's clock runs only at its share of the time.
  slot.phase_seconds +=
      seconds / static_cast<double>(on_cpu_ ? count(slot.device, std::mem_fn(&Slot::is_working)) : 1);
  if (slot.phase == WorkerPhase::starting) {
    if (slot.phase_seconds > start_seconds) lose_at_start(slot, "gave no sign of life");
    return;
  }
  const bool runs = slot.phase == WorkerPhase::running;
  const double limit =
      runs ? options_.run_seconds.value_or(std::isinf(best_) ? 60 : 5 + 50 * best_) : options_.build_seconds;
  if (slot.phase_seconds <= limit) return;
  Outcome outcome =
      failed(TrialStatus::timed_out,
             join("it was still ", activity(slot.phase), " after ", duration_text(limit),
                  "; if it is only slow, raise TuneOptions::", runs ? "run_seconds" : "build_seconds"));
  outcome.failed_entry = slot.entry;
  outcome.time_limit = limit;
  start(slot);
  end_job(slot, std::move(outcome));
}

void WorkerPool::end_job(Slot& slot, Outcome outcome) {
  const std::size_t job = std::exchange(slot.job, std::nullopt).value_or(0);
  slot.has_device = false;
  if (slot.phase == WorkerPhase::starting) ++losses_;
  outcome.device = static_cast<int>(slot.device);
  if (!(*listener_)(job, std::move(outcome))) next_job_ = jobs_.size();
}

void WorkerPool::lose_at_start(Slot& slot, const std::string& cause) {
  const std::string message = join("tune: the worker ", program_, " did not start: it ", cause);
  // A device may have room for only some of the workers.
  if (&slot == &slots_.front() || slot.job) throw Error(message + isolation_remedy);
  write_log(LogLevel::warn, message);
  slot.worker.reset();
}

std::size_t WorkerPool::count(std::size_t device, FunctionRef<bool(const Slot&)> test) const {
  return std::ranges::count_if(slots_, [&](const Slot& slot) { return slot.device == device && test(slot); });
}

}  // namespace kiln::detail::tuning
