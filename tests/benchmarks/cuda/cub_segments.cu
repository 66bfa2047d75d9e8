#include "cub_segments.hpp"

#include "cub_call.hpp"

#include <cub/device/device_merge.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

namespace bench::cuda {
namespace {

template <class T>
struct Exceeds {
  T threshold;
  __device__ bool operator()(T x) const { return x > threshold; }
};

template <class Call>
std::function<void()> with_keys(Type type, Call call) {
  const auto of = [&](auto zero) {
    return with_temporary([=](void* temporary, std::size_t& bytes) { return call(temporary, bytes, zero); });
  };
  return type == Type::f32 ? of(0.0F) : of(std::uint64_t{0});
}

}  // namespace

std::function<void()> cub_reduce_by_key(Type type, const Memory& keys, const Memory& values,
                                        const Memory& out_keys, const Memory& out_values,
                                        const Memory& count) {
  return with_keys(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceReduce::ReduceByKey(
        temporary, bytes, keys.data<T>(), out_keys.data<T>(), values.data<float>(), out_values.data<float>(),
        count.data<std::int64_t>(), ::cuda::std::plus<>(), count_of(values));
  });
}

std::function<void()> cub_scan_by_key(Type type, const Memory& keys, const Memory& values,
                                      const Memory& out) {
  return with_keys(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    return cub::DeviceScan::InclusiveSumByKey(temporary, bytes, keys.data<decltype(zero)>(),
                                              values.data<float>(), out.data<float>(), count_of(values));
  });
}

std::function<void()> cub_segmented_sum(Type type, const Memory& in, const Memory& starts,
                                        const Memory& out) {
  return with_keys(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceSegmentedReduce::Sum(temporary, bytes, in.data<T>(), out.data<T>(), count_of<T>(out),
                                           starts.data<int>(), starts.data<int>() + 1);
  });
}

std::function<void()> cub_unique(Type type, const Memory& in, const Memory& out, const Memory& count) {
  return with_keys(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceSelect::Unique(temporary, bytes, in.data<T>(), out.data<T>(),
                                     count.data<std::int64_t>(), count_of<T>(in));
  });
}

std::function<void()> cub_partition_above(Type type, const Memory& in, const Memory& out, const Memory& count,
                                          double threshold) {
  return with_keys(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DevicePartition::If(temporary, bytes, in.data<T>(), out.data<T>(), count.data<std::int64_t>(),
                                    count_of<T>(in), Exceeds<T>{static_cast<T>(threshold)});
  });
}

std::function<void()> cub_merge(Type type, const Memory& keys, int middle, const Memory& out) {
  return with_keys(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceMerge::MergeKeys(temporary, bytes, keys.data<T>(), middle, keys.data<T>() + middle,
                                       count_of<T>(keys) - middle, out.data<T>());
  });
}

std::function<void()> cub_merge_pairs(Type type, const Memory& keys, const Memory& values, int middle,
                                      const Memory& out_keys, const Memory& out_values) {
  return with_keys(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceMerge::MergePairs(temporary, bytes, keys.data<T>(), values.data<float>(), middle,
                                        keys.data<T>() + middle, values.data<float>() + middle,
                                        count_of<T>(keys) - middle, out_keys.data<T>(),
                                        out_values.data<float>());
  });
}

}  // namespace bench::cuda
