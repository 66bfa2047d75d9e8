#include "support/first_kernels.hpp"

#include <vector>

#include "support/run.hpp"

namespace kiln::test {

TEST_CASE("saxpy, by launch and through a handle") {
  require_valid(saxpy);
  const std::vector<float> host_x{1, 2, 3};
  const std::vector<float> host_y{10, 20, 30};

  Queue queue;
  Array<float> x(queue, host_x), y(queue, host_y);
  queue.launch(saxpy, grid(y.size()), y, x, 2.0f);
  std::vector<float> result = y.to_vector();
  CHECK(result == std::vector<float>{12, 24, 36});

  auto fast = queue.compile(saxpy);
  fast(grid(y.size()).local(64), y, x, 2.0f);
  CHECK(y.to_vector() == std::vector<float>{14, 28, 42});
}

TEST_CASE("partial sums, in the groups that the kernel requires") {
  const auto in = tabulate(2 * 8 * 5, [](int i) { return static_cast<float>(i); });
  CHECK(run(partial_sums<8, 5>, grid(2 * 8), std::vector<float>(2), in) == std::vector<float>{780, 2380});
}

}  // namespace kiln::test
