// Views in kernels and on the host.

#include "expect.hpp"
#include "support/run.hpp"

namespace kiln::test {
namespace {

constexpr auto transpose =
    kernel("transpose", {"out", "in"}, [](Builder& k, View2<int> out, View2<const int> in) {
      k.require_local_size(4, 4);
      auto tile = view<4, 4>(k.local<int, 4 * 5>("tile"), Strides<5, 1>());  // padded rows
      auto x = k.local_id<int>(0), y = k.local_id<int>(1);
      auto row = 4 * k.group_id<int>(1), column = 4 * k.group_id<int>(0);
      k.if_(in.contains(row + y, column + x), [&] { tile(y, x) = in.block<4, 4>(row, column)(y, x); });
      k.barrier();
      k.if_(out.contains(column + y, row + x), [&] { out(column + y, row + x) = tile.transposed()(y, x); });
    });

constexpr auto copy_solid = kernel(
    "copy_solid", {"out", "in"}, [](Builder& k, View3<int, AnyStrides> out, View3<const int, AnyStrides> in) {
      auto a = k.global_id(0), b = k.global_id(1), c = k.global_id(2);
      out(a, b, c) = in(a, b, c);
    });

/// `element(a, b, c)` at every index, with the last running fastest.
std::vector<int> solid(int na, int nb, int nc, auto element) {
  return tabulate(na * nb * nc, [&](int i) { return element(i / nc / nb, i / nc % nb, i % nc); });
}

}  // namespace

TEST_CASE("a padded local tile transposes a matrix, checked or not") {
  for (const Queue& queue : {Queue(), checked_queue()}) {
    require_valid(transpose, queue.target());
    const Array<int> a(queue, counting(6 * 9));
    Array<int> b(queue, 7 * 6);
    queue.launch(transpose, grid(7, 6), view(b, {7, 6}), view(a, {6, 9}).slice<1>(1, 8));
    CHECK(b.to_vector() == solid(1, 7, 6, [](int, int i, int j) { return 9 * j + i + 1; }));
  }
  CHECK(source_v<transpose> == source(transpose));
  CHECK(source_v<transpose, Target{.checked = true}> == source(transpose, {.checked = true}));
}

TEST_CASE("static extents and strides fold away, and take no argument") {
  const auto corner = []<class V>(std::type_identity<V>) {
    return source(kernel("corner", {"m", "i"},
                         [](Builder&, V m, Val<std::int64_t> i) { m(i, 2) = cast<int>(m.extent(1)); }));
  };
  const std::string fixed = corner(std::type_identity<View<int, Extents<4, 3>>>());
  check_contains(fixed, {"(global int* m, ulong m_offset, long i)", "[i * 3 + 2] = 3;"});
  check_contains(corner(std::type_identity<View<int, Extents<dynamic, 3>>>()),
                 {"ulong m_offset, long m_extent0, long i)", "[i * 3 + 2] = 3;"});
  check_contains(corner(std::type_identity<View2<int, ColumnMajor>>()),
                 {"ulong m_offset, long m_extent0, long m_extent1, long m_stride1,", "[i + 2 * m_stride1]"});
}

TEST_CASE("a host view of any strides shows the same elements to the host and to a kernel") {
  for (const Queue& queue : {Queue(), checked_queue()}) {
    const Array<int> numbers(queue, counting(70));
    const auto copy = queue.compile(copy_solid);
    const auto check_shows = [&](const ArrayView<const int, 3>& shown, int na, int nb, int nc, auto element) {
      const std::vector<int> expected = solid(na, nb, nc, element);
      CHECK(shown.to_vector() == expected);
      Array<int> out(queue, shown.size());
      const auto backwards = view(out, {na, nb, nc}, column_major).template reversed<1>();
      copy(grid(shown.extent(0), shown.extent(1), shown.extent(2)).local(1), backwards, shown);
      CHECK(backwards.to_vector() == expected);
    };
    const auto all = view(numbers.slice(5, 65), {3, 4, 5});
    const auto at = [](int a, int b, int c) { return 5 + 20 * a + 5 * b + c; };
    check_shows(all, 3, 4, 5, at);
    check_shows(all.transposed(), 5, 4, 3, [&](int a, int b, int c) { return at(c, b, a); });
    check_shows(all.permuted<1, 2, 0>(), 4, 5, 3, [&](int a, int b, int c) { return at(c, a, b); });
    check_shows(all.slice<0>(1, 3).slice<2>(0, 5, 2), 2, 4, 3,
                [&](int a, int b, int c) { return at(a + 1, b, 2 * c); });
    check_shows(all.reversed<1>().slice<1>(1, 3), 3, 2, 5,
                [&](int a, int b, int c) { return at(a, 2 - b, c); });
    check_shows(all.slice<1>(4, 4), 3, 0, 5, at);
    check_shows(view(numbers.slice(5, 65), {5, 4, 3}, column_major), 5, 4, 3,
                [&](int a, int b, int c) { return at(c, b, a); });
    check_shows(view(numbers, {2, 3, 4}, {0, -7, 2}, 14), 2, 3, 4,
                [](int, int b, int c) { return 14 - 7 * b + 2 * c; });
    CHECK(all.at<1>(2).at<0>(1).to_vector() == std::vector{35, 36, 37, 38, 39});
  }
}

TEST_CASE("a kernel makes views of every kind of memory, and passes them to functions") {
  const auto flatten =
      device_function("flatten", {"out", "shown"}, [](Builder& k, Global<int> out, auto shown) {
        for (auto i : k.range(0, shown.extent(0))) {
          for (auto j : k.range(0, shown.extent(1))) out[i * shown.extent(1) + j] = shown(i, j);
        }
      });
  const auto last = device_function(
      "last", [](Builder&, View2<const int, AnyStrides> m) { return m(m.extent(0) - 1, m.extent(1) - 1); });
  const auto show =
      kernel("show", [&](Builder& k, Global<int> out, Span<int> in, Constant<int> c, Val<int> two) {
        auto rows = view(out, {9, 6});
        const auto put = [&](int row, const auto& shown) { flatten(k, rows.at<0>(row).data(), shown); };
        auto own = view<2, 3>(k.array<int, 6>(), column_major);
        for (auto i : k.range(0, 6)) own(i / 3, i % 3) = 100 + i;
        auto cube = view(in, {two, 3, 4});
        put(0, view(in, {two, 3}, row_major));
        put(1, view(in, {two, 3}, column_major));
        put(2, view(in.data() + 10, {3, two}, {-5, two}));
        put(3, view<3, 2>(c).transposed());
        put(4, view<2, 3>(own.data()));
        put(5, cube.at<2>(1));
        put(6, cube.permuted<2, 0, 1>().at<1>(1).slice<0>(two, 4));
        put(7, cube.block<2, 1, 3>(0, two, 1).at<1>(0));
        auto moving = view(in, {1, 1});
        k.if_(two == 2, [&] { moving = view(in.data() + 1, {two, 5}); });
        rows(8, 0) = last(k, moving);
        rows(8, 1) = last(k, view<4, 6>(in));
        atomic_add(rows(8, 2), cast<int>(cube.stride(0)));
        rows(8, 3) = cast<int>(cube.contains(1, 2, 3)) +
                     2 * cast<int>(cube.contains(0, -1, 0) || cube.contains(two, 0, 0));
      });
  for (const Queue& queue : {Queue(), checked_queue()}) {
    require_valid(show, queue.target());
    Array<int> out(queue, 9 * 6), in(queue, counting(24));
    queue.launch(show, grid(1), out, in, in, 2);
    const std::vector<std::vector<int>> expected{{0, 1, 2, 3, 4, 5},
                                                 {0, 2, 4, 1, 3, 5},
                                                 {10, 12, 5, 7, 0, 2},
                                                 {0, 2, 4, 1, 3, 5},
                                                 {100, 103, 101, 104, 102, 105},
                                                 {1, 5, 9, 13, 17, 21},
                                                 {14, 18, 22, 15, 19, 23},
                                                 {9, 10, 11, 21, 22, 23},
                                                 {10, 23, 12, 1, 0, 0}};
    for (std::size_t row = 0; row < expected.size(); ++row)
      CHECK_MESSAGE(view(out, {9, 6}).at<0>(row).to_vector() == expected[row], "row ", row);
  }
}

TEST_CASE("each dimension of a view is checked") {
  const auto poke = device_function("poke", [](Builder&, View2<int> m, Val<int> i) { m(0, i) = 7; });
  constexpr unsigned poke_line = __LINE__ - 1;
  Trials trial;
  const auto accesses =
      kernel("accesses", {"m", "chosen", "i"}, [&](Builder& k, View2<int> m, Val<int> chosen, Val<int> i) {
        trial.start(k, chosen);
        auto cube = view<2, 3, 4>(k.local<int, 24>("cube"));
        trial("m", 3, [&] { m(i, 1) = 7; }, 0);
        trial("m", 4, [&] { m(1, i) = 7; }, 1);
        trial("m", 4, [&] { atomic_inc(m(1, i)); }, 1);
        trial("m", 4, [&] { m.transposed()(i, 1) = 7; }, 1);
        trial("m", 2, [&] { m.slice<1>(1, 3)(1, i) = 7; }, 1);
        trial("m", 3, [&] { m.block<2, 8>(0, 1)(0, i) = 7; }, 1);
        trial("m", 3, [&] { m.at<0>(i)(1) = 7; }, 0);
        trial("m", 4, [&] { m.at<0>(1)(i) = 7; }, 1);
        trial("m", 16, [&] { m.data()[i] = 7; });
        trial("cube", 3, [&] { cube(1, i, 2) = 7; }, 1);
        trial("cube", 4, [&] { cube(0, 1, i) = 7; }, 2);
        k.if_(chosen == -1, [&] { poke(k, m, i); });
        k.if_(chosen == -2, [&] { view(m.data(), {100, 100})(0, i) = 7; });
        k.if_(chosen == -3, [&] { cube(0, 0, cast<std::int64_t>(i) << 32) = 7; });
      });
  const Queue queue = checked_queue();
  const auto compiled = queue.compile(accesses);
  Array<int> around(queue, counting(30));
  const auto launch = [&](int chosen, int i) {
    compiled(grid(1), view(around, {3, 4}, {6, 1}, 7), chosen, i);
  };

  trial.run_outside(launch);
  check_error<KernelError>(
      [&] { launch(-1, 4); },
      {":" + std::to_string(poke_line), "index 4 is out of bounds for dimension 1 of 'm' of length 4"});
  check_error<KernelError>([&] { launch(-2, 16); }, {"index 16 is out of bounds for 'm' of length 16"});
  CHECK(fault_of([&] { launch(-3, 1); }).index == 1LL << 32);
  CHECK(around.to_vector() == counting(30));
  trial.run_inside(launch);
}

TEST_CASE("a host view that leaves its array, or does not fit its parameter, is refused") {
  const Queue queue;
  Array<int> a(queue, 12);
  const auto m = view(a, {3, 4});
  check_error<UsageError>([&] { return view(a, {3, 5}); }, {"a view of 3 x 5 needs 15 elements", "given 12"});
  check_error<UsageError>([&] { return view(a, {-3, 4}); }, {"an extent of a view", "-3"});
  check_error<UsageError>([&] { return view(a, {3, 4}, {4, 1}, 1); },
                          {"3 x 4 with strides 4, 1 and origin 1", "outside its 12 elements"});
  check_error<UsageError>([&] { return view(a.slice(4, 12), {2, 4}, {-4, 1}, 3); },
                          {"outside its 8 elements"});
  check_error<UsageError>([&] { return view(a, {5, 1}, {1LL << 62, 1}); }, {"outside its 12 elements"});
  check_error<LimitError>([&] { return view(a, {1LL << 32, 1LL << 32}, {0, 0}); }, {"2^63 - 1 elements"});
  check_error<UsageError>([&] { return m.slice<1>(2, 5); },
                          {"slice(2, 5)", "dimension 1 of a view of 3 x 4"});
  check_error<UsageError>([&] { return m.slice<1>(0, 4, 0); }, {"step", "at least 1"});
  check_error<UsageError>([&] { return m.at<0>(3); }, {"index 3", "dimension 0"});
  check_error<UsageError>([&] { return m.extent(2); }, {"no dimension 2"});

  const auto fixed =
      queue.compile(kernel("fixed", {"m"}, [](Builder&, View<int, Extents<dynamic, 4>> v) { v(0, 3) = 1; }));
  check_error<UsageError>(
      [&] { fixed(grid(1), m.transposed().slice<0>(0, 1)); },
      {"kernel 'fixed'", "'m' (argument 1) has extent 4 in dimension 1", "with extent 3"});
  check_error<UsageError>([&] { fixed(grid(1), m.reversed<0>()); },
                          {"stride 4 in dimension 0", "stride -4", "AnyStrides"});
  fixed(grid(1), m.reversed<0>().slice<0>(0, 1));
  CHECK(a[11] == 1);
}

}  // namespace kiln::test
