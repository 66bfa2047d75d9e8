#pragma once

#include <kiln/runtime/queue.hpp>

#include "runtime/queue_state.hpp"

namespace kiln::detail {

/// Device memory, and the queue that orders all work on it.
struct Buffer {
  explicit Buffer(const Queue& owner) : queue(owner), state(&state_of(owner)) {}

  Queue queue;
  const QueueState* state;
  Reference<cl_mem> memory;  ///< Null for no bytes, which drivers refuse.

  // Adopted memory may be part of a larger buffer, and so overlap another handle.
  cl_mem root = nullptr;
  std::size_t offset_in_root = 0;
  bool read_only = false;
};

/// Ends the message of an error about two contexts.
inline constexpr const char* context_remedy =
    "; make the arrays on one queue or its siblings, or copy through the host with to_vector()";

}  // namespace kiln::detail
