#pragma once

#include "cuda.hpp"

#include <functional>

namespace bench::cuda {

// Each returns a function that queues the work, with its temporary memory already allocated. `type` is that
// of the keys, `float` or `uint64`. Values that go with keys are floats, and counts have 64 bits.

std::function<void()> cub_reduce_by_key(Type type, const Memory& keys, const Memory& values,
                                        const Memory& out_keys, const Memory& out_values,
                                        const Memory& count);
std::function<void()> cub_scan_by_key(Type type, const Memory& keys, const Memory& values, const Memory& out);
/// The starts have 32 bits.
std::function<void()> cub_segmented_sum(Type type, const Memory& in, const Memory& starts, const Memory& out);
std::function<void()> cub_unique(Type type, const Memory& in, const Memory& out, const Memory& count);
/// The elements that are not chosen end up in reverse order.
std::function<void()> cub_partition_above(Type type, const Memory& in, const Memory& out, const Memory& count,
                                          double threshold);
/// Merges the first `middle` keys with the others.
std::function<void()> cub_merge(Type type, const Memory& keys, int middle, const Memory& out);
std::function<void()> cub_merge_pairs(Type type, const Memory& keys, const Memory& values, int middle,
                                      const Memory& out_keys, const Memory& out_values);

}  // namespace bench::cuda
