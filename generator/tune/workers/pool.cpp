#include "tune/workers/pool.hpp"

#include "runtime/log.hpp"
#include "runtime/text.hpp"
#include "tune/figures.hpp"
#include "tune/workers/stopwatch.hpp"
#include "tune/workers/wire.hpp"

#include <poll.h>
#include <sched.h>

#include <algorithm>
#include <cmath>

namespace kiln::detail::tuning {
namespace {

constexpr int tick_milliseconds = 50;
constexpr double start_seconds = 120;

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

const char* activity(Stage stage) {
  if (stage == Stage::building) return "building";
  return stage == Stage::running ? "running" : "copying its arrays";
}

}  // namespace

Pool::Pool(const Queue& queue, const TuneOptions& options, const char* packaged_worker, int arena)
    : queue_(queue),
      options_(options),
      devices_(options.devices.empty() ? std::vector{queue.device()} : options.devices),
      program_(options.isolation == Isolation::process ? find_worker_program(packaged_worker) : ""),
      arena_(arena),
      on_cpu_(queue.target().kind == DeviceKind::cpu) {}

Pool::~Pool() {
  for (const Seat& seat : seats_) {
    if (seat.worker) seat.worker->dismiss();  // All at once, since a driver is slow to let each go.
  }
}

void Pool::staff(std::size_t jobs, std::size_t bytes) {
  // A worker holds an output up to four times, and a GPU's context takes memory too. Half the device is left
  // to the caller.
  const std::size_t footprint = 4 * bytes + (on_cpu_ ? 1 : std::size_t{512} << 20U);
  const std::size_t fit = queue_.device().limits().global_memory / 2 / footprint;
  const std::size_t each = options_.workers
                               ? static_cast<std::size_t>(*options_.workers)
                               : std::min({usable_cores() / devices_.size(), fit, std::size_t{16}});
  seats_.resize(std::clamp<std::size_t>(jobs, 1, std::max<std::size_t>(each, 1) * devices_.size()));
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    seats_[i].device = i % devices_.size();
    start(seats_[i]);
  }
}

double Pool::run_limit() const {
  return options_.run_seconds.value_or(std::isinf(best_) ? 60 : 5 + 50 * best_);
}

void Pool::run(std::span<const Job> jobs, const Listener& listener) { run(jobs, listener, seats_.size()); }

Outcome Pool::run(const Job& job) {
  Outcome result;
  const auto keep = [&](std::size_t /*job*/, Outcome outcome) {
    result = std::move(outcome);
    return true;
  };
  run({&job, 1}, keep, 1);
  return result;
}

void Pool::run(std::span<const Job> jobs, const Listener& listener, std::size_t seats) {
  jobs_ = jobs;
  next_job_ = 0;
  listener_ = &listener;
  const auto has_job = [](const Seat& seat) { return seat.job.has_value(); };
  while (next_job_ < jobs_.size() || std::ranges::any_of(seats_, has_job)) {
    grant_devices();
    dispatch(seats);
    await_reports();
  }
}

void Pool::start(Seat& seat) const {
  seat.worker.reset();
  const Device& device = devices_[seat.device];
  if (!program_.empty()) {
    seat.worker = start_process(program_, device, queue_.build_options(), arena_);
  } else if (device == queue_.device()) {
    seat.worker = start_thread(queue_.sibling(), arena_);
  } else {
    seat.worker = start_thread(Queue(device, {.build = queue_.build_options()}), arena_);
  }
  seat.stage = Stage::starting;
  seat.stage_seconds = 0;
  seat.has_device = seat.is_used = false;
}

void Pool::send_job(Seat& seat) const {
  seat.worker->channel().send(Wire::encode(jobs_[seat.job.value_or(0)]));
  seat.stage = Stage::building;
  seat.stage_seconds = 0;
  seat.entry = 0;
}

void Pool::dispatch(std::size_t seats) {
  const auto is_timing = [](const Seat& seat) { return seat.has_device || seat.stage == Stage::waiting; };
  for (Seat& seat : std::span(seats_).first(seats)) {
    if (next_job_ == jobs_.size()) return;
    if (!seat.worker || seat.stage != Stage::idle) continue;
    if (on_cpu_ && count(seat.device, is_timing) != 0) continue;
    seat.job = next_job_++;
    send_job(seat);
  }
}

