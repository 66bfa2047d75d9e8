// Prefetches a kernel's input into the cache of an NVIDIA GPU.
#pragma once

#include <kiln/algo/call.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln::detail::algo {

inline bool can_prefetch(const Target& target) { return target.ptx >= 90 && !target.checked; }

/// Has the second-level cache fetch this group's share of the input, `distance` bytes ahead. One large
/// request suits the memory better than a group's many small ones.
void prefetch_share(Builder& k, const Span<const std::uint8_t>& input, std::size_t share,
                    std::size_t distance);

}  // namespace kiln::detail::algo
