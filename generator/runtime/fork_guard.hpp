// Keeps a forked child from calling a driver, whose threads it would wait for but does not have.
#pragma once

#include <kiln/ir/error.hpp>

#include "os/this_process.hpp"

namespace kiln::detail {

/// Apart from its callers, so that their tests are small enough to be inlined into every launch.
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_usage_error(const char* message) {
  throw UsageError(message);
}

/// Throws a `UsageError` in a child that was forked after `os::watch_for_forks`.
inline void refuse_in_forked_child() {
  if (!os::in_forked_child()) return;
  throw_usage_error(
      "OpenCL cannot be used in a child made by fork() after the parent has used it; "
      "call exec() in the child, or fork before listing devices");
}

}  // namespace kiln::detail
