#include <vector>

#include "support/run.hpp"

namespace kiln::test {

TEST_CASE("a range's counter has the type of its bounds, whatever the step") {
  constexpr auto counts = kernel("counts", [](Builder& k, Global<int> data) {
    const auto count = [&](auto range) {
      auto n = k.var(0);
      for (auto j : range) n += cast<int>(j);
      return n;
    };
    data[0] = count(k.range(k.local_id<int>(0) - 2, 6, k.local_size(0)));
    data[1] = count(k.range(cast<unsigned>(data[1]), 0, data[2]));
    data[2] = count(k.range(data[1]));
  });
  CHECK(run(counts, grid(1), std::vector{0, 5, -2}) == std::vector{12, 9, 36});
}

}  // namespace kiln::test
