// The recorder's run-time state: the current recorder of each thread, and its limits.
#include <kiln/lang/recorder.hpp>

#include <algorithm>
#include <atomic>
#include <string>

#include "os/this_process.hpp"

namespace kiln::detail {
namespace {

thread_local Recorder* current = nullptr;
std::atomic<std::uint64_t> last_serial = 0;

[[noreturn]] void throw_runaway(std::size_t limit, const char* unit_and_remedy) {
  const std::string message = "the recording passed its limit of " + std::to_string(limit) + unit_and_remedy +
                              ", or raise the limit with k.limit_recording";
  throw_misuse_here(message.c_str(), {});
}

}  // namespace

Recorder* current_recorder() noexcept { return current; }

std::uint64_t activate(Recorder* recorder) noexcept {
  current = recorder;
  return ++last_serial;
}

void enforce_limits(RecordingLimits& limits) {
  const std::uintptr_t here = reinterpret_cast<std::uintptr_t>(KILN_DETAIL_STACK_ADDRESS(here));
  if (here > limits.stack_start) limits.stack_start = here;
  const std::size_t used = limits.stack_start - here;
  // A thread may have less stack than the limit, as on Windows. Throwing takes some of it too.
  constexpr std::size_t reserve = std::size_t{128} << 10U;
  if (used > limits.stack_limit || (used > reserve && here - os::stack_floor() < reserve)) {
    throw_runaway(
        std::min(used, limits.stack_limit),
        " bytes of stack: a recursion that only traced values end needs kiln::recursive, so use that");
  }
  if (limits.nodes > limits.node_limit) {
    throw_runaway(limits.node_limit, " nodes: a plain loop unrolls, so use k.range or k.while_");
  }
}

void throw_misuse_here(const char* message, std::string_view subject) {
  if (current == nullptr) throw_misuse(message, subject, nullptr, {});
  throw_misuse(message, subject, current->function().name, current->origin());
}

}  // namespace kiln::detail
