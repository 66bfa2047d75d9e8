// Checked mode, and the other faults that a running kernel reports.

#include <thread>

#include "expect.hpp"
#include "support/run.hpp"
#include "support/setting.hpp"

namespace kiln::test {
namespace {

constexpr unsigned shift_line = __LINE__ + 3;
constexpr auto shift = kernel("shift", {"out", "in"}, [](Builder& k, Span<int> out, Span<const int> in) {
  auto i = k.global_id(0);
  out[i] = in[i + 1];
});

}  // namespace

TEST_CASE("the manual's fault names everything, and the queue goes on") {
  std::string message;
  KernelFault fault;
  const Queue queue({.build = {.checked = true}});
  Array<int> out(queue, 4), in(queue, {1, 2, 3, 4});
  try {
    queue.launch(shift, grid(4), out, in);
  } catch (const KernelError& error) {
    message = error.what();
    fault = error.fault();
  }
  CHECK(message == __FILE__ ":" + std::to_string(shift_line) +
                       ": kernel 'shift', work-item 3: index 4 is out of bounds for 'in' of length 4");
  CHECK(fault.kernel == "shift");
  CHECK(fault.file == __FILE__);
  CHECK(fault.work_item == std::array<std::size_t, 3>{3, 0, 0});
  CHECK(out.to_vector() == std::vector{2, 3, 4, 0});

  queue.launch(shift, grid(1), out.slice(3, 4), in).wait();
  CHECK(out.to_vector() == std::vector{2, 3, 4, 2});
  check_error<KernelError>([&] { queue.compile(shift)(grid(1), out.slice(0, 0), in); },
                           {"'out' of length 0"});
}

TEST_CASE("an index is checked against a length of the body's own") {
  constexpr auto of_row = kernel("of_row", [](Builder& k, Span<int> out, Val<int> column) {
    out[0] = out[2 + k.checked_index(column, 2, "row")];
  });
  const Queue queue({.build = {.checked = true}});
  Array<int> packed(queue, {0, 1, 2, 3, 4});
  queue.launch(of_row, grid(1), packed, 1);
  CHECK(packed[0] == 3);
  check_error<KernelError>([&] { queue.launch(of_row, grid(1), packed, 2); },
                           {"index 2 is out of bounds for 'row' of length 2"});
  CHECK(packed[0] == 2);
  CHECK(source(of_row).find("fault") == std::string::npos);
}

TEST_CASE("every way to reach memory is checked, and the bad access does not happen") {
  using Int4 = Vec<int, 4>;
  const auto store = device_function("store", [](Builder&, Global<int> p, Val<int> i) { p[i] = 7; });
  constexpr unsigned store_line = __LINE__ - 1;
  Trials trial;
  const auto body = [&](Builder& k, Span<int> s, Global<int> g, Constant<int> c, Local<int> l,
                        Val<int> chosen, Val<int> i) {
    trial.start(k, chosen);
    auto tile = k.local<int, 6>("tile");
    auto own = k.array<int, 3>("own");
    auto unnamed = k.array<int, 2>();
    auto table = k.constants(std::array{1, 2, 3, 4, 5}, "table");
    auto lanes = k.var(Int4(0));
    Val<std::array<int, 3>> items;
    auto sink = k.var(0);
    trial("s", 8, [&] { s[i] = 7; });
    trial("s", 8, [&] { s[i] += 7; });
    trial("s", 8, [&] { sink = s[i]; });
    trial("s", 8, [&] { s[cast<long>(i)] = 7; });
    trial("s", 8, [&] { s.data()[i] = 7; });
    trial("s", 3, [&] { s.slice(2, 5)[i] = 7; });
    trial("s", 2, [&] { s.slice(6, 100)[i] = 7; });
    trial("g", 12, [&] { g[i] = 7; });
    trial("g", 12, [&] { *(g + i) = 7; });
    trial("g", 12, [&] { (g + 5)[i - 5] = 7; });
    trial("g", 3, [&] { g.reinterpret<Int4>()[i] = Int4(7); });
    trial("g", 48, [&] { g.reinterpret<std::uint8_t>()[i] = 7; });
    trial("g", 12, [&] { sink = atomic_add(g[i], 7); });
    trial("g", 12, [&] { atomic_add(g.reinterpret<float>()[i], 7.0f); });
    trial("s", 8, [&] { select(chosen < 0, g, s.data())[i] = 7; });
    trial("c", 5, [&] { sink = c[i]; });
    trial("l", 9, [&] { l[i] = 7; });
    trial("l", 9, [&] { atomic_inc(l[i]); });
    trial("tile", 6, [&] { tile[i] = 7; });
    trial("own", 3, [&] { own[i] = 7; });
    trial("a private array", 2, [&] { unnamed[i] = 7; });
    trial("table", 5, [&] { sink = table[i]; });
    trial("a vector", 4, [&] { lanes[i] = 7; });
    trial("an array value", 3, [&] { items[i] = 7; });

    auto moving = g;
    k.if_(chosen >= 0, [&] { moving = s.data() + 2; });
    for (auto step : k.range(0, 3)) moving += step;
    trial("s", 8, [&] { moving[i - 5] = 7; });

    k.if_(chosen == -1, [&] { vstore(Val<Int4>(7), g + i); });
    k.if_(chosen == -2, [&] { sink = vload<3>(s.data() + i).z(); });
    k.if_(chosen == -3, [&] { store(k, s.data() + 1, i); });
    k.if_(sink + lanes.x() + items[0] == 12345, [&] { g[0] = 1; });
  };
  const Queue queue = checked_queue();
  const auto accesses = kernel("accesses", {"s", "g", "c", "l", "chosen", "i"}, body);
  require_valid(accesses, queue.target());
  const auto compiled = queue.compile(accesses);
  Array<int> around(queue, counting(16)), g(queue, counting(12)), c(queue, 5);
  const auto launch = [&](int chosen, int i) {
    compiled(grid(1), around.slice(4, 12), g, c, local_memory<int>(9), chosen, i);
  };

  trial.run_outside(launch);
  CHECK(fault_of([&] { launch(-1, 9); }).index == 12);
  CHECK(fault_of([&] { launch(-1, -1); }).index == -1);
  CHECK(fault_of([&] { launch(-2, 6); }).index == 8);
  const KernelFault inner = fault_of([&] { launch(-3, 7); });
  CHECK(inner.subject == "s");
  CHECK(inner.index == 8);
  CHECK(inner.line == store_line);
  CHECK(around.to_vector() == counting(16));
  CHECK(g.to_vector() == counting(12));

  launch(-1, 8);
  launch(-2, 5);
  launch(-3, 6);
  CHECK(g[11] == 7);
  CHECK(around[11] == 7);
  trial.run_inside(launch);
  check_error<KernelError>([&] { compiled(grid(1), around, g, c, local_memory<int>(0), 16, 0); },
                           {"'l' of length 0"});
}

TEST_CASE("an access or a division that a condition guards is not reported") {
  const auto guarded = kernel("guarded", [](Builder& k, Span<int> out, Span<const int> in) {
    auto i = k.global_id<int>(0);
    auto n = cast<int>(in.size());
    out[i] =
        select(i < n, in[i], -1) + 10 * cast<int>(i < n && in[i] > 1) + 100 * cast<int>(i >= n || in[i] == 1);
    out[i] += 1000 * select(i != 0, 4 / i, 0);
    k.if_(i < n, [&] { out[i] += 10000 * in[i]; });
    auto past_the_end = in.data() + 100;
    for (auto j : k.range(i, n)) out[i] += 100000 * past_the_end[j - 100];
  });
  const Queue queue = checked_queue();
  Array<int> out(queue, 4);
  queue.launch(guarded, grid(4), out, Array<int>(queue, {1, 2}));
  CHECK(out.to_vector() == std::vector{310101, 224012, 2099, 1099});
}

TEST_CASE("an assertion in a function is guarded as the call is") {
  const auto share = device_function("share", [](Builder& k, Val<int> n) {
    k.assert_(n > 0, "positive");
    return 12 / n;
  });
  const auto shares = kernel("shares", [&](Builder& k, Span<int> a) {
    auto i = k.global_id(0);
    a[i] = select(a[i] != 0, share(k, a[i]), -1);
  });
  const Queue queue = checked_queue();
  Array<int> a(queue, {4, 0});
  queue.launch(shares, grid(2), a);
  CHECK(a.to_vector() == std::vector{3, -1});
  CHECK(fault_of([&] { queue.launch(shares, grid(2), a); }).subject == "positive");
}

TEST_CASE("a zero divisor and a failed assertion are reported, with the work-item") {
  constexpr unsigned first_line = __LINE__ + 3;
  const auto divide = kernel("divide", [](Builder& k, Global<int> out, Val<int> chosen) {
    auto zero_once = cast<int>(k.global_id(0) != 2 || k.global_id(1) != 1), result = k.var(6);
    k.if_(chosen == 0, [&] { result = 6 / zero_once; });
    k.if_(chosen == 1, [&] { result %= zero_once; });
    k.if_(chosen == 2, [&] { result = (Val<Vec<int, 2>>(6) / Val<Vec<int, 2>>(1, zero_once)).y(); });
    k.if_(chosen == 3, [&] { k.assert_(zero_once != 0, "100% \"sure\" */"); });
    k.if_(chosen == 4, [&] { k.assert_(zero_once != 0); });
    k.if_(chosen == 5, [&] { result = cast<int>(1.0f / cast<float>(zero_once) > 2.0f); });
    out[k.global_id(0) + 3 * k.global_id(1)] = result;
  });
  const Queue queue;
  const auto compiled = queue.compile(divide, {.checked = true});
  Array<int> out(queue, 6);
  const char* const said[] = {"integer division by zero", "integer division by zero",
                              "integer division by zero", "assertion '100% \"sure\" */' failed",
                              "an assertion failed"};
  for (unsigned chosen = 0; chosen < 5; ++chosen) {
    check_error<KernelError>(
        [&] { compiled(grid(3, 2), out, chosen); },
        {":" + std::to_string(first_line + chosen) + ": kernel 'divide', work-item (2, 1): " + said[chosen]});
  }
  compiled(grid(3, 2), out, 5);
  CHECK(out.to_vector() == std::vector{0, 0, 0, 0, 0, 1});
}

TEST_CASE("bad input is reported in any mode, with its numbers, and the kernel goes on") {
  const Queue queue;
  const auto body = [](Builder& k, Span<int> counts) {
    const auto row = k.global_id(0);
    const Val<int> count = counts[row];
    k.enforce(count >= 0, "row {} has {} entries", row, count);
    counts[row] = count + 1;
  };
  Array<int> counts(queue, {1, -5, 2});
  queue.launch(kernel("counts", body), grid(3), counts);
  check_error<KernelError>([&] { queue.finish(); },
                           {"row 1 has -5 entries; that launch did not wait; KILN_CHECK=1"});
  CHECK(counts.to_vector() == std::vector{2, -4, 3});
  const KernelFault fault = fault_of([&] {
    queue.launch(kernel("counts", body), grid(3), counts);
    queue.finish();
  });
  CHECK((fault.kind == Fault::bad_input && fault.index == 1 && fault.length == -4));
}

TEST_CASE("checks leave no trace in the source when they are off") {
  const auto scale = [](bool asserts) {
    return kernel("scale", {"x", "d"}, [asserts](Builder& k, Global<int> x, Val<int> d) {
      auto i = k.global_id(0);
      if (asserts) k.assert_(x[i + 1] / d > 0, "positive");
      x[i] = 12 / d;
    });
  };
  CHECK(source(scale(true)) == source(scale(false)));
  CHECK(source(scale(true)) ==
        "kernel void scale(global int* x, int d) {\n  x[get_global_id(0)] = 12 / d;\n}\n");
  CHECK(source(scale(true), {.checked = true}) != source(scale(false), {.checked = true}));
}

TEST_CASE("KILN_CHECK checks every kernel of the queues made under it") {
  const auto queue_under = [](const char* value) {
    const Setting check("KILN_CHECK", value);
    return Queue();
  };
  const Queue queue = queue_under("1");
  check_error<UsageError>([&] { return queue_under("yes"); }, {"KILN_CHECK is 'yes'", "set it to 1"});

  CHECK_FALSE(queue_under(nullptr).target().checked);
  CHECK(queue.sibling().target().checked);
  CHECK(queue.target({.math = Math::fast}).checked);
  Array<int> out(queue, 4), in(queue, 4);
  CHECK(fault_of([&] { queue.launch(shift, grid(4), out, in); }).subject == "in");
}

TEST_CASE("threads that share a checked kernel each get their own faults") {
  const Queue queue = checked_queue();
  const auto compiled = queue.compile(shift);
  std::array<int, 4> wrong{};
  std::vector<std::thread> threads;
  threads.reserve(wrong.size());
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      // Odd threads read one element too many.
      Array<int> out(queue, 4), in(queue, 5 - t % 2);
      for (int round = 0; round < 20; ++round) {
        try {
          compiled(grid(4), out, in);
          wrong[t] += t % 2;
        } catch (const KernelError&) {
          wrong[t] += 1 - t % 2;
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == std::array<int, 4>{});
}

TEST_CASE("recursion past its depth is reported without checked mode") {
  const auto count_down = recursive<Val<int>(Val<int>)>(
      "count_down", 5,
      [](Builder& k, auto self, Val<int> n) { return select(n == 0, 0, 1 + self(k, n - 1)); });
  const Queue queue;
  const auto compiled = queue.compile(kernel(
      "descend", [&](Builder& k, Global<int> a) { a[k.global_id(0)] = count_down(k, a[k.global_id(0)]); }));
  Array<int> a(queue, {0, 4, 2});
  compiled(grid(3), a);
  CHECK(a.to_vector() == std::vector{0, 4, 2});
  a.set(2, 5);
  check_error<KernelError>([&] { compiled(grid(3), a); },
                           {__FILE__, "work-item 2", "'count_down' went past its stated depth of 5"});
}

}  // namespace kiln::test
