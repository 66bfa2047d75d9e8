// Sizes the tree of a one-pass scan.
#include <kiln/algo/scan/status.hpp>

#include <utility>

namespace kiln::detail::algo {

TileStatus::TileStatus(Call& call, std::size_t tiles, std::size_t words_each, bool has_spare)
    : words(call, (nodes(tiles) + (has_spare ? 1 : 0)) * words_each),
      has_tickets(std::cmp_greater(tiles, call.queue().device().target().compute_units)) {
  while ((tiles - 1) >> child_bits * levels != 0) ++levels;
  call.key(levels, has_tickets);
}

}  // namespace kiln::detail::algo
