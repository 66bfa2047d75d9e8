#include "cub_primitives.hpp"

#include "cub_call.hpp"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

namespace bench::cuda {
namespace {

struct Product {
  const float* x;
  const float* y;
  __device__ float operator()(int i) const { return __ldg(x + i) * __ldg(y + i); }
};

struct RowStart {
  int columns;
  __host__ __device__ int operator()(int row) const { return row * columns; }
};

struct IsPositive {
  __device__ bool operator()(float x) const { return x > 0; }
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

std::function<void()> cub_row_sums(const Memory& matrix, const Memory& sums) {
  const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                                      RowStart{count_of(matrix) / count_of(sums)});
  return with_temporary([=](void* temporary, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(temporary, bytes, matrix.data<float>(), sums.data<float>(),
                                           count_of(sums), starts, starts + 1);
  });
}

std::function<void()> cub_histogram(const Memory& floats, const Memory& counts, float low, float high) {
  return with_temporary([=](void* temporary, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(temporary, bytes, floats.data<float>(),
                                               counts.data<unsigned>(), count_of(counts) + 1, low, high,
                                               count_of(floats));
  });
}

std::function<void()> cub_copy_positive(const Memory& in, const Memory& out, const Memory& count) {
  return with_temporary([=](void* temporary, std::size_t& bytes) {
    return cub::DeviceSelect::If(temporary, bytes, in.data<float>(), out.data<float>(),
                                 count.data<unsigned>(), count_of(in), IsPositive());
  });
}

}  // namespace bench::cuda
