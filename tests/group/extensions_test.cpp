// The collectives that use a driver's subgroup extensions, and the required size of a subgroup.

#include "fixture.hpp"

#include <cmath>
#include <limits>

#include "support/messages.hpp"

namespace {

using namespace kiln;
using namespace group_test;

template <class T>
void check_extremes(const Queue& queue) {
  static constexpr int size = 70, rows = 6;
  const auto extremes = kernel("extremes", [](Builder& k, Global<T> out, Global<const T> in) {
    k.require_local_size(size);
    const Subgroup lanes(k);
    const auto i = k.local_id<int>(0);
    const Val<T> x = in[i];
    auto row = out + i;
    for (const Val<T>& value : {cast<T>(lanes.lane()), cast<T>(lanes.size()), lanes.reduce(x, Minimum()),
                                lanes.inclusive_scan(x, Maximum()), lanes.exclusive_scan(x, in[0], Minimum()),
                                WorkGroup(k).reduce(x, Maximum())}) {
      *row = value;
      row += size;
    }
  });
  // The first subgroup starts with NaNs, and the last has nothing else.
  const auto number = [](int i) {
    if (i == 5 || i == 41) return std::numeric_limits<double>::infinity() * (i == 5 ? -1 : 1);
    return i < 4 || i % 7 == 0 || i >= 64 ? std::nan("") : scrambled(i) / 4.0;
  };
  Array<T> out(queue, std::size_t{rows} * size);
  queue.launch(extremes, grid(size), out, Array<T>(queue, table<T>(size, number)));

  const auto results = out.to_vector();
  const auto at = [&](int row, int i) {
    const int index = row * size + i;
    return static_cast<double>(results.at(static_cast<std::size_t>(index)));
  };
  const auto check = [&](int row, int i, int begin, int end, bool is_maximum) {
    double expected = std::nan("");
    for (int j = begin; j < end; ++j)
      expected = is_maximum ? std::fmax(expected, number(j)) : std::fmin(expected, number(j));
    CHECK_MESSAGE((std::isnan(expected) ? std::isnan(at(row, i)) : at(row, i) == expected), row, ", ", i);
  };
  for (int i = 0; i < size; ++i) {
    const int first = i - static_cast<int>(at(0, i));
    check(2, i, first, first + static_cast<int>(at(1, i)), false);
    check(3, i, first, i + 1, true);
    check(4, i, first, i, false);
    check(5, i, 0, size, true);
  }
}

TEST_CASE("the extremes of a subgroup are NaN only if all its values are") {
  if (test::lacks(&Target::subgroups, "subgroups")) return;
  const Queue queue;
  check_extremes<float>(queue);
  check_extremes<half>(queue);
  if (queue.target().fp64) check_extremes<double>(queue);
}

TEST_CASE("a group's floating sums do not depend on the subgroup size that it requires") {
  if (test::lacks(&Target::subgroup_sizes, "a choice of subgroup sizes")) return;
  const Queue queue;
  const auto in = table<float>(192, [](int i) { return 1.0 / (scrambled(i) + 0.5); });
  std::vector<float> first;
  for (const int lanes : {8, 16, 32, 64}) {
    if ((queue.target().subgroup_sizes & lanes) == 0) continue;
    const auto sums = kernel("sums", [&](Builder& k, Global<float> data, Global<int> places) {
      k.require_local_size(192);
      k.require_subgroup_size(lanes);
      const Subgroup subgroup(k);
      const auto i = k.global_id(0);
      places[i] = subgroup.id() * lanes + subgroup.inclusive_scan(k.var(std::int16_t{1})) - 1;
      const Val<float> x = data[i];
      data[i] = WorkGroup(k).inclusive_scan(x) - WorkGroup(k).reduce(x);
    });
    Array<float> data(queue, in);
    Array<int> places(queue, 192);
    queue.launch(sums, grid(192), data, places);
    check_row("place", places.to_vector(), 0, 192, [](int i) { return i; });
    if (first.empty()) first = data.to_vector();
    CHECK_MESSAGE(data.to_vector() == first, lanes);
  }
  CHECK(first.at(99) == doctest::Approx(-fold(in, 100, 192, Plus())).epsilon(1e-4));
}

constexpr auto every_exchange = kernel("every_exchange", [](Builder& k, Global<float> data) {
  k.require_local_size(64);
  k.require_subgroup_size(32);
  const auto lanes = Subgroup::fixed(k);
  const auto x = lanes.reduce(lanes.inclusive_scan(data[k.global_id(0)]), Maximum());
  lanes.barrier();
  data[k.global_id(0)] = x + cast<float>(lanes.match(cast<int>(x), 2));
});

std::string source_with_shuffles(int size, const auto& body) {
  const auto sized = kernel("sized", [&](Builder& k, Global<float> data) {
    k.require_local_size(size);
    body(k, data[k.global_id(0)]);
  });
  return source(sized, with_shuffles);
}

bool mentions(std::string_view text, const char* part) { return text.find(part) != std::string_view::npos; }

TEST_CASE("a GPU's subgroups need neither local memory nor the group's barrier") {
  const std::string text = source(every_exchange, with_shuffles);
  CHECK(validate(every_exchange, with_shuffles).diagnostics.empty());
  CHECK(source_v<every_exchange, with_shuffles> == text);
  for (const char* part : {"intel_reqd_sub_group_size(32)", "sub_group_shuffle(", "sub_group_ballot(",
                           "sub_group_reduce_max(", "sub_group_barrier("})
    CHECK_MESSAGE(mentions(text, part), part);
  CHECK_FALSE(mentions(text, " barrier("));
  CHECK_FALSE(mentions(text, " local "));

  Target cpu = with_shuffles;
  cpu.kind = DeviceKind::cpu;
  CHECK_FALSE(mentions(source(every_exchange, cpu), "sub_group_shuffle"));
}

TEST_CASE("a fixed subgroup is the driver's only in a kernel that requires its size") {
  for (const int lanes : {0, 16, 32}) {
    const std::string text = source_with_shuffles(64, [&](Builder& k, Val<float>& x) {
      if (lanes != 0) k.require_subgroup_size(lanes);
      x = Subgroup::fixed(k).reduce(x);
    });
    CHECK(mentions(text, "intel_reqd_sub_group_size") == (lanes != 0));
    CHECK(mentions(text, "sub_group_shuffle") == (lanes == 32));
  }
}

TEST_CASE("a kernel that the driver built with another subgroup size is refused") {
  if (test::lacks(&Target::subgroup_sizes, "a choice of subgroup sizes")) return;
  const Queue queue;
  if ((queue.target().subgroup_sizes & 48) != 48) return;
  const auto narrowed = kernel("narrowed", [](Builder& k, Global<int> out) {
    k.require_local_size(32);
    k.require_subgroup_size(32);
    External<void()>(
        "narrow", "#define narrow()\n#define intel_reqd_sub_group_size(n) intel_reqd_sub_group_size(16)")(k);
    out[k.global_id(0)] = Subgroup(k).lane();
  });
  Array<int> out(queue, 32);
  test::check_error<FeatureError>([&] { queue.launch(narrowed, grid(32), out); },
                                  {"requires subgroups of 32 lanes", "built it with 16"});
}

TEST_CASE("a subgroup size that cannot be had is refused") {
  const auto refused = [](int size, int lanes, const char* message) {
    const auto body = [&](Builder& k, Val<float>& /*x*/) {
      k.require_subgroup_size(lanes);
      k.require_subgroup_size(32);
    };
    test::check_error<UsageError>([&] { return source_with_shuffles(size, body); }, {message});
  };
  for (const int lanes : {0, 8, 48}) refused(96, lanes, "choose one of the bits of");
  refused(40, 16, "must divide the group's rows");
  refused(64, 16, "two different subgroup sizes");
}

}  // namespace
