#include "cub_primitives.hpp"

#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

namespace bench::cuda {
namespace {

/// CUB's calls take temporary memory first, and say how much they need if it is null.
template <class Call>
std::function<void()> with_temporary(Call call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes), "asking CUB for its temporary size");
  return [call, temporary = Memory(bytes)] {
    std::size_t given = temporary.bytes();
    check(call(temporary.data(), given), "a call of CUB");
  };
}

int count_of(const Memory& memory) { return static_cast<int>(memory.bytes() / sizeof(float)); }

struct Product {
  const float* x;
  const float* y;
  __device__ float operator()(int i) const { return __ldg(x + i) * __ldg(y + i); }
};

}  // namespace

std::function<void()> cub_sum(const Memory& floats, const Memory& result) {
  return with_temporary([=](void* temporary, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(temporary, bytes, floats.data<float>(), result.data<float>(),
                                  count_of(floats));
  });
}

std::function<void()> cub_dot(const Memory& floats, const Memory& other_floats, const Memory& result) {
  return with_temporary([=](void* temporary, std::size_t& bytes) {
    return cub::DeviceReduce::TransformReduce(
        temporary, bytes, thrust::counting_iterator<int>(0), result.data<float>(), count_of(floats),
        ::cuda::std::plus<>(), Product{floats.data<float>(), other_floats.data<float>()}, 0.0f);
  });
}

std::function<void()> cub_inclusive_scan(const Memory& in, const Memory& out) {
  return with_temporary([=](void* temporary, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(temporary, bytes, in.data<float>(), out.data<float>(), count_of(in));
  });
}

}  // namespace bench::cuda
