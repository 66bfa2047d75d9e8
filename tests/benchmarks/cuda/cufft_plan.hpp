#pragma once

#include "cuda.hpp"

namespace bench::cuda {

/// Plans the transforms, and returns the function that queues them.
std::function<void()> plan_cufft(const Transform& transform, const Memory& in, const Memory& out);

/// The same for lines of `std::complex<float>`: forward, a product with `spectrum` and the scale, and back.
std::function<void()> plan_cufft_convolution(const Memory& in, const Memory& spectrum, const Memory& out,
                                             int length);

}  // namespace bench::cuda
