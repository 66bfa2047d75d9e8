// Adopted host memory is aligned only to its type, and a device may use it where it lies.
#include <kiln/algo/gemm.hpp>
#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/algo/sort.hpp>

#include "support/drivers.hpp"

#include <CL/cl.h>

#include <array>
#include <cstdint>
#include <vector>

namespace kiln::test {
namespace {

/// Ones that start 4 bytes after a multiple of 128.
struct OddMemory {
  static constexpr std::size_t bytes = 4096 * sizeof(float);

  template <class T>
  Array<T> adopted(const Queue& queue) {
    floats.fill(1);
    cl_mem memory = clCreateBuffer(queue.native_context(), CL_MEM_USE_HOST_PTR, bytes, &floats[1], nullptr);
    Array<T> array = Array<T>::adopt(queue, memory, bytes / sizeof(T));
    clReleaseMemObject(memory);
    return array;
  }

  alignas(128) std::array<float, 4097> floats{};
};

TEST_CASE("adopted host memory need not be aligned for vectors") {
  OddMemory host;
  const Queue queue;
  const Array<float> x = host.adopted<float>(queue);
  CHECK(sum(x) == 4096);

  Array<float> c(queue, 16 * 16);
  const auto factor = x.slice(0, 16 * 16);
  gemm(view(c, {16, 16}), view(factor, {16, 16}, column_major), view(factor, {16, 16}),
       {.policy = GemmPolicy{.rows = 16, .columns = 16, .team_rows = 16, .team_columns = 16}});
  CHECK(c.to_vector() == std::vector<float>(c.size(), 16));
}

TEST_CASE("adopted host memory is sorted at any alignment, but is scratch memory only if aligned") {
  using Pair = std::array<int, 2>;
  OddMemory host;
  const Queue queue;
  CHECK_THROWS_WITH_AS(use_scratch(queue, host.adopted<std::uint8_t>(queue)),
                       doctest::Contains("does not start at a multiple of 128 bytes"), UsageError);
  Array<Pair> pairs = host.adopted<Pair>(queue);
  auto values = pairs.slice(0, 2);
  values = std::vector<Pair>{{1, 2}, {3, 4}};
  Array<std::uint8_t> keys(queue, {9, 8});
  sort_by_key(keys, values);
  CHECK(values.to_vector() == std::vector<Pair>{{3, 4}, {1, 2}});
}

}  // namespace
}  // namespace kiln::test
