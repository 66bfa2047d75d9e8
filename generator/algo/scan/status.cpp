// Sizes the tree of a one-pass scan.
#include <kiln/algo/scan/status.hpp>

#include <utility>

namespace kiln::detail::algo {

TileStatus::TileStatus(Call& call, std::size_t tiles, std::size_t words_each)
    : words(call, (tiles + tiles / (children - 1)) * words_each),
      has_tickets(std::cmp_greater(tiles, call.queue().device().target().compute_units)) {
  while ((tiles - 1) >> child_bits * levels != 0) ++levels;
  call.key(levels, has_tickets);
}

}  // namespace kiln::detail::algo
