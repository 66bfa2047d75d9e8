// Queues transfers to and from a `PinnedArray`, and makes the host wait for them before it touches that.
#include <kiln/runtime/pinned_array.hpp>

#include <atomic>
#include <cstring>
#include <exception>
#include <mutex>

#include "runtime/log.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/memory/pinned_memory.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {

struct PinnedElements::State {
  State(const Queue& owner, std::size_t count) : queue(owner), size(count), memory(state_of(owner)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  // Not `Event::wait`, which would take a kernel's fault from the next wait that can throw it.
  ~State() {
    if (!is_in_use || os::has_lost_threads()) return;
    try {
      wait_until_ended(last.native(), "a transfer of pinned memory");
    } catch (const std::exception& error) {
      write_log(LogLevel::warn, error.what());
    }
  }

  /// Queues `copy`, which is `clEnqueueReadBuffer` or `clEnqueueWriteBuffer`.
  Event transfer(const Region& region, const char* action, auto copy) {
    const QueueState& on = *region.buffer()->state;
    if (on.native_context() != queue.native_context()) {
      throw UsageError(join("a PinnedArray for ", device_text(queue.device()),
                            " cannot serve an array of another context, on ", device_text(on.device()),
                            "; make both on one queue or its siblings, or use read() and write()"));
    }
    require_driver_threads();  // Another thread may have held the lock.
    const std::scoped_lock lock(mutex);
    // Each transfer follows the one before, on whichever queue, so the last one's event stands for all.
    if (is_in_use && last_queue != region.queue()) region.queue().depend_on(last);
    const auto enqueue = [&](cl_command_queue commands) {
      cl_event event = nullptr;
      const cl_int code = copy(commands, region.native(), CL_FALSE, first_byte(region), region.bytes(),
                               memory.data(), 0, nullptr, &event);
      if (code != CL_SUCCESS) return code;
      last = Event(event, shared_state_of(region.queue()));
      last_queue = region.queue();
      is_in_use = true;
      return code;
    };
    check(on.submit(enqueue), action);
    on.flush();  // Or the transfer might not start until the host waits for it.
    return last;
  }

  Queue queue;
  std::size_t size;
  PinnedMemory memory;
  std::mutex mutex;
  Queue last_queue = queue;
  Event last;
  std::atomic<bool> is_in_use = false;  ///< Whether `last` has yet to be waited for.
};

PinnedElements::PinnedElements(const Queue& queue, Count size, std::size_t element_bytes, bool is_zeroed) {
  const std::size_t count = size.checked("an array's size");
  require_allocation(queue, count, element_bytes);
  if (count == 0) return;
  refuse_in_capture();
  state_ = std::make_unique<State>(queue, count);
  state_->memory.allocate(count * element_bytes, "allocating pinned memory");
  if (is_zeroed) std::memset(state_->memory.data(), 0, count * element_bytes);
}

PinnedElements::PinnedElements() noexcept = default;
PinnedElements::PinnedElements(PinnedElements&& other) noexcept = default;
PinnedElements& PinnedElements::operator=(PinnedElements&& other) noexcept = default;
PinnedElements::~PinnedElements() = default;

std::size_t PinnedElements::size() const noexcept { return state_ ? state_->size : 0; }

void* PinnedElements::data() const {
  if (!state_) return nullptr;
  if (state_->is_in_use) {
    require_driver_threads();
    const std::scoped_lock lock(state_->mutex);
    state_->last.wait();
    state_->is_in_use = false;
  }
  return state_->memory.data();
}

Event PinnedElements::upload(const Region& target) const {
  require_equal_sizes(size(), target.size());
  if (!state_) return {};
  require_unmapped(target, true);
  if (target.buffer()->host_writes) return state_->transfer(target, "writing an array", clEnqueueWriteBuffer);
  const Region staged(target.queue(), target.size(), target.element_bytes());
  static_cast<void>(upload(staged));
  target.copy_from(staged);
  return target.queue().marker();
}

Event PinnedElements::download(const Region& source) const {
  require_equal_sizes(source.size(), size());
  if (!state_) return {};
  require_unmapped(source, false);
  return state_->transfer(source.buffer()->host_reads ? source : source.clone(), "reading an array",
                          clEnqueueReadBuffer);
}

}  // namespace kiln::detail
