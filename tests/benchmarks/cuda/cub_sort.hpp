#pragma once

#include "cuda.hpp"

#include <functional>

namespace bench::cuda {

/// A function that queues CUB's radix sort, with its temporary memory allocated.
std::function<void()> cub_sort(Type type, const Memory& keys, const Memory& sorted);
/// The same with values of 32 bits.
std::function<void()> cub_sort_pairs(Type type, const Memory& keys, const Memory& sorted,
                                     const Memory& values, const Memory& moved);
/// The same with its stable merge sort, for unsigned 32-bit keys.
std::function<void()> cub_merge_sort(const Memory& keys, const Memory& sorted);

}  // namespace bench::cuda
