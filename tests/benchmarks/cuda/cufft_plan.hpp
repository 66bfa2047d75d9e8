#pragma once

#include "cuda.hpp"

namespace bench::cuda {

/// Plans a batch of forward transforms of `std::complex<float>`, and returns the function that queues it.
std::function<void()> plan_cufft(const Memory& in, const Memory& out, int length);

/// The same for a forward transform, a product with `spectrum` and the scale, and an inverse.
std::function<void()> plan_cufft_convolution(const Memory& in, const Memory& spectrum, const Memory& out,
                                             int length);

}  // namespace bench::cuda
