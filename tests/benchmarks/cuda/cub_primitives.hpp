#pragma once

#include "cuda.hpp"

#include <functional>

namespace bench::cuda {

// Each returns a function that queues the work, with its temporary memory already allocated.

/// The result is a `TotalOf` the elements.
std::function<void()> cub_sum(Type type, const Memory& in, const Memory& result);
std::function<void()> cub_dot(const Memory& floats, const Memory& other_floats, const Memory& result);
/// The index has 64 bits.
std::function<void()> cub_argmax(Type type, const Memory& in, const Memory& index);
std::function<void()> cub_inclusive_scan(Type type, const Memory& in, const Memory& out);
std::function<void()> cub_row_sums(const Memory& matrix, const Memory& sums);
/// The counts have 32 bits.
std::function<void()> cub_histogram(Type type, const Memory& in, const Memory& counts, double low,
                                    double high);
/// The count has 64 bits.
std::function<void()> cub_copy_above(Type type, const Memory& in, const Memory& out, const Memory& count,
                                     double threshold);

}  // namespace bench::cuda
