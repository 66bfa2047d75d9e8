#include "fixture.hpp"

#include <algorithm>
#include <source_location>
#include <string>

#include "support/messages.hpp"

namespace {

using namespace kiln;
using namespace group_test;

constexpr auto own = Setup::Code::own;
constexpr auto portable = Setup::Code::portable;

/// Runs each collective of a group twice in a loop, on other values each time, and with no barrier between.
template <class T, class Op>
void check_work_group(const Queue& queue, const Setup& setup, const auto& element, Op op,
                      const auto& on_host) {
  INFO(describe(setup));
  static constexpr int rounds = 2, rows = 6;
  const int size = setup.size(), width = groups * size, some = (size + 1) * 2 / 3;
  const auto collectives = kernel("collectives", [&](Builder& k, Global<T> out, Global<const T> in) {
    setup.apply(k);
    const WorkGroup group(k);
    const auto i = k.group_id<int>(0) * size + group.index();
    for (auto round : k.range(0, rounds)) {
      const auto x = in[round * width + i];
      auto row = out + (round * rows * width + i);
      const auto put = [&](const Val<T>& value) {
        *row = value;
        row += width;
      };
      put(group.reduce(x, op));
      put(group.reduce(x, op, some));
      put(group.broadcast(x, some - 1));
      const auto scan = group.scan(Items<T, 1>{x}, op);
      put(scan.total());
      put(scan.inclusive()[0]);
      put(scan.exclusive(in[0])[0]);
    }
  });
  if (setup.code == own) check_valid(collectives);
  const auto in = table<T>(rounds * width, element);
  Array<T> out(queue, static_cast<std::size_t>(rounds * rows * width));
  queue.launch(collectives, setup.grid(), out, Array<T>(queue, in));

  const auto results = out.to_vector();
  for (int round = 0; round < rounds; ++round) {
    int row = round * rows;
    const auto check = [&](const char* name, const auto& expected) {
      check_row(name, results, row++, width,
                [&](int i) { return expected(round * width + i / size * size, i % size); });
    };
    const auto total = [&](int first, int /*i*/) { return fold(in, first, first + size, on_host); };
    check("reduce", total);
    check("partial reduce", [&](int first, int /*i*/) { return fold(in, first, first + some, on_host); });
    check("broadcast",
          [&](int first, int /*i*/) { return fold(in, first + some - 1, first + some, on_host); });
    check("total", total);
    check("inclusive", [&](int first, int i) { return fold(in, first, first + i + 1, on_host); });
    check("exclusive", [&](int first, int i) {
      return i == 0 ? in[0] : static_cast<T>(on_host(in[0], fold(in, first, first + i, on_host)));
    });
  }
}

/// Where each work-item of a launch says it is.
struct Lanes {
  std::vector<int> reported;  // Rows of lane, size, id and count.
  int width = 0;

  [[nodiscard]] int at(int row, int i) const {
    const int index = row * width + i;
    return reported.at(static_cast<std::size_t>(index));
  }
  [[nodiscard]] int lane(int i) const { return at(0, i); }
  [[nodiscard]] int size(int i) const { return at(1, i); }
  [[nodiscard]] int first(int i) const { return i - lane(i); }
  [[nodiscard]] int end(int i) const { return first(i) + size(i); }
  [[nodiscard]] int or_own(int i, int source) const {
    return source >= 0 && source < size(i) ? first(i) + source : i;
  }

