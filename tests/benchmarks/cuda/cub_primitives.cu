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

struct Term {
  const float* x;
  const float* y;
  __device__ float operator()(int i) const { return __ldg(x + i) * __ldg(y + i); }
};

struct RowStart {
  int columns;
  __host__ __device__ int operator()(int row) const { return row * columns; }
};

template <class T>
struct IsAbove {
  T threshold;
  __device__ bool operator()(T x) const { return x > threshold; }
};

}  // namespace

std::function<void()> cub_sum(Type type, const Memory& in, const Memory& result) {
  return with_temporary(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceReduce::Sum(temporary, bytes, in.data<T>(), result.data<TotalOf<T>>(), count_of<T>(in));
  });
}

std::function<void()> cub_dot(const Memory& floats, const Memory& other_floats, const Memory& result) {
  return with_temporary([=](void* temporary, std::size_t& bytes) {
    return cub::DeviceReduce::TransformReduce(temporary, bytes, thrust::counting_iterator<int>(0),
                                              result.data<float>(), count_of(floats), ::cuda::std::plus<>(),
                                              Term{floats.data<float>(), other_floats.data<float>()}, 0.0f);
  });
}

std::function<void()> cub_argmax(Type type, const Memory& in, const Memory& index) {
  const Memory greatest(size_of(type));
  return with_temporary(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceReduce::ArgMax(temporary, bytes, in.data<T>(), greatest.data<T>(),
                                     index.data<std::int64_t>(), count_of<T>(in));
  });
}

std::function<void()> cub_inclusive_scan(Type type, const Memory& in, const Memory& out) {
  return with_temporary(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceScan::InclusiveSum(temporary, bytes, in.data<T>(), out.data<T>(), count_of<T>(in));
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

std::function<void()> cub_histogram(Type type, const Memory& in, const Memory& counts, double low,
                                    double high) {
  return with_temporary(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    using Level = decltype(+zero);  // The upper end of a narrow integer's range needs an `int`.
    return cub::DeviceHistogram::HistogramEven(temporary, bytes, in.data<T>(), counts.data<unsigned>(),
                                               count_of<unsigned>(counts) + 1, static_cast<Level>(low),
                                               static_cast<Level>(high), count_of<T>(in));
  });
}

std::function<void()> cub_copy_above(Type type, const Memory& in, const Memory& out, const Memory& count,
                                     double threshold) {
  return with_temporary(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceSelect::If(temporary, bytes, in.data<T>(), out.data<T>(), count.data<std::int64_t>(),
                                 count_of<T>(in), IsAbove<T>{static_cast<T>(threshold)});
  });
}

}  // namespace bench::cuda
