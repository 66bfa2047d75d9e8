#include "cub_sort.hpp"

#include <cub/device/device_radix_sort.cuh>

namespace bench::cuda {

std::function<void()> cub_sort(const Memory& keys, const Memory& sorted) {
  const auto call = [=](void* temporary, std::size_t& bytes) {
    check(cub::DeviceRadixSort::SortKeys(temporary, bytes, keys.data<unsigned>(), sorted.data<unsigned>(),
                                         static_cast<int>(keys.bytes() / sizeof(unsigned))),
          "CUB's sort");
  };
  std::size_t bytes = 0;
  call(nullptr, bytes);
  return [call, temporary = Memory(bytes)] {
    std::size_t given = temporary.bytes();
    call(temporary.data(), given);
  };
}

}  // namespace bench::cuda
