// Lets a PoCL queue's work end before `exit` destroys the statics that PoCL's compiler needs.
#pragma once

#include <memory>

namespace kiln::detail {

class QueueState;

/// If the queue is alive when the main thread exits, waits for its work and saves its programs. No `atexit`
/// handler can do that, since PoCL makes statics during any library's launches, and they are destroyed first.
/// Does nothing on another thread, in a plug-in (it could not be unloaded), or if a signal handler exits.
void finish_before_exit(const std::shared_ptr<QueueState>& queue);

}  // namespace kiln::detail
