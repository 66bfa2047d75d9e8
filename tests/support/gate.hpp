#pragma once

#include <CL/cl.h>
#include <kiln/runtime/queue.hpp>

namespace kiln::test {

/// Holds back whatever waits for it, until it is opened.
struct Gate {
  explicit Gate(const Queue& queue) : event(clCreateUserEvent(queue.native_context(), nullptr)) {}
  void open() const { clSetUserEventStatus(event.native(), CL_COMPLETE); }
  Event event;
};

}  // namespace kiln::test
