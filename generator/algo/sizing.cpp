// Fits the sizes and numbers of groups to the device.
#include <kiln/algo/sizing.hpp>

#include <algorithm>
#include <bit>

#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

/// The largest power of two up to `wanted` that leaves room for a few elements each in local memory.
int fitting_group(const Call& call, int wanted, std::size_t element_bytes) {
  const Target target = call.target();
  const std::size_t most = std::min({static_cast<std::size_t>(std::max(wanted, 1)), target.max_group_size,
                                     target.local_memory / 4 / element_bytes});
  return static_cast<int>(std::bit_floor(std::max<std::size_t>(most, 1)));
}

/// A group may count its elements in 32 bits. On llvmpipe, a tile's collectives have loops too.
std::size_t most_for_a_group(const Queue& queue, int group, std::size_t tile) {
  if (!is_llvmpipe(queue.device())) return std::size_t{1} << 31U;
  return group == 1 ? std::size_t{1} << 14U : tile << 5U;
}

}  // namespace

int group_for(const Call& call, int wanted, std::size_t size, std::size_t element_bytes) {
  const Queue& queue = call.queue();
  // A larger group gains nothing, and may lack the registers that a fused expression needs.
  constexpr int largest = 256;
  // Short loops mean many groups, and one work-item could not go through all of their totals.
  const bool needs_largest = size > std::size_t{1} << 20U && is_llvmpipe(queue.device());
  if (needs_largest && size > std::size_t{1} << 36U) {
    throw LimitError(join("an input of ", size, " elements needs longer loops than ", queue.device().name(),
                          " runs to their end; pass at most 2^36 at a time, or choose another device"));
  }
  return fitting_group(call, needs_largest ? largest : std::min(wanted, largest), element_bytes);
}

int elements_in(int bytes, std::size_t element_bytes, int most) {
  const std::size_t count = static_cast<std::size_t>(std::max(bytes, 0)) / element_bytes;
  return static_cast<int>(std::bit_floor(std::clamp<std::size_t>(count, 1, static_cast<std::size_t>(most))));
}

std::size_t groups_for(const Queue& queue, std::size_t size, int group, int groups_per_unit,
                       std::size_t tile) {
  constexpr std::size_t worth_a_thread = 4096;
  const auto units = static_cast<std::size_t>(std::max(queue.device().target().compute_units, 1));
  const std::size_t worthwhile = divide_up(size, group == 1 ? std::max(tile, worth_a_thread) : tile);
  return std::max(std::min(worthwhile, units * static_cast<std::size_t>(groups_per_unit)),
                  size / most_for_a_group(queue, group, tile) + 1);
}

}  // namespace kiln::detail::algo
