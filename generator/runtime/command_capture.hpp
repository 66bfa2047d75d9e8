// The runtime's side of `tune_policy`, which collects a thread's commands instead of queuing them.
#pragma once

#include <kiln/runtime/slice.hpp>

#include "runtime/driver_threads.hpp"

namespace kiln::detail {

class CommandCapture {
 public:
  virtual ~CommandCapture() = default;
  /// Learns of memory that has just been allocated.
  virtual void add_array(const Region& region) = 0;
  /// Learns of a write from the host, and throws unless that goes to such memory.
  virtual void add_upload(const Region& target) = 0;
  /// Takes a copy, or a fill if `source` has one element.
  virtual void add_copy(const Region& target, const Region& source) = 0;
};

inline thread_local CommandCapture* capture_of_thread = nullptr;

/// The collected commands have not run, so any other command, or a read, would be out of order.
inline void refuse_in_capture() {
  if (capture_of_thread == nullptr) return;
  throw_usage_error(
      "the work of tune_policy may only fill, copy, and launch through a Call, as array statements and "
      "Kiln's "
      "algorithms do; launch your kernel through one too, and leave the results in an array");
}

}  // namespace kiln::detail
