// Sizes the tree of a one-pass scan, and hands out its tiles.
#include <kiln/algo/scan/status.hpp>

#include <utility>

namespace kiln::detail::algo {

TileStatus::TileStatus(Call& call, std::size_t tiles, std::size_t words_each, bool has_spare)
    : words(call, (nodes(tiles) + (has_spare ? 1 : 0)) * words_each),
      has_tickets(std::cmp_greater(tiles, call.queue().device().target().compute_units)) {
  while ((tiles - 1) >> child_bits * levels != 0) ++levels;
  call.key(levels, has_tickets);
}

Val<unsigned> TileStatus::draw_ticket(Frame& frame) const {
  Builder& k = frame.builder();
  if (!has_tickets) return k.group_id<unsigned>(0);
  const auto ticket = k.local<unsigned>(1, "ticket");
  k.if_(k.local_id(0) == 0U, [&] { *ticket = words.count_group(frame); });
  k.barrier();
  return k.uniform(k.var(*ticket, "tile"));
}

}  // namespace kiln::detail::algo
