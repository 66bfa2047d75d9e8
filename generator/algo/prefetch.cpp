// Records the PTX that prefetches a group's share of an input.
#include <kiln/algo/prefetch.hpp>

#include <kiln/lang/builtins/ptx.hpp>

namespace kiln::detail::algo {

void prefetch_share(Builder& k, const Span<const std::uint8_t>& input, std::size_t share,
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
