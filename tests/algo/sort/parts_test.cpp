#include <doctest/doctest.h>

#include <kiln/algo/sort.hpp>
#include <kiln/algo/top_k.hpp>
#include <kiln/array/sorting.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "algo/sort/reference.hpp"
#include "support/drivers.hpp"
#include "support/messages.hpp"

namespace kiln::test {
namespace {

/// Sorts the `length` entries of `from` that lie `stride` apart from `first` on, by the keys that they name.
void sort_part(Sizes& from, const std::vector<float>& keys, SortOrder order, std::size_t first,
               std::size_t length, std::size_t stride = 1) {
  std::vector<float> part;
  part.reserve(length);
  for (std::size_t i = 0; i < length; ++i) part.push_back(keys[first + i * stride]);
  for (std::size_t i = 0; const std::size_t source : stable_order(part, host_order<float>(order)))
    from[first + i++ * stride] = first + source * stride;
}

Sizes unmoved(std::size_t size) {
  Sizes from(size);
  std::iota(from.begin(), from.end(), 0);
  return from;
}

void check_top_k(const Queue& queue) {
  std::vector<float> keys = random_keys<float>(sized(50'001, 4101));
  keys.back() = keys[10];  // The least of all, in a chunk that is short.
  const Array<float> x(queue, keys);
  for (const SortOrder order : {SortOrder::descending, SortOrder::ascending}) {
    if (on_simulator() && order == SortOrder::descending) continue;
    const Sizes sorted = stable_order(keys, host_order<float>(order));
    for (const std::size_t wanted : sized(Sizes{0, 3, 400, 50'001}, Sizes{3})) {
      const Sizes from(sorted.begin(), sorted.begin() + static_cast<std::ptrdiff_t>(wanted));
      Array<float> best(queue, wanted);
      Array<int> at(queue, wanted);
      top_k(x, best, at, order);
      check_permuted(best, keys, from);
      CHECK(std::ranges::equal(at.to_vector(), from, std::equal_to<std::size_t>()));
    }
  }
}

}  // namespace

TEST_CASE("top_k gives the start of a stable sort; sorts of parts take each form and refuse bad sizes") {
  const Queue queue;
  check_top_k(queue);
  Array<float> x(queue, {3, 1, 2, 0, 5, 4}), best(queue, 2);
  Array<int> starts(queue, {0, 2, 6}), at(queue, 2);

  top_k(x, best, at);                               // 5 4, at 4 5
  segmented_sort(x, starts);                        // 1 3, 0 2 4 5
  sort(x, SortOrder::descending, axis(1, {2, 3}));  // 3 1 0, 5 4 2
  sort(view(x, {2, 3}), axis(1));                   // 0 1 3, 2 4 5
  CHECK(best.to_vector() == std::vector<float>{5, 4});
  CHECK(at.to_vector() == std::vector{4, 5});
  CHECK(x.to_vector() == std::vector<float>{0, 1, 3, 2, 4, 5});

  sort(view(x, {2, 3}), x, std::greater<>(), axis(1));
  CHECK(x.to_vector() == std::vector<float>{3, 1, 0, 5, 4, 2});

  check_error<UsageError>([&] { sort(x, axis(0, {4, 2})); }, {"4 x 2", "6 elements"});
  check_error<UsageError>([&] { sort_by_key(x, at, axis(0, {3, 2})); }, {"6 keys and 2 values"});
  check_error<UsageError>([&] { sort_by_key(view(x, {2, 3}), view(x.clone(), {3, 2}), axis(0)); },
                          {"keys of 2 x 3", "values of 3 x 2"});
  check_error<UsageError>([&] { sort_by_key(view(x, {2, 3}), x, axis(0)); }, {"share memory"});
  check_error<UsageError>([&] { segmented_sort(x, starts.slice(0, 0)); }, {"no starts"});
  check_error<UsageError>([&] { top_k(best, x); }, {"room for 6 values", "only 2 elements"});
  check_error<UsageError>([&] { top_k(x, best, starts); }, {"top_k have room for 3 indices and 2 values"});
  check_error<UsageError>([&] { top_k(starts, at, at); }, {"share memory"});
  check_error<UsageError>([&] { top_k(Array<float>(queue, 257), best, Array<std::uint8_t>(queue, 2)); },
                          {"257 elements", "beyond 255"});
}

TEST_CASE("segments and lines are sorted stably, and bad starts lose no element") {
  const Queue queue;
  using Value = std::array<int, 3>;
  constexpr std::size_t size = 780;
  const std::vector<float> keys = random_keys<float>(size);
  const std::vector<Value> values = random_elements<Value>(size);
  const auto check = [&](const Sizes& from, const auto& run) {
    Array<float> sorted(queue, keys);
    Array<Value> moved(queue, values);
    run(sorted, moved);
    check_permuted(sorted, keys, from);
    check_permuted(moved, values, from);
  };
  constexpr SortOrder order = SortOrder::descending;

  const Sizes starts{5, 5, 6, 40, 40, 700, 770};
  Sizes from = unmoved(size);
  for (std::size_t s = 0; s + 1 < starts.size(); ++s)
    sort_part(from, keys, order, starts[s], starts[s + 1] - starts[s]);
  check(from, [&](auto& k, auto& v) { segmented_sort_by_key(k, v, Array(queue, starts), order); });

  for (const std::size_t length : {13U, 130U}) {
    const std::size_t outer = size / length / 3;
    for (std::size_t line = 0; line < outer * 3; ++line)
      sort_part(from, keys, order, line / 3 * 3 * length + line % 3, length, 3);
    check(from, [&](auto& k, auto& v) { sort_by_key(k, v, order, axis(1, {outer, length, 3})); });
  }

  for (const Sizes& bad : sized<std::vector<Sizes>>({{300, 500, 100, 780}, {0, 781}}, {{500, 100, 781}})) {
    Array<float> sorted(queue, keys);
    Array<Value> moved(queue, values);
    segmented_sort_by_key(sorted, moved, Array(queue, bad));
    check_error<KernelError>([&] { queue.finish(); }, {"the starts of the segments never fall"});
    CHECK(std::ranges::is_permutation(moved.to_vector(), values));
  }
}

}  // namespace kiln::test