  [[nodiscard]] unsigned mask(int i, const auto& holds) const {
    const int begin = first(i) + lane(i) / 32 * 32;
    unsigned bits = 0;
    for (int j = begin; j < std::min(begin + 32, end(i)); ++j) bits |= holds(j) ? 1U << (j - begin) : 0U;
    return bits;
  }
};

void check_subgroup(const Queue& queue, const Setup& setup, bool is_fixed = false) {
  INFO(describe(setup));
  const int size = setup.size(), width = groups * size;
  const auto exchanges = kernel("exchanges", [&](Builder& k, Global<int> numbers, Global<Affine> maps) {
    setup.apply(k);
    if (is_fixed) k.require_subgroup_size(Subgroup::fixed_size);
    const Subgroup subgroup = is_fixed ? Subgroup::fixed(k) : Subgroup(k);
    const auto i = k.group_id<int>(0) * size + WorkGroup(k).index();
    int number_row = 0, map_row = 0;
    const auto put = [&](const auto& value) { numbers[number_row++ * width + i] = cast<int>(value); };
    const auto put_map = [&](const Val<Affine>& value) { maps[map_row++ * width + i] = value; };
    const auto x = numbers[i];
    const auto map = maps[i];
    put(subgroup.lane());
    put(subgroup.size());
    put(subgroup.id());
    put(subgroup.count());
    put(subgroup.shuffle_down(x, 3));
    put(subgroup.shuffle_xor(x, 5));
    put(subgroup.shuffle(x, subgroup.size() - 1 - subgroup.lane()));
    put(subgroup.ballot(x > 0) & subgroup.lanes_before());
    put(subgroup.match(x, 2));
    put(subgroup.match(cast<std::int64_t>(x & 3) << 40));
    put(subgroup.any(x > 950));
    put(subgroup.all(x < 950));
    put(subgroup.reduce(x, Minimum()));
    put(subgroup.inclusive_scan(cast<float>(x)));
    put(subgroup.exclusive_scan(x, 9));
    put(subgroup.exclusive_scan(cast<float>(x), 9.0f));
    put(subgroup.reduce(cast<float>(x), Maximum()));
    put(subgroup.shuffle(x, subgroup.size() + 1));
    put(subgroup.shuffle_down(x, subgroup.size() + 1));
    put(subgroup.shuffle_up(x, -1));
    put_map(subgroup.shuffle_up(map, 2));
    put_map(subgroup.reduce(map, compose));
    put_map(subgroup.exclusive_scan(map, affine(-1), compose));
  });
  if (setup.code == own && !is_fixed) check_valid(exchanges);
  const auto x = table<int>(20 * width, scrambled);
  const auto map = table<Affine>(3 * width, affine);
  Array<int> device_numbers(queue, x);
  Array<Affine> device_maps(queue, map);
  queue.launch(exchanges, setup.grid(), device_numbers, device_maps);

  const Lanes lanes{device_numbers.to_vector(), width};
  const int most = lanes.size(0);
  if (is_fixed || setup.code == portable || !queue.target().subgroups || (setup.x != size && setup.x != 64))
    CHECK(most == std::min(size, Subgroup::fixed_size));
  int row = 0;
  const auto check = [&](const char* name, const auto& expected) {
    check_row(name, lanes.reported, row++, width, expected);
  };
  const auto x_of = [&](int i) { return x.at(static_cast<std::size_t>(i)); };
  const auto same_low_bits = [&](int i) {
    return lanes.mask(i, [&](int j) { return (x_of(i) - x_of(j)) % 4 == 0; });
  };
  const auto largest = [&](int i) {
    return *std::max_element(x.begin() + lanes.first(i), x.begin() + lanes.end(i));
  };
  check("lane", [&](int i) { return i % size % most; });
  check("size", [&](int i) { return std::min(most, size - i % size / most * most); });
  check("id", [&](int i) { return i % size / most; });
  check("count", [&](int /*i*/) { return (size + most - 1) / most; });
  check("shuffle_down", [&](int i) { return x_of(lanes.or_own(i, lanes.lane(i) + 3)); });
  check("shuffle_xor", [&](int i) { return x_of(lanes.or_own(i, lanes.lane(i) ^ 5)); });
  check("shuffle", [&](int i) { return x_of(lanes.end(i) - 1 - lanes.lane(i)); });
  check("ballot", [&](int i) { return lanes.mask(i, [&](int j) { return j < i && x_of(j) > 0; }); });
  check("match of two bits", same_low_bits);
  check("match", same_low_bits);
  check("any", [&](int i) { return largest(i) > 950; });
  check("all", [&](int i) { return largest(i) < 950; });
  check("minimum",
        [&](int i) { return *std::min_element(x.begin() + lanes.first(i), x.begin() + lanes.end(i)); });
  check("inclusive", [&](int i) { return fold(x, lanes.first(i), i + 1, Plus()); });
  for (const char* name : {"exclusive", "exclusive of floats"})
    check(name, [&](int i) { return 9 + fold(x, lanes.first(i), i + 1, Plus()) - x_of(i); });
  check("maximum of floats", largest);
  for (const char* name : {"no such lane", "too far", "a negative distance"}) check(name, x_of);

  const auto maps = device_maps.to_vector();
  check_row("shuffle_up", maps, 0, width, [&](int i) { return affine(lanes.or_own(i, lanes.lane(i) - 2)); });
  check_row("reduce", maps, 1, width,
            [&](int i) { return fold(map, lanes.first(i), lanes.end(i), compose); });
  check_row("exclusive of maps", maps, 2, width, [&](int i) {
    return lanes.lane(i) == 0 ? affine(-1) : compose(affine(-1), fold(map, lanes.first(i), i, compose));
  });
}

TEST_CASE("a group combines structs in order") {
  const Queue queue;
  for (const Setup& setup : setups(queue, {{own, 7}, {portable, 5, 3, 3}, {portable, 70}}))
    check_work_group<Affine>(queue, setup, affine, compose, compose);
}

TEST_CASE("a group sums integers") {
  const Queue queue;
  for (const Setup& setup : setups(queue, {{own, 1}, {own, 11, 3}, {portable, 128}}))
    check_work_group<int>(queue, setup, scrambled, Plus(), Plus());
}

TEST_CASE("a group's sum of bytes wraps") {
  const Queue queue;
  for (const Setup& setup : setups(queue, {{portable, 33}}))
    check_work_group<std::int8_t>(queue, setup, scrambled, Plus(), Plus());
}

TEST_CASE("subgroups exchange, vote and combine") {
  const Queue queue;
  for (const Setup& setup : setups(queue, {{own, 70}, {own, 4, 3}, {own, 64, 2}}))
    check_subgroup(queue, setup);
  if (queue.target().kind == DeviceKind::gpu && queue.target().subgroup_shuffles)
    check_subgroup(queue, {Setup::Code::basic_subgroups, 70});
}

TEST_CASE("fixed subgroups are consecutive work-items where the driver provides them") {
  if (test::lacks(&Target::subgroup_sizes, "a choice of subgroup sizes")) return;
  check_subgroup(Queue(), {own, 32, 2}, true);
}

constexpr auto longer =
    device_function("longer", [](Builder& /*k*/, Val<Vec<float, 2>> a, Val<Vec<float, 2>> b) {
      return select(dot(b, b) > dot(a, a), b, a);
    });

constexpr auto sum_in_group =
    device_function("sum_in_group", [](Builder& k, Val<std::int64_t> x) { return WorkGroup(k).reduce(x); });

TEST_CASE("collectives work in and with device functions, and may decide on a barrier") {
  const auto halving =
      kernel("halving", [](Builder& k, Global<std::int64_t> out, Global<Vec<float, 2>> points) {
        k.require_local_size(40);
        const WorkGroup group(k);
        auto x = k.var<std::int64_t>(group.index());
        auto steps = k.var(0);
        k.while_([&] { return group.reduce(x, Maximum()) > 0; },
                 [&] {
                   x /= 2;
                   ++steps;
                 });
        const auto once = sum_in_group(k, steps);
        out[group.index()] = sum_in_group(k, once << 32);
        points[group.index()] = group.inclusive_scan(points[group.index()], longer);
      });
  check_valid(halving);
  const Queue queue;
  Array<std::int64_t> out(queue, 40);
  Array<Vec<float, 2>> points(queue,
                              table<Vec<float, 2>>(40, [](int i) { return Vec<float, 2>(i % 25, 1); }));
  queue.launch(halving, grid(40), out, points);
  check_row("sum", out.to_vector(), 0, 40, [](int /*i*/) { return std::int64_t{6} * 40 * 40 << 32; });
  check_row("longest", points.to_vector(), 0, 40, [](int i) { return Vec<float, 2>(std::min(i, 24), 1); });
}

constexpr auto small_sum = kernel("small_sum", [](Builder& k, Global<int> data) {
  k.require_local_size(4);
  const auto i = k.global_id(0);
  data[i] = Subgroup(k).reduce(data[i]);
  data[i] = WorkGroup(k).reduce(data[i], Minimum(), 3);
});

TEST_CASE("each target gets its own instructions, at either moment") {
  const auto has = [](std::string_view text, const char* part) {
    return text.find(part) != std::string::npos;
  };
  CHECK(source_v<small_sum, with_ptx> == source(small_sum, with_ptx));
  CHECK(has(source(small_sum, with_ptx), "redux.sync.add.s32"));
  CHECK_FALSE(has(source(small_sum, {.ptx = 70}), "redux"));
  CHECK(has(source(small_sum, with_subgroups), "sub_group_reduce_add"));
  CHECK_FALSE(has(source(small_sum), "sub_group"));

  const auto float_sums = kernel("float_sums", [](Builder& k, Global<float> data) {
    k.require_local_size(64);
    const auto x = Subgroup(k).inclusive_scan(Subgroup(k).reduce(data[k.global_id(0)]));
    data[k.global_id(0)] = WorkGroup(k).inclusive_scan(WorkGroup(k).reduce(x));
  });
  // The order in which the driver's functions add is not fixed.
  CHECK_FALSE(has(source(float_sums, with_subgroups), "_add("));
}

TEST_CASE("only the built-ins of subgroups make an External need them") {
  const auto needs_subgroups = [](const char* name) {
    const auto calls =
        kernel("calls", [=](Builder& k, Global<int> out) { out[0] = External<Val<int>()>(name)(k); });
    return source(calls, with_subgroups).find("cl_khr_subgroups") != std::string::npos;
  };
  for (const char* name :
       {"sub_group_elect", "get_sub_group_id", "get_num_sub_groups", "get_max_sub_group_size"})
    CHECK_MESSAGE(needs_subgroups(name), name);
  for (const char* name : {"my_sub_group_count", "sub_groups_of_mine"})
    CHECK_MESSAGE(!needs_subgroups(name), name);
}

TEST_CASE("local memory does not grow with the number of calls") {
  const auto many = kernel("many", [](Builder& k, Global<int> data) {
    k.require_local_size(256);
    const WorkGroup group(k);
    for (int i = 0; i < 50; ++i) data[group.index()] = group.exclusive_scan(data[group.index()], i);
  });
  const std::string text = source(many);
  int arrays = 0;
  for (std::size_t at = 0; (at = text.find("\n  local ", at + 1)) != std::string::npos;)
    arrays += text[text.find(';', at) - 1] == ']' ? 1 : 0;
  CHECK(arrays > 0);
  CHECK(arrays <= 4);
}

TEST_CASE("misused collectives are refused") {
  const auto unsized =
      kernel("unsized", [](Builder& k, Global<int> data) { *data = WorkGroup(k).reduce(*data); });
  CHECK_THROWS_WITH_AS(static_cast<void>(source(unsized)), doctest::Contains("call k.require_local_size"),
                       UsageError);

  const auto wide = kernel("wide", [](Builder& k, Global<unsigned> data) {
    k.require_local_size(64);
    *data = Subgroup(k).match(*data, 33);
  });
  CHECK_THROWS_WITH_AS(static_cast<void>(source(wide)), doctest::Contains("match compares"), UsageError);
}

/// `body` must be refused for every kind of device, with all of `parts` in the message.
void check_refused(int size, const auto& body, std::initializer_list<std::string> parts,
                   std::initializer_list<Target> targets = {Target{}, with_ptx, with_subgroups,
                                                            with_shuffles}) {
  const auto misused = kernel("misused", [&](Builder& k, Global<int> data) {
    k.require_local_size(size);
    body(k, WorkGroup(k), data);
  });
  for (const Target& target : targets)
    test::check_error<UsageError>([&] { return source(misused, target); }, parts);
}

std::string line_below(int lines, std::source_location here = std::source_location::current()) {
  return "collectives_test.cpp:" + std::to_string(static_cast<int>(here.line()) + lines) + ":";
}

TEST_CASE("a collective that only some work-items reach is named with its line") {
  for (const int size : {32, 64}) {  // One warp needs no barrier, and is refused all the same.
    const std::string line = line_below(2);
    const auto branches = [](Builder& k, const WorkGroup& group, const Global<int>& data) {
      k.if_(group.index() < 5, [&] { *data = group.exclusive_scan(*data, 0); });
    };
    check_refused(size, branches, {line, "WorkGroup::exclusive_scan", "move it out of the branch"});
  }
  const std::string line = line_below(3);
  const auto returns = [](Builder& k, const WorkGroup& group, const Global<int>& data) {
    k.if_(group.index() >= *data, [&] { k.return_(); });
    data[1] = Subgroup(k).reduce(data[2]);
  };
  check_refused(64, returns, {line, "Subgroup::reduce", "ahead of any k.return_"},
                {Target{}, with_subgroups, with_shuffles});
}

TEST_CASE("a source or a count must be one that the whole group can use") {
  using Data = const Global<int>&;
  check_refused(32,
                [](Builder&, const WorkGroup& g, Data data) { *data = g.broadcast(*data, g.index() ^ 1); },
                {"differs between work-items", "WorkGroup::broadcast", "Subgroup::shuffle"});
  check_refused(64,
                [](Builder&, const WorkGroup& g, Data data) { *data = g.reduce(*data, Plus(), g.index()); },
                {"differs between work-items", "WorkGroup::reduce"});
  check_refused(64, [](Builder&, const WorkGroup& g, Data data) { *data = g.broadcast(*data, 64); },
                {"collectives_test.cpp", "from 0 to the group's size() - 1"});
  check_refused(64, [](Builder&, const WorkGroup& g, Data data) { *data = g.reduce(*data, Plus(), 0); },
                {"count must be at least 1"});
}

TEST_CASE("a reduction's count may pass the group's end") {
  const Queue queue;
  for (const Setup& setup : {Setup{own, 20}, Setup{portable, 45}}) {
    const auto sums = kernel("sums", [&](Builder& k, Span<int> out, Val<std::size_t> length) {
      setup.apply(k);
      const auto left = length - k.group_id(0) * setup.size();
      out[k.global_id(0)] = WorkGroup(k).reduce(k.var(1), Plus(), left);
    });
    Array<int> out(queue, static_cast<std::size_t>(groups * setup.size()));
    queue.launch(sums, setup.grid(), out, setup.size() + 7);
    check_row("sum", out.to_vector(), 0, groups * setup.size(),
              [&](int i) { return i < setup.size() ? setup.size() : 7; });
  }
}

TEST_CASE("sums of half are made in float and rounded once") {
  const auto sums = kernel("sums", [](Builder& k, Global<half> out) {
    k.require_local_size(8);
    const WorkGroup group(k);
    const auto x = cast<half>(select(group.index() == 0, 2048.0f, 1.0f));
    auto row = out + group.index();
    for (const Val<half>& sum :
         {group.reduce(x), group.reduce(x, Plus(), 7), group.inclusive_scan(x),
          group.scan(Items<half, 2>{x, half(1)}).total(), Subgroup::fixed(k).inclusive_scan(x)}) {
      *row = sum;
      row += 8;
    }
  });
  const Queue queue;
  Array<half> out(queue, 40);
  queue.launch(sums, grid(8), out);
  const auto results = out.to_vector();
  check_row("reduce", results, 0, 8, [](int /*i*/) { return 2055.0f; });
  check_row("partial reduce", results, 1, 8, [](int /*i*/) { return 2054.0f; });
  check_row("scan", results, 2, 8, [](int i) { return static_cast<float>(2048 + i); });
  check_row("total", results, 3, 8, [](int /*i*/) { return 2063.0f; });
  check_row("subgroup's scan", results, 4, 8, [](int i) { return static_cast<float>(2048 + i); });
}

}  // namespace
