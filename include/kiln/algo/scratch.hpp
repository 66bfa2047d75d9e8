#pragma once

#include <kiln/runtime/queue.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln {

/// The temporary device memory of a queue's algorithms, in bytes.
struct ScratchStatistics {
  std::size_t held = 0;         ///< What the pool has now.
  std::size_t needed = 0;       ///< Enough for any one call so far.
  std::size_t allocations = 0;  ///< How often the pool has asked the driver for memory.
};

[[nodiscard]] ScratchStatistics scratch_statistics(const Queue& queue);

/// Makes the queue's algorithms take their scratch memory from `memory` alone, until `release_scratch`.
/// A call that needs more throws a `LimitError` before it writes anything.
void use_scratch(const Queue& queue, const Slice<std::uint8_t>& memory);

/// Empties the queue's pool. Work that is already queued keeps what it uses.
void release_scratch(const Queue& queue);

namespace detail::algo {

/// Undefined elements from the queue's pool, aligned to 256 bytes. They are for work on that queue alone, and
/// may go back as soon as it is queued. They may be a slice, so kernels take them as a `Span`.
class Scratch {
 public:
  Scratch(const Queue& queue, std::size_t size, std::size_t element_bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  /// It must not outlive this object.
  [[nodiscard]] const Region& region() const { return region_; }

 private:
  Queue queue_;
  std::uint64_t lease_ = 0;
  Region region_;
};

}  // namespace detail::algo
}  // namespace kiln
