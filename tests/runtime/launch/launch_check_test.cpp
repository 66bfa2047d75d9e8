// What a launch refuses before the kernel runs, and what handles do in containers.

#include <kiln/kiln.hpp>

#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/helpers.hpp"
#include "support/messages.hpp"

namespace kiln::test {
namespace {

TEST_CASE("a subscript that nothing guards is refused if the grid takes it out of bounds") {
  const Queue queue;
  Array<int> data(queue, 24);
  const auto refuses = [&](const char* text, const Grid& items, const auto& body) {
    const auto unguarded =
        kernel("unguarded", {"a", "n"}, [&](Builder& k, Span<int> a, Val<int> n) { body(k, a, n); });
    check_error<UsageError>([&] { queue.launch(unguarded, items, data.slice(1, 7), 3); },
                            {"launch_check_test.cpp", "'unguarded'", text, "k.if_"});
  };
  refuses("element 7 of 'a' (argument 1), which has 6", grid(6).local(8),
          [](Builder& k, auto a, auto) { a[k.global_id(0)] += 1; });
  refuses("first work-item of 6 would touch element -1", grid(6),
          [](Builder& k, auto a, auto) { a[k.global_id(0)] = a[k.global_id<int>(0) - 1]; });
  refuses("element 6 of", grid(3, 2).local(4, 1),
          [](Builder& k, auto a, auto n) { a[k.global_id<int>(1) * n + k.global_id<int>(0)] = 1; });
  refuses("element 7 of", grid(6).local(4),
          [](Builder& k, auto a, auto) { atomic_inc(a[k.group_id(0) * k.local_size(0) + k.local_id(0)]); });
  refuses("element 7 of", grid(2),
          [](Builder& k, auto a, auto n) { vstore(Val<Vec<int, 4>>(n), a.data() + 4 * k.global_id(0)); });
  refuses("element 3 of an array, which has 2", grid(4).local(4),
          [](Builder& k, auto, auto n) { k.local<int, 2>()[k.local_id(0)] = n; });
  refuses("the driver may choose any", grid(4),
          [](Builder& k, auto, auto n) { k.local<int, 2>()[k.local_id(0)] = n; });

  refuses("element 7 of", grid(6).local(8), [](Builder& k, auto a, auto) {
    for (auto j : k.range(3)) a[k.global_id(0)] += j;
  });
  const auto as_pairs = kernel(
      "as_pairs", [](Builder& k, Span<int> a) { a.data().reinterpret<Vec<int, 2>>()[k.global_id(0)] = 1; });
  check_error<UsageError>([&] { queue.launch(as_pairs, grid(3), data.slice(0, 5)); }, {"element 5 of"});
  check_error<UsageError>([&] { queue.launch(as_pairs, grid(1), data.slice(1, 5)); },
                          {"a multiple of 8 bytes", "'arg0' (argument 1)", "vload"});

  const auto by_view =
      kernel("by_view", [](Builder& k, View2<int> m) { m(k.global_id(1), k.global_id(0)) = 1; });
  check_error<UsageError>(
      [&] { queue.launch(by_view, grid(4, 3).local(4, 2), view(data.slice(0, 12), {3, 4})); },
      {"element 15", "rounded up"});
  CHECK(data.to_vector() == std::vector<int>(24));

  const auto guarded = kernel("guarded", [](Builder& k, Span<int> a, Span<const int> b) {
    const auto i = k.global_id(0);
    a[i] = select(i < b.size(), b[i], 2);
    k.if_(i >= b.size(), [&] { k.return_(); });
    a[i] += b[i] + 1;
  });
  queue.launch(guarded, grid(3).local(4), data.slice(0, 4), data.slice(8, 11));
  queue.launch(by_view, grid(2, 1), view(data.slice(4, 6), {1, 2}).reversed<0>());
  CHECK(data.slice(0, 7).to_vector() == std::vector{1, 1, 1, 2, 1, 1, 0});
}

TEST_CASE("a grid that a narrow id cannot count is refused") {
  const Queue queue;
  Array<int> hits(queue, 1);
  const auto is_low = device_function("is_low", [](Builder& k) { return k.global_id<int>(0) < 10; });
  const auto count = kernel("count", [&](Builder& k, Span<int> out) {
    k.if_(is_low(k) && k.num_groups<std::uint8_t>(1) > 0, [&] { atomic_inc(out[0]); });
  });
  check_error<LimitError>([&] { queue.launch(count, grid((std::size_t{1} << 31) + 1), hits); },
                          {"reaches 2147483648", "at most 2147483647", "k.global_id(0)"});
  check_error<LimitError>([&] { queue.launch(count, grid(1, 256).local(1, 1), hits); },
                          {"reaches 256 in dimension 1"});
  queue.launch(count, grid(1, 255).local(1, 1), hits);
  CHECK(hits[0] == 255);
}

TEST_CASE("an argument that would become 0 or infinite is refused") {
  const Queue queue;
  Array<float> x(queue, 1);
  const auto set = queue.compile(kernel(
      "set", {"x", "a", "h"}, [](Builder&, Span<float> out, Val<float> a, Val<half> h) { out[0] = a + h; }));
  check_error<UsageError>([&] { set(grid(1), x, 1e-50, 0); },
                          {"1e-50 would become 0 as the float 'a' (argument 2)"});
  check_error<UsageError>([&] { set(grid(1), x, 0, 100000); }, {"infinite as the half 'h' (argument 3)"});
  set(grid(1), x, 0.5, 2);
  CHECK(x[0] == 2.5F);
}

static_assert(!std::is_move_assignable_v<Slice<int>> && !std::is_move_assignable_v<ArrayView<int, 2>>);

TEST_CASE("arrays move, and slices and views swap, without touching an element") {
  const Queue queue;
  std::vector<Array<int>> arrays;
  for (int i = 1; i <= 3; ++i) arrays.emplace_back(queue, i + 1, i);
  auto first = arrays[0].slice(0, 2), second = arrays[1].slice(0, 2);
  auto left = view(first, {1, 2}), right = view(second, {2, 1});
  arrays.erase(arrays.begin());
  std::ranges::reverse(arrays);
  swap(first, second);
  std::ranges::swap(left, right);
  CHECK(arrays[0].to_vector() == std::vector(4, 3));
  CHECK(arrays[1].to_vector() == std::vector(3, 2));
  CHECK(first.to_vector() == std::vector(2, 2));
  CHECK(second.to_vector() == std::vector(2, 1));
  CHECK(left.extent(0) == 2);
  CHECK(right.to_vector() == std::vector(2, 1));
}

}  // namespace
}  // namespace kiln::test
