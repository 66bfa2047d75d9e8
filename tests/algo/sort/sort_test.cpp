// The sorts as users call them.
#include <array>
#include <functional>
#include <string>

#include <kiln/algo/scratch.hpp>
#include <kiln/lang/lang.hpp>

#include "algo/sort/reference.hpp"
#include "support/messages.hpp"

struct Entry {
  int priority;
  float time;
  int id;
};
KILN_STRUCT(Entry, priority, time, id);

namespace kiln::test {
namespace {

constexpr std::array both_orders{SortOrder::ascending, SortOrder::descending};

template <class T>
void check_keys(const Queue& queue, const std::vector<T>& keys, SortOrder order) {
  CAPTURE(keys.size());
  Array<T> sorted(queue, keys);
  sort(sorted, order);
  check_permuted(sorted, keys, stable_order(keys, host_order<T>(order)));
}

template <class... T>
void check_key_types(std::size_t size) {
  const Queue queue;
  for (const SortOrder order : both_orders) (check_keys(queue, random_keys<T>(size), order), ...);
}

template <class Value>
void check_values(const Queue& queue, std::size_t size, SortOrder order) {
  check_pairs<Value>(queue, random_keys<std::int8_t>(size), host_order<std::int8_t>(order),
                     [&](auto& keys, const auto& values) { sort_by_key(keys, values, order); });
}

constexpr auto by_low_bits = [](auto a, auto b) { return (a & 63) < (b & 63); };

TEST_CASE("the manual's sorts") {
  const Queue queue;
  Array<float> keys(queue, {3, 1, 2, 1});
  Array<int> values(queue, {0, 1, 2, 3});

  sort_by_key(keys, values);                      // 1 1 2 3, with 1 3 2 0
  sort(keys.slice(1, 4), SortOrder::descending);  // 1 3 2 1

  CHECK(keys.to_vector() == std::vector<float>{1, 3, 2, 1});
  CHECK(values.to_vector() == std::vector<int>{1, 3, 2, 0});

  Array<Entry> entries(queue, {{1, 0.5F, 0}, {2, 0.7F, 1}, {1, 0.2F, 2}, {2, 0.7F, 3}});
  sort(entries, [](const Val<Entry>& a, const Val<Entry>& b) {
    return a.priority > b.priority || (a.priority == b.priority && a.time < b.time);
  });

  std::vector<int> ids;
  for (const Entry& entry : entries.to_vector()) ids.push_back(entry.id);
  CHECK(ids == std::vector<int>{1, 3, 2, 0});
}

TEST_CASE("integers of every width sort in both directions") {
  if (on_simulator()) return check_key_types<std::int8_t>(40);
  check_key_types<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                  std::int64_t, std::uint64_t>(9001);
}

TEST_CASE("zeros tie and NaNs are greatest and all bits are kept") {
  if (on_simulator()) return check_key_types<half>(40);
  check_key_types<half, float, double>(9001);  // Keys are only bits, so the device need not have the type.
}

TEST_CASE("booleans and enums sort by their values") {
  enum class Level : std::int8_t { low = -3, high = 4 };
  const Queue queue;
  Array<bool> flags(queue, {true, false, true, false});
  Array<Level> levels(queue, {Level::high, Level::low, Level::high});
  sort(flags);
  sort(levels);
  CHECK(flags.to_vector() == std::vector{false, false, true, true});
  CHECK(levels.to_vector() == std::vector{Level::low, Level::high, Level::high});
}

TEST_CASE("both sorts take any length") {
  const Queue queue;
  for (const std::size_t size :
       sized<Sizes>({0, 1, 2, 31, 33, 1023, 1024, 2049, 4096, 4097, 70001}, {0, 1, 2})) {
    const std::vector<int> keys = random_keys<int>(size);
    check_keys(queue, keys, SortOrder::ascending);
    check_pairs<int>(queue, keys, by_low_bits,
                     [](auto& k, const auto& v) { sort_by_key(k, v, by_low_bits); });
  }
}

TEST_CASE("ordered and constant keys sort") {
  const Queue queue;
  std::vector<std::uint8_t> keys(sized(1 << 15, 40), 255);
  for (const SortOrder order : both_orders) check_keys(queue, keys, order);
  std::iota(keys.begin(), keys.end(), 0);
  for (const SortOrder order : both_orders) check_keys(queue, keys, order);
}

TEST_CASE("every one of 2^24 + 1 keys is sorted") {
  const std::uint32_t size = sized((1U << 24U) + 1, 5U);
  std::vector<std::uint32_t> keys(size);
  std::uint32_t* const data = keys.data();
  for (std::uint64_t i = 0; i < size; ++i) data[i] = static_cast<std::uint32_t>(i * 1000003 % size);
  Array<std::uint32_t> sorted(Queue(), keys);
  sort(sorted);
  sorted.read(keys);
  std::uint32_t right = 0;
  while (right < size && data[right] == right) ++right;
  CHECK(right == size);
}

TEST_CASE("values of any size keep their order among ties") {
  const Queue queue;
  const auto size = sized<std::size_t>(9001, 40);
  for (const SortOrder order : both_orders) check_values<int>(queue, size, order);
  check_values<Entry>(queue, size, SortOrder::descending);
  if (on_simulator()) return;
  check_values<std::uint8_t>(queue, size, SortOrder::ascending);
  check_values<std::int64_t>(queue, size, SortOrder::ascending);
  check_values<std::array<std::uint8_t, 35>>(queue, size, SortOrder::ascending);
}

TEST_CASE("slices of one array are sorted and nothing beside them changes") {
  Array<std::int8_t> all(Queue(), {9, 3, 1, 2, 8, 30, 10, 20, 7});
  sort_by_key(all.slice(1, 4), all.slice(5, 8));
  CHECK(all.to_vector() == std::vector<std::int8_t>{9, 1, 2, 3, 8, 10, 20, 30, 7});
}

TEST_CASE("a comparator may hold state and record statements") {
  Array<int> keys(Queue(), {1, 5, 9, 4});
  const auto sort_around = [&](int centre) {
    sort(keys, [centre](Builder& k, const Val<int>& a, const Val<int>& b) {
      auto distance = k.var(a - centre);
      k.if_(distance < 0, [&] { distance = -distance; });
      return distance < abs(b - centre);
    });
    return keys.to_vector();
  };
  CHECK(sort_around(5) == std::vector{5, 4, 1, 9});
  CHECK(sort_around(8) == std::vector{9, 5, 4, 1});
}

TEST_CASE("a second sort builds and allocates nothing") {
  const Queue queue;
  Array<std::int8_t> keys(queue, random_keys<std::int8_t>(40));
  sort(keys);
  const CacheStatistics before = queue.cache_statistics();
  const std::size_t allocations = scratch_statistics(queue).allocations;
  sort(keys, SortOrder::descending);
  CHECK(queue.cache_statistics().builds == before.builds);
  CHECK(scratch_statistics(queue).allocations == allocations);
}

TEST_CASE("a refused sort changes nothing") {
  const Queue queue;
  const std::vector<int> original{3, 1, 2, 0};
  Array<int> keys(queue, original);
  Array<Entry> fewer(queue, 3);
  Array<Entry> foreign(Queue(), 4);
  Array<std::uint8_t> little(queue, 300);

  check_error<UsageError>([&] { sort_by_key(keys, fewer); }, {"4 keys and 3 values"});
  check_error<UsageError>([&] { sort_by_key(keys, foreign); }, {"values of another context"});
  check_error<UsageError>([&] { sort_by_key(keys.slice(0, 3), keys.slice(1, 4)); }, {"share memory"});
  use_scratch(queue, little);
  check_error<LimitError>([&] { sort(keys); }, {"bytes of scratch memory"});
  CHECK(keys.to_vector() == original);
}

}  // namespace
}  // namespace kiln::test
