#pragma once

#include "cuda.hpp"

#include <functional>

namespace bench::cuda {

/// A function that queues CUB's radix sort of unsigned 32-bit keys, with its temporary memory allocated.
std::function<void()> cub_sort(const Memory& keys, const Memory& sorted);
/// The same with its stable merge sort.
std::function<void()> cub_merge_sort(const Memory& keys, const Memory& sorted);

}  // namespace bench::cuda
