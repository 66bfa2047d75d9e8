#include "cub_sort.hpp"

#include "cub_call.hpp"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

namespace bench::cuda {

std::function<void()> cub_sort(const Memory& keys, const Memory& sorted) {
  return with_temporary([=](void* temporary, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(temporary, bytes, keys.data<unsigned>(), sorted.data<unsigned>(),
                                          count_of(keys));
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
