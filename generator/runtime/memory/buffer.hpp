// Buffer: device memory, with the queue that orders all work on it and what may be done with it.
#pragma once

#include <kiln/runtime/queue.hpp>

#include <atomic>
#include <cstdint>
#include <string_view>

#include "runtime/queue_state.hpp"

namespace kiln::detail {

/// Where a buffer lies, and what may be done with it.
struct BufferProperties {
  // Adopted memory may be part of a larger buffer, and so overlap another handle.
  cl_mem root = nullptr;
  std::size_t offset_in_root = 0;
  std::size_t adopted_bytes = 0;    ///< May be more than its array has.
  std::uintptr_t host_address = 0;  ///< Of adopted host memory, which a device may use where it lies.

  // What the maker of adopted memory has ruled out, for kernels and for the host.
  bool read_only = false;
  bool write_only = false;
  bool host_reads = true;
  bool host_writes = true;
};

/// Device memory, and the queue that orders all work on it.
struct Buffer : BufferProperties, std::enable_shared_from_this<Buffer> {
  explicit Buffer(const Queue& owner, Reference<cl_mem> made = nullptr)
      : queue(owner), state(&state_of(owner)), memory(std::move(made)) {
    root = memory.get();
  }

  Queue queue;
  const QueueState* state;
  Reference<cl_mem> memory;  ///< Null for no bytes, which drivers refuse.

  /// The number of mappings that only read, or one of the values below.
  mutable std::atomic<int> mappings = 0;
  static constexpr int mapped_for_writing = -1;
  static constexpr int unmapping_failed = -2;
  static constexpr int never_written = -3;  ///< What was to write it went to a `CommandCapture`.

  /// Whether a mapping stands in the way of a command, whose result OpenCL then leaves undefined.
  [[nodiscard]] bool mapping_forbids(bool for_writing) const {
    const int count = mappings.load(std::memory_order_relaxed);
    return count < 0 || (for_writing && count > 0);
  }
  /// Throws the reason for that. `subject` names the array.
  [[noreturn]] void refuse_mapped(std::string_view subject) const;
};

/// The caller's buffer or image, which gains a reference. `call` is for messages.
std::shared_ptr<Buffer> adopt_memory(const Queue& queue, cl_mem memory, const char* call);

/// The flags for memory that Kiln allocates. PoCL otherwise allocates at first use, and aborts if that fails.
inline cl_mem_flags allocation_flags(const Queue& queue) {
  const bool is_eager =
      state_of(queue).context()->driver.is_pocl && queue.device().target().kind == DeviceKind::cpu;
  return CL_MEM_READ_WRITE | (is_eager ? cl_mem_flags{CL_MEM_ALLOC_HOST_PTR} : 0);
}

const Buffer& buffer_of(const Region& region);  ///< Throws a `UsageError` if it has none.

/// Throws if a mapping stands in the way of a command.
void require_unmapped(const Region& region, bool for_writing);
/// Throws unless the two sides of a copy have as many elements.
void require_equal_sizes(std::size_t source, std::size_t target);
/// Throws unless the queue's device can allocate these elements at once.
void require_allocation(const Queue& queue, std::size_t size, std::size_t element_bytes);

inline std::size_t first_byte(const Region& region) { return region.offset() * region.element_bytes(); }

/// Whether element `index` starts at a multiple of `bytes`. Drivers align their own memory for any type.
inline bool is_aligned(const Region& region, std::size_t bytes, std::size_t index = 0) {
  return (buffer_of(region).host_address + first_byte(region) + index * region.element_bytes()) % bytes == 0;
}

/// Ends the message of an error about an array that has no buffer.
inline constexpr const char* without_buffer =
    " was moved from or default-constructed, and has no elements or queue; first give it some, as in "
    "a = Array<T>(queue, n) or a = Array(expression)";

/// Ends the message of an error about two contexts.
inline constexpr const char* context_remedy =
    "; make the arrays on one queue or its siblings, or copy through the host with to_vector()";

}  // namespace kiln::detail
