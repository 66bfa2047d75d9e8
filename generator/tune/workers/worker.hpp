#pragma once

#include <kiln/runtime/queue.hpp>

#include "tune/workers/channel.hpp"

#include <memory>
#include <string>

namespace kiln::detail::tuning {

/// A process or a thread that does jobs on one device. It ends with this object.
class Worker {
 public:
  explicit Worker(Channel channel) noexcept : channel_(std::move(channel)) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  virtual ~Worker() = default;

  [[nodiscard]] const Channel& channel() const noexcept { return channel_; }
  /// Tells it to end, without waiting. Only a process ends in the middle of a job.
  virtual void stop() = 0;
  /// Waits for its end, and says what that was.
  virtual std::string wait_for_end() = 0;

 private:
  Channel channel_;
};

/// The path of the worker program. `clue` is the caller's `worker_clue`, or null.
std::string find_worker_program(const char* clue);

std::unique_ptr<Worker> start_process(const std::string& program, const Device& device,
                                      const BuildOptions& options, int memory);
std::unique_ptr<Worker> start_thread(const Queue& queue, int memory);

/// Ends the message of an error about starting workers.
inline constexpr const char* isolation_remedy =
    "; to tune in this process, with no protection from crashes and hangs, set TuneOptions::isolation to "
    "Isolation::none";

}  // namespace kiln::detail::tuning
