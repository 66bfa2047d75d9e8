#pragma once

#include <memory>

namespace kiln::detail {

// PoCL's compiler runs in this process, at launches and when a binary is asked for, and crashes once `exit`
// has destroyed its statics. Those are made during any library's launches, so no `atexit` handler is sure to
// come first.

class QueueState;

/// If the queue is alive when the main thread exits, lets its work end and saves its programs, before any
/// static is destroyed. Does nothing on another thread, in a plug-in, which that would keep from being
/// unloaded, or if a signal handler exits.
void settle_before_exit(const std::shared_ptr<QueueState>& queue);

}  // namespace kiln::detail
