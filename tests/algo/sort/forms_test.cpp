// Each form of the sorts, whichever the device would get. A CPU's threads all make progress, so it can sweep.
#include "algo/sort/sort.hpp"

#include <kiln/lang/struct.hpp>

#include "algo/sort/reference.hpp"

namespace kiln::test {
namespace {

using namespace detail::sorting;

template <class Key>
void check_radix_form(const RadixPolicy& policy, const Sizes& sizes) {
  const Queue queue;
  CAPTURE(policy.group);
  if (std::cmp_greater(policy.group, queue.target().max_group_size)) return;
  REQUIRE(fits(policy, queue.target(), {sizeof(Key), 4}));
  SortOrder order = SortOrder::ascending;
  for (const std::size_t size : sizes) {
    CAPTURE(size);
    order = order == SortOrder::ascending ? SortOrder::descending : SortOrder::ascending;
    check_pairs<int>(queue, random_keys<Key>(size), host_order<Key>(order),
                     [&](auto& keys, const auto& values) {
                       radix_sort({&region_of(keys), &region_of(values)}, key_kind<Key>(), order, policy);
                     });
  }
}

template <class Less>
void merge_with(const MergePolicy& policy, const Less& less, Array<int>& keys, const Slice<int>& values) {
  merge_sort({&region_of(keys), &region_of(values)}, comparison_of<int>(less), policy);
}

constexpr auto by_high_bits = [](auto a, auto b) { return a >> 26 > b >> 26; };

TEST_CASE("the serial form sorts") {
  check_radix_form<std::int8_t>({.items = 2}, sized<Sizes>({2, 512, 40001}, {600}));
}

TEST_CASE("the tiled form sorts") {
  check_radix_form<half>({.form = RadixForm::tiled, .group = 64, .items = 2},
                         sized<Sizes>({2, 127, 128, 129, 40001}, {1100}));
}

TEST_CASE("the sweeping form sorts") {
  const Target target = default_device().target();
  if (target.ptx == 0 && target.kind == DeviceKind::gpu) return;  // It might never end.
  check_radix_form<half>(
      {.form = RadixForm::one_sweep, .group = 32, .items = 2, .window = 2, .ballots = true},
      sized<Sizes>({2, 63, 64, 65, 20001}, {130}));
  if (on_simulator()) return;
  check_radix_form<std::int64_t>({.form = RadixForm::one_sweep, .group = 288, .items = 2, .window = 3},
                                 {576, 20001});
}

TEST_CASE("a sweep counts the tiles that have not answered itself") {
  for (const int polls : {0, 1, 64}) {
    CAPTURE(polls);
    check_radix_form<half>(
        {.form = RadixForm::one_sweep, .group = radix, .items = 2, .window = 2, .polls = polls},
        sized<Sizes>({2, 512, 513, 20001}, {1100}));
    if (on_simulator()) return;
  }
}

TEST_CASE("groups merge in local memory and alone") {
  const Queue queue;
  for (const MergePolicy policy :
       {MergePolicy{16, 8, true}, MergePolicy{16, 4, false}, MergePolicy{1, 16, false}}) {
    CAPTURE(policy.group);
    for (const std::size_t size : sized<Sizes>({2, 63, 127, 128, 129, 257, 5001}, {300})) {
      CAPTURE(size);
      check_pairs<int>(queue, random_keys<int>(size), by_high_bits, [&](auto& keys, const auto& values) {
        merge_with(policy, by_high_bits, keys, values);
      });
    }
  }
}

TEST_CASE("keys of several units are staged") {
  using Key = std::array<std::int16_t, 3>;
  const auto by_last = [](const auto& a, const auto& b) { return a[2] < b[2]; };
  std::vector<Key> host;
  for (const std::int16_t x : random_keys<std::int16_t>(sized(501, 70)))
    host.push_back({x, static_cast<std::int16_t>(host.size()), static_cast<std::int16_t>(x % 9)});
  Array<Key> keys(Queue(), host);
  merge_sort({&region_of(keys), nullptr}, comparison_of<Key>(by_last), {8, 4, true});
  check_permuted(keys, host, stable_order(host, by_last));
}

TEST_CASE("a comparator may loop over its keys' parts") {
  using Key = std::array<int, 4>;
  const auto in_turn = [](Builder& k, const Val<Key>& a, const Val<Key>& b) {
    auto i = k.var(0);
    k.while_([&] { return i < 3 && a[i] == b[i]; }, [&] { ++i; });
    return a[i] < b[i];
  };
  std::vector<Key> host;
  for (const int x : random_keys<int>(sized(2048, 70))) host.push_back({0, 0, x % 2, x});
  const Queue queue;
  Array<Key> staged(queue, host);
  merge_sort({&region_of(staged), nullptr}, comparison_of<Key>(in_turn), {8, 4, true});
  check_permuted(staged, host, stable_order(host, std::less()));
  Array<Key> usual(queue, host);
  sort(usual, in_turn);
  check_permuted(usual, host, stable_order(host, std::less()));
}

TEST_CASE("a comparator that is no order gives a permutation") {
  // One fails everywhere, and one, as `<` does among a few NaNs, only here and there.
  const auto erratic = [](auto a, auto b) { return ((a ^ (b >> 7)) & 1) == 0; };
  const auto seldom_unordered = [](auto a, auto b) { return a < b && (a & 127) != 0 && (b & 127) != 0; };
  const Queue queue;
  const Queue checked({.build = {.checked = true}});
  const std::vector<int> original = random_keys<int>(sized(20001, 150));
  const auto check_sort = [&](const Queue& on, const auto& run) {
    Array<int> keys(on, original), values(on, original);
    run(keys, values);
    std::vector<int> got = keys.to_vector(), wanted = original;
    CHECK(got == values.to_vector());
    std::ranges::sort(got);
    std::ranges::sort(wanted);
    CHECK((got == wanted));
  };
  for (const bool staged : {false, true}) {
    CAPTURE(staged);
    check_sort(checked, [&](auto& keys, auto& values) { merge_with({2, 4, staged}, erratic, keys, values); });
    check_sort(queue, [&](auto& keys, auto& values) {
      merge_with({16, 2, staged}, seldom_unordered, keys, values);
    });
  }
  if (on_simulator()) return;
  check_sort(queue, [&](auto& keys, auto& values) { sort_by_key(keys, values, seldom_unordered); });
}

TEST_CASE("std::less and std::greater order floating keys as a SortOrder does") {
  const Queue queue;
  const std::vector<float> host = random_keys<float>(sized(3001, 40));
  check_pairs<int>(queue, host, host_order<float>(SortOrder::ascending),
                   [](auto& keys, const auto& values) { sort_by_key(keys, values, std::less<>()); });
  check_pairs<int>(queue, host, host_order<float>(SortOrder::descending),
                   [](auto& keys, const auto& values) { sort_by_key(keys, values, std::greater<>()); });
}

TEST_CASE("every device gets policies within its limits") {
  for (const DeviceKind kind : {DeviceKind::cpu, DeviceKind::gpu, DeviceKind::other}) {
    for (const std::size_t group : Sizes{1, 16, 64, 100, 1024}) {
      for (const std::size_t memory : Sizes{16384, 32768, 65536}) {
        const Target target{.kind = kind, .max_group_size = group, .local_memory = memory};
        const RadixPolicy policy = default_radix_policy(target, 1000, {8, 8});
        CHECK(fits(policy, target, {8, 8}));
        CHECK((policy.form != RadixForm::one_sweep || policy.group == radix));  // Or it could not fall back.
        for (const std::size_t key_bytes : Sizes{1, 16, 4000})
          CHECK(fits(default_merge_policy(target, 1000, {key_bytes, 8}), target, {key_bytes, 8}));
      }
    }
  }
  const Target nvidia{.kind = DeviceKind::gpu, .vendor = Vendor::nvidia, .ptx = 90};
  CHECK(default_radix_policy(nvidia, (1U << 30U) - 1, {4}).form == RadixForm::one_sweep);
  CHECK(default_radix_policy(nvidia, 1U << 30U, {4}).form == RadixForm::tiled);
}

}  // namespace
}  // namespace kiln::test