void Pool::grant_devices() {
  const auto disturbs = [&](const Seat& seat) { return seat.has_device || (on_cpu_ && seat.is_working()); };
  for (Seat& seat : seats_) {
    if (seat.stage != Stage::waiting || count(seat.device, disturbs) != 0) continue;
    seat.worker->channel().send(Wire::encode(best_));
    seat.has_device = true;
    seat.stage = Stage::copying;
  }
}

void Pool::await_reports() {
  std::vector<pollfd> channels;
  channels.reserve(seats_.size());
  for (const Seat& seat : seats_) {
    channels.push_back({seat.worker ? seat.worker->channel().descriptor() : -1, POLLIN, 0});
  }
  const Stopwatch stopwatch;
  poll(channels.data(), channels.size(), tick_milliseconds);
  // A much longer wait means that the process was suspended, which is no candidate's fault.
  const double waited = std::min(stopwatch.seconds(), 1.0);
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    if (channels[i].revents != 0) {
      receive(seats_[i]);
    } else if (!program_.empty() && seats_[i].is_working()) {
      charge(seats_[i], waited);
    }
  }
}

void Pool::receive(Seat& seat) {
  const auto message = seat.worker->channel().receive();
  if (!message) return handle_death(seat);
  auto report = Wire::decode<Report>(*message);
  const Stage earlier = std::exchange(seat.stage, report.stage);
  seat.stage_seconds = 0;
  seat.entry = report.entry;
  if (earlier == Stage::starting) {
    if (seat.job) send_job(seat);
  } else if (report.stage == Stage::idle || report.stage == Stage::retired) {
    seat.is_used = true;
    if (report.stage == Stage::retired) start(seat);
    end_job(seat, std::move(report.outcome));
  }
}

void Pool::handle_death(Seat& seat) {
  const std::string end = seat.worker->post_mortem();
  if (seat.stage == Stage::starting) return lose_at_start(seat, end);
  Outcome outcome = failed(TrialStatus::crashed, join("while ", activity(seat.stage), ", its process ", end));
  outcome.culprit = seat.entry;
  // An earlier candidate may have done the damage, so this one gets another try in a new worker.
  const bool is_guilty = seat.job && !seat.is_used;
  start(seat);
  if (is_guilty) end_job(seat, std::move(outcome));
}

void Pool::charge(Seat& seat, double seconds) {
  // Candidates that share a CPU are charged their share.
  seat.stage_seconds += seconds / static_cast<double>(on_cpu_ ? count(seat.device, &Seat::is_working) : 1);
  if (seat.stage == Stage::starting) {
    if (seat.stage_seconds > start_seconds) lose_at_start(seat, "gave no sign of life");
    return;
  }
  const bool runs = seat.stage == Stage::running;
  const double limit = runs ? run_limit() : options_.build_seconds;
  if (seat.stage_seconds <= limit) return;
  Outcome outcome =
      failed(TrialStatus::timed_out,
             join("it was still ", activity(seat.stage), " after ", duration_text(limit),
                  "; if it is only slow, raise TuneOptions::", runs ? "run_seconds" : "build_seconds"));
  outcome.culprit = seat.entry;
  outcome.time_limit = limit;
  start(seat);
  end_job(seat, std::move(outcome));
}

void Pool::end_job(Seat& seat, Outcome outcome) {
  const std::size_t job = std::exchange(seat.job, std::nullopt).value_or(0);
  seat.has_device = false;
  if (seat.stage == Stage::starting) ++losses_;
  outcome.device = static_cast<int>(seat.device);
  if (!(*listener_)(job, std::move(outcome))) next_job_ = jobs_.size();
}

void Pool::lose_at_start(Seat& seat, const std::string& cause) {
  const std::string message = join("tune: the worker ", program_, " did not start: it ", cause);
  // A device may have room for only some of the workers.
  if (&seat == &seats_.front() || seat.job) throw Error(message + isolation_remedy);
  write_log(LogLevel::warn, message);
  seat.worker.reset();
}

std::size_t Pool::count(std::size_t device, const std::function<bool(const Seat&)>& test) const {
  return std::ranges::count_if(seats_, [&](const Seat& seat) { return seat.device == device && test(seat); });
}

}  // namespace kiln::detail::tuning
