// One worker, as the search sees it.
#pragma once

#include <kiln/runtime/queue.hpp>

#include "os/channel.hpp"
#include "tune/workers/shared_memory.hpp"

namespace kiln::detail::tuning {

/// A process or a thread that does jobs on one device. It ends with this object.
class Worker {
 public:
  explicit Worker(os::Channel channel) noexcept : channel_(std::move(channel)) {}
  virtual ~Worker() = default;

  [[nodiscard]] const os::Channel& channel() const noexcept { return channel_; }
  /// Tells it to end, without waiting. Only a process ends in the middle of a job.
  virtual void stop() = 0;
  /// Waits for its end, and says what that was.
  virtual std::string wait_for_end() = 0;

 protected:
  void hang_up() { channel_.hang_up(); }

 private:
  os::Channel channel_;
};

/// The path of the worker program. `clue` is the caller's `worker_clue`, or null.
std::string find_worker_program(const char* clue);

std::unique_ptr<Worker> start_process(const std::string& program, const Device& device,
                                      const BuildOptions& options, const SharedMemory& memory);
std::unique_ptr<Worker> start_thread(const Queue& queue, const SharedMemory& memory);

/// The worker's side: does the jobs that come over `channel`, until it is closed or a job may have done
/// damage.
void serve(const Queue& queue, const os::Channel& channel, const SharedMemory& memory);

/// Ends the message of an error about starting workers.
inline constexpr const char* isolation_remedy =
    "; to tune in this process, with no protection from crashes and hangs, set TuneOptions::isolation to "
    "Isolation::none";

}  // namespace kiln::detail::tuning
