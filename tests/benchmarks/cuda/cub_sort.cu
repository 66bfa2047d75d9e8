#include "cub_sort.hpp"

#include "cub_call.hpp"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

namespace bench::cuda {

std::function<void()> cub_sort(Type type, const Memory& keys, const Memory& sorted) {
  const auto sort = [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceRadixSort::SortKeys(temporary, bytes, keys.data<T>(), sorted.data<T>(),
                                          count_of<T>(keys));
  };
  if (type != Type::u32) return with_temporary(type, sort);
  return with_temporary([=](void* temporary, std::size_t& bytes) { return sort(temporary, bytes, 0U); });
}

std::function<void()> cub_sort_pairs(Type type, const Memory& keys, const Memory& sorted,
                                     const Memory& values, const Memory& moved) {
  return with_temporary(type, [=](void* temporary, std::size_t& bytes, auto zero) {
    using T = decltype(zero);
    return cub::DeviceRadixSort::SortPairs(temporary, bytes, keys.data<T>(), sorted.data<T>(),
                                           values.data<unsigned>(), moved.data<unsigned>(),
                                           count_of<T>(keys));
  });
}

std::function<void()> cub_merge_sort(const Memory& keys, const Memory& sorted) {
  return with_temporary([=](void* temporary, std::size_t& bytes) {
    return cub::DeviceMergeSort::StableSortKeysCopy(temporary, bytes, keys.data<unsigned>(),
                                                    sorted.data<unsigned>(), count_of(keys),
                                                    ::cuda::std::less<>());
  });
}

}  // namespace bench::cuda
