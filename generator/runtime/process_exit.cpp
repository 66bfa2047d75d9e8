// Finishes the main thread's queues when it exits.
#include "runtime/process_exit.hpp"

#include <chrono>
#include <vector>

#include "os/this_process.hpp"
#include "runtime/programs/disk_cache.hpp"
#include "runtime/queue_state.hpp"

namespace kiln::detail {
namespace {

bool has_exited = false;  // The main thread's alone.

/// `exit` destroys its thread's thread-locals before all else.
struct LastQueues {
  ~LastQueues() {
    has_exited = true;
    if (os::is_interrupting()) return;  // The call that it interrupted may hold the driver's locks.
    // The work may be endless, or wait for an event that nobody is left to set.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    for (const std::weak_ptr<QueueState>& watched : queues) {
      const std::shared_ptr<QueueState> queue = watched.lock();
      try {
        if (!queue || !ends_by(queue->marker().get(), deadline)) continue;
        if (const auto& disk = queue->context()->disk) disk->save_deferred();
      } catch (const std::exception&) {
        continue;  // A lost device, or a forked child.
      }
    }
  }

  std::vector<std::weak_ptr<QueueState>> queues;
};

}  // namespace

void finish_before_exit(const std::shared_ptr<QueueState>& queue) {
  if (!os::is_main_thread() || has_exited || os::is_in_plug_in()) return;
  thread_local LastQueues last;
  std::erase_if(last.queues, [](const std::weak_ptr<QueueState>& watched) { return watched.expired(); });
  last.queues.push_back(queue);
}

}  // namespace kiln::detail
