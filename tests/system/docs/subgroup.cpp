// The subgroup example of docs/group.md.
#include <doctest/doctest.h>

#include <kiln/group/work_group.hpp>
#include <kiln/lang/lang.hpp>
#include <kiln/runtime/queue.hpp>
#include <numeric>
#include <vector>

namespace kiln::test {
namespace {

constexpr auto count_positive =
    kernel("count_positive", [](Builder& k, Global<unsigned> count, Span<const int> x) {
      k.require_local_size(64);
      auto lanes = Subgroup::fixed(k);
      auto i = k.global_id(0);
      auto votes = lanes.ballot(i < x.size() && x[i] > 0);
      k.if_(lanes.lane() == 0, [&] { atomic_add(count[0], popcount(votes)); });
    });

}  // namespace

TEST_CASE("the manual's subgroups count the positive elements") {
  std::vector<int> numbers(100);
  std::iota(numbers.begin(), numbers.end(), -9);
  const Queue queue;
  Array<unsigned> count(queue, 1);
  queue.launch(count_positive, grid(numbers.size()), count, Array<int>(queue, numbers));
  CHECK(count[0] == 90);
}

}  // namespace kiln::test
