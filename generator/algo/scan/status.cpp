// Finds memory for the tree of a one-pass scan.
#include <kiln/algo/scan/status.hpp>

#include "algo/algorithm_state.hpp"

namespace kiln::detail::algo {
namespace {

std::size_t slots_for(std::size_t tiles, std::size_t words) {
  return 1 + (tiles + tiles / (TileStatus::children - 1)) * words;
}

}  // namespace

TileStatus::TileStatus(Call& call, std::size_t tiles, std::size_t words)
    : is_cleared_after(may_wait(call.queue().device().target()) && slots_for(tiles, words) <= 2048),
      memory(is_cleared_after ? algorithm_state(call.queue())
                                    .zeros()
                                    .reinterpreted(sizeof(std::uint64_t))
                                    .slice(0, slots_for(tiles, words))
                              : scratch_region(call.queue(), slots_for(tiles, words), sizeof(std::uint64_t))),
      slot(call.write<std::uint64_t>(memory, Reach::anywhere, "board")),
      has_tickets(std::cmp_greater(tiles, call.queue().device().target().compute_units)) {
  while ((tiles - 1) >> child_bits * levels != 0) ++levels;
  call.key(levels, has_tickets, is_cleared_after);
  if (tiles > 1 && !is_cleared_after) clear_words(call.queue(), memory.reinterpreted(sizeof(std::uint32_t)));
}

}  // namespace kiln::detail::algo
