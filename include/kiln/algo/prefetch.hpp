// Prefetches a kernel's input into the cache of an NVIDIA GPU.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/lang/builtins/ptx.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln::detail::algo {

inline bool can_prefetch(const Target& target) { return target.ptx >= 90 && !target.checked; }

/// Has the second-level cache fetch this group's share of the input, `distance` bytes ahead. One large
/// request suits the memory better than a group's many small ones.
inline void prefetch_share(Builder& k, const Span<const std::uint8_t>& input, std::size_t share,
                           std::size_t distance) {
  constexpr std::size_t unit = 16;
  if (share < unit) return;
  const auto first = k.group_id(0) * share + distance;
  k.if_(k.local_id(0) == 0 && first + share <= input.size(), [&] {
    ptx(k, "{ .reg .b64 aligned; and.b64 aligned, %0, -16; cp.async.bulk.prefetch.L2.global [aligned], %1; }",
        input.data() + first, static_cast<std::uint32_t>(share / unit * unit));
  });
}

}  // namespace kiln::detail::algo
