// Temporary device memory, from a pool that each queue has.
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

/// How much temporary memory the queue has and needs.
[[nodiscard]] ScratchStatistics scratch_statistics(const Queue& queue);

/// Makes the queue's algorithms take their scratch memory from `memory` alone, until `release_scratch`.
/// A call that needs more throws a `LimitError` before it writes anything.
void use_scratch(const Queue& queue, const Slice<std::uint8_t>& memory);

/// Empties the queue's pool. Work that is already queued keeps what it uses.
void release_scratch(const Queue& queue);

namespace detail::algo {

/// The untyped core of `make_scratch`.
Region scratch_region(const Queue& queue, Count size, std::size_t element_bytes);

}  // namespace detail::algo

/// Temporary elements from the queue's pool, aligned to 256 bytes, for work that writes them before it reads
/// them. They go back to the pool when the last slice, view or expression that refers to them is dropped,
/// even if work on them is still queued.
template <Storable T>
[[nodiscard]] Slice<T> make_scratch(const Queue& queue, detail::Count size, Uninitialized /*tag*/) {
  return Slice<T>(detail::algo::scratch_region(queue, size, sizeof(T)));
}

/// The same, set to zero.
template <Storable T>
[[nodiscard]] Slice<T> make_scratch(const Queue& queue, detail::Count size) {
  Slice<T> scratch = make_scratch<T>(queue, size, uninitialized);
  // As words, which `tune_policy` can fill whatever the size of `T`.
  detail::region_of(scratch).reinterpreted(sizeof(T) % 4 == 0 ? 4 : 1).fill_with_zeros();
  return scratch;
}

}  // namespace kiln
