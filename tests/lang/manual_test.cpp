// The kernels of docs/language.md that no other test or example has.

#include <vector>

#include "support/run.hpp"

namespace kiln::test {
namespace {

constexpr auto collatz = kernel("collatz", {"data"}, [](Builder& k, Span<int> data) {
  auto i = k.global_id(0);
  k.if_(i >= data.size(), [&] { k.return_(); });
  auto n = k.var(data[i], "n");
  auto steps = k.var(0, "steps");
  k.while_([&] { return n > 1; },
           [&] {
             k.if_(n % 2 == 0, [&] { n /= 2; }).else_([&] { n = 3 * n + 1; });
             ++steps;
           });
  data[i] = steps;
});

constexpr auto reflect = kernel("reflect", [](Builder& k, Global<float> xyz) {
  auto point = xyz + 3 * k.global_id(0);
  auto v = vload<3>(point);               // three packed floats
  v = select(v < 0, -v, v);               // lane by lane
  v.swizzle<0, 1>() = v.swizzle<1, 0>();  // lanes can be assigned to
  v.z() *= 0.5;
  vstore(v, point);
});

}  // namespace

TEST_CASE("the manual's control flow") {
  CHECK(run(collatz, grid(3).local(4), std::vector{1, 6, 27}) == std::vector{0, 8, 111});
}

TEST_CASE("the manual's vectors") {
  CHECK(run(reflect, grid(2), std::vector<float>{1, -2, 4, -3, 5, -6}) ==
        std::vector<float>{2, 1, 2, 5, 3, 3});
}

}  // namespace kiln::test
