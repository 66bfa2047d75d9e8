#pragma once

#include "cuda.hpp"

#include <functional>

namespace bench::cuda {

// Each returns a function that queues the work, with its temporary memory already allocated.

std::function<void()> cub_sum(const Memory& floats, const Memory& result);
std::function<void()> cub_dot(const Memory& floats, const Memory& other_floats, const Memory& result);
std::function<void()> cub_inclusive_scan(const Memory& in, const Memory& out);
std::function<void()> cub_row_sums(const Memory& matrix, const Memory& sums);
std::function<void()> cub_histogram(const Memory& floats, const Memory& counts, float low, float high);
std::function<void()> cub_copy_positive(const Memory& in, const Memory& out, const Memory& count);

}  // namespace bench::cuda
