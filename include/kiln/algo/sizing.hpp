// Chooses the sizes of the algorithms' groups, tiles and runs.
#pragma once

#include <kiln/algo/call.hpp>

#include <bit>
#include <concepts>
#include <utility>

namespace kiln::detail::algo {

/// Mesa's CPU device runs a group's work-items in the lanes of a vector, as a GPU does. It silently ends a
/// work-item's loops after 65535 iterations in all.
inline bool is_llvmpipe(const Device& device) { return device.limits().loop_passes != SIZE_MAX; }

/// From Volta on, NVIDIA's GPUs promise progress to every group that has started. They also start groups in
/// the order of their ids, which NVIDIA's own library of scans relies on too.
constexpr bool may_wait(const Target& target) { return target.ptx >= 70; }

/// Whether PTX has relaxed loads and stores, and fences, whose scope is the device.
constexpr bool has_scoped_memory(const Target& target) { return target.ptx >= 70; }

constexpr bool is_power_within(int x, int least, int most) {
  return least <= x && x <= most && std::has_single_bit(static_cast<unsigned>(x));
}

/// The group size for `size` elements: `wanted`, reduced to a power of two that the call can launch. A size
/// of 1 selects the kernels for CPUs, in which each work-item loops over a contiguous chunk.
int group_for(const Call& call, int wanted, std::size_t size, std::size_t element_bytes);

/// The largest power of two up to `wanted` that a group may have.
constexpr int largest_group(const Target& target, std::size_t wanted) {
  return static_cast<int>(std::bit_floor(target.max_group_size < wanted ? target.max_group_size : wanted));
}

/// The least power of two that is `wanted` or more, but no more than `most`, which is one too.
constexpr int power_up_to(std::integral auto wanted, int most) {
  int power = 1;
  while (power < most && std::cmp_less(power, wanted)) power *= 2;
  return power;
}

/// `bytes` as a number of elements: a power of two, from 1 to `most`.
int elements_in(int bytes, std::size_t element_bytes, int most);

/// Neither is negative.
template <std::integral Count, std::integral Divisor>
  requires(std::is_signed_v<Count> == std::is_signed_v<Divisor>)
constexpr auto divide_up(Count count, Divisor divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

/// How many groups share `size` elements, if each is to have enough to be worth starting.
std::size_t groups_for(const Queue& queue, std::size_t size, int group, int groups_per_unit,
                       std::size_t tile);

}  // namespace kiln::detail::algo
