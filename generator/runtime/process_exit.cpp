#include "runtime/process_exit.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

#include <chrono>
#include <string_view>
#include <vector>

#include "runtime/programs/disk_cache.hpp"
#include "runtime/queue_state.hpp"

namespace kiln::detail {
namespace {

bool is_in_plug_in() {
  Dl_info own{}, program{};
  return dladdr(reinterpret_cast<void*>(&is_in_plug_in), &own) == 0 ||
         dladdr(reinterpret_cast<void*>(getauxval(AT_PHDR)), &program) == 0 ||
         (own.dli_fbase != program.dli_fbase &&
          std::string_view(own.dli_fname).find("/libkiln.so") == std::string_view::npos);
}

/// Whether `test` holds for a frame of this thread's stack.
bool any_caller(bool (*test)(_Unwind_Context*)) {
  struct Search {
    bool (*test)(_Unwind_Context*);
    bool found = false;
  } search{test};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* state) {
        Search& own = *static_cast<Search*>(state);
        own.found = own.test(frame);
        return own.found ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &search);
  return search.found;
}

bool is_in_signal_handler() {
  return any_caller([](_Unwind_Context* frame) {
    int was_interrupted = 0;
    _Unwind_GetIPInfo(frame, &was_interrupted);
    return was_interrupted != 0;
  });
}

bool has_settled = false;  // The main thread's alone.

/// `exit` destroys its thread's thread-locals before all else.
struct LastQueues {
  ~LastQueues() {
    has_settled = true;
    if (is_in_signal_handler()) return;  // The call that it interrupted may hold the driver's locks.
    // The work may be endless, or wait for an event that nobody is left to set.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    for (const std::weak_ptr<QueueState>& watched : queues) {
      const std::shared_ptr<QueueState> queue = watched.lock();
      try {
        if (!queue || !ends_by(queue->marker().get(), deadline)) continue;
        if (const auto& disk = queue->context()->disk) disk->save_put_off();
      } catch (const std::exception&) {
        continue;  // A lost device, or a forked child.
      }
    }
  }

  std::vector<std::weak_ptr<QueueState>> queues;
};

}  // namespace

void settle_before_exit(const std::shared_ptr<QueueState>& queue) {
  if (gettid() != getpid() || has_settled || is_in_plug_in()) return;
  thread_local LastQueues last;
  std::erase_if(last.queues, [](const std::weak_ptr<QueueState>& watched) { return watched.expired(); });
  last.queues.push_back(queue);
}

bool is_exiting() {
  return any_caller([](_Unwind_Context* frame) {
    Dl_info function{};
    return dladdr(reinterpret_cast<void*>(_Unwind_GetRegionStart(frame)), &function) != 0 &&
           function.dli_sname != nullptr && std::string_view(function.dli_sname) == "exit";
  });
}

}  // namespace kiln::detail
