#include "runtime/fork_guard.hpp"

#include <kiln/ir/error.hpp>

#include <pthread.h>

namespace kiln::detail {
namespace {

// Set only in a new child, which has one thread. Reading it is cheaper than the system call in getpid().
bool forked = false;

}  // namespace

void watch_for_forks() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool in_forked_child() noexcept { return forked; }

void refuse_in_forked_child() {
  if (forked) {
    throw UsageError(
        "OpenCL cannot be used in a child made by fork() after the parent has used it; "
        "call exec() in the child, or fork before listing devices");
  }
}

}  // namespace kiln::detail
