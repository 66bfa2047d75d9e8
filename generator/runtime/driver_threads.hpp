// Keeps a process from calling a driver whose threads are gone, since it would wait for them forever.
#pragma once

#include <kiln/ir/compiler.hpp>
#include <kiln/ir/error.hpp>

#include "os/this_process.hpp"

namespace kiln::detail {

/// Apart from its callers, so that their tests are small enough to be inlined into every launch.
[[noreturn]] KILN_DETAIL_COLD inline void throw_usage_error(const char* message) {
  throw UsageError(message);
}

/// Throws a `UsageError` if `os::has_lost_threads`.
inline void require_driver_threads() {
  if (!os::has_lost_threads()) return;
  throw_usage_error(
      "OpenCL cannot be used in a child made by fork() after the parent has used it, nor by a DLL's statics "
      "at exit; call exec() in the child, fork before listing devices, or finish before exit");
}

}  // namespace kiln::detail
