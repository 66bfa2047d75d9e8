// Functions that read whole arrays or have several results, and lists of statements.
#include <algorithm>

#include "array/support.hpp"
#include "support/drivers.hpp"

namespace {

using namespace kiln;
using namespace kiln::test;
using doctest::Contains;

TEST_CASE("the manual's table and pair of results") {
  const Queue queue;
  const Array<float> table(queue, {10, 20, 30});
  const Array<int> where(queue, {2, 0, 2, 1});
  Array<float> y(queue, 4), low(queue, 4), high(queue, 4);

  y = map([](Val<int> i, Span<const float> all) { return all[i]; }, where, whole(table));
  const auto [less, more] = map([](auto v) { return std::pair(v - 1, v + 1); }, y);
  fuse(assign(low, less), assign(high, more));  // the function runs once

  CHECK(low.to_vector() == Floats{29, 9, 29, 19});
  CHECK(high.to_vector() == Floats{31, 11, 31, 21});
}

TEST_CASE("a function has results of several types") {
  const Queue queue;
  const auto [half_of, is_odd, negated] =
      map([](auto i) { return std::tuple(i * 0.5F, i % 2 != 0, -i); }, counting(queue, 3));
  CHECK(select(is_odd, half_of, cast<float>(negated)).to_vector() == Floats{0, 0.5, -2});
}

TEST_CASE("a whole array is read before it is written, and its subscripts are checked") {
  const Queue queue;
  Array<int> x = counting(queue, 300);
  const auto mirrored = [](Span<const int> all, Val<int> i) {
    return all.slice(1, all.size())[all.size() - 2 - i];
  };
  x.slice(0, 299) = map(mirrored, whole(x), x.slice(0, 299));
  CHECK(x.to_vector() == tabulate(300, [](int i) { return i == 299 ? 299 : 299 - i; }));
  Array<int> y(queue, 2);
  y = map(mirrored, whole(x), Array<int>(queue, {0, 1'000'000'000}));
  CHECK_THROWS_WITH_AS(queue.finish(), Contains("an array from whole()"), KernelError);
  CHECK(y.to_vector() == Ints{299, 0});
}

TEST_CASE("lower_bound and upper_bound agree with the standard library's") {
  const Queue queue;
  const Array<int> values = counting(queue, 30, -2);
  for (const int size : {0, 1, 2, 7, 16, 37}) {
    const Ints host = tabulate(size, [](int i) { return i * 2 / 3; });
    const Array<int> sorted(queue, host);
    CHECK((lower_bound(sorted, values) * 100 + upper_bound(sorted, values)).to_vector() ==
          tabulate(30, [&](int i) {
            const auto [first, last] = std::equal_range(host.begin(), host.end(), i - 2);
            return static_cast<std::size_t>((first - host.begin()) * 100 + (last - host.begin()));
          }));
  }
  const Array<float> with_nan(queue, {1, 2, NAN}), falling(queue, {3, 2, 1});
  CHECK(lower_bound(with_nan, with_nan).to_vector() == std::vector<std::size_t>{0, 1, 2});
  CHECK(upper_bound(falling, falling, std::greater<>()).to_vector() == std::vector<std::size_t>{1, 2, 3});
}

TEST_CASE("a deferred operand is computed for each statement, after those before it") {
  const Queue queue;
  Array<int> x = counting(queue, 3, 1), y(queue, 3);
  const auto running = deferred<int>(queue, 3, [&](const Slice<int>& out) { inclusive_scan(x, out); });
  y = running - x;
  CHECK(y.to_vector() == Ints{0, 1, 3});
  fuse(assign(x, running), assign(y, running));
  CHECK((x.to_vector() == Ints{1, 3, 6} && y.to_vector() == Ints{1, 4, 10}));
  CHECK(explain(assign(x, running), assign(y, running)).find("another than the first") != std::string::npos);
  const auto last = [](const Val<int>& own, const Span<const int>& all) { return own + all[2]; };
  simultaneously(assign(x, y), assign(y, map(last, y, whole(running - x))));
  CHECK((x.to_vector() == Ints{1, 4, 10} && y.to_vector() == Ints{5, 8, 14}));
}

void check_prologue(const Queue& queue, std::size_t n) {
  Array<int> x = counting(queue, static_cast<int>(n)), y(queue, n);
  const std::size_t group = queue.target().kind == DeviceKind::cpu ? 1 : 64;
  const auto doubled = deferred<int>(queue, n, [&](const Slice<int>& out) {
    Call call(queue, "doubled");
    const auto from = call.read(x), to = call.write(out);
    return Prologue(call, 7, group, [=](Frame& frame) {
      Builder& k = frame.builder();
      for (auto i : k.range(k.global_id(0), n, k.global_size(0)))
        frame.write(to)[i] = 2 * frame.read(from)[i];
    });
  });
  const auto mirrored =
      map([](const Val<std::size_t>& i, const Span<const int>& all) { return all[all.size() - 1U - i]; },
          indices(queue, n), whole(doubled));
  const std::string kernels = explain(assign(y, mirrored));
  CHECK(std::ranges::count(kernels, '\n') == (joins_prologues(queue.device()) ? 1 : 2));

  const Ints wanted = tabulate(static_cast<int>(n), [&](int i) { return 2 * (static_cast<int>(n) - 1 - i); });
  CHECK(mirrored.to_vector() == wanted);
  CHECK(std::cmp_equal(sum(mirrored), n * (n - 1)));
  CHECK(doubled.reversed<0>().to_vector() == wanted);
  inclusive_scan(mirrored, y);
  CHECK(y[1] == wanted[0] + wanted[1]);
  x = mirrored;
  CHECK(x.to_vector() == wanted);
}

TEST_CASE("a prologue has ended before any element reads it, in its own launch or in the statement's") {
  const Queue queue;
  check_prologue(queue, 300);
  check_prologue(queue, sized(200'000U, 400U));  // The body bakes the size in.
}

TEST_CASE("a prologue is refused for a negative size, an early return, or ids in a device function") {
  const Queue queue;
  const auto run = [&](const auto& body) {
    const auto made = deferred<int>(queue, 1, [&](const Slice<int>& out) {
      Call call(queue, "refused");
      return Prologue(call, 1, 1, [body, to = call.write(out)](Frame& frame) {
        frame.write(to)[0] = body(frame.builder());
      });
    });
    return map([](const Val<int>& i, const Span<const int>& all) { return all[i]; }, indices<int>(queue, 1),
               whole(made))
        .to_vector();
  };
  CHECK_THROWS_WITH(Prologue(Call(queue, "none"), -1, 1, [](Frame& /*frame*/) {}),
                    Contains("number of groups"));
  const auto jump = [](Builder& k) {
    k.if_(k.global_id(0) > 0U, [&] { k.return_(); });
    return 1;
  };
  CHECK_THROWS_WITH(run(jump), Contains("a prologue runs to its end"));
  static constexpr auto own_id = device_function("own_id", [](Builder& k) { return k.global_id<int>(0); });
  CHECK_THROWS_WITH(run([](Builder& k) { return own_id(k); }), Contains("pass them as arguments"));
}

TEST_CASE("simultaneous assignments read every source first") {
  const Queue queue;
  Array<int> a = counting(queue, 3), b = counting(queue, 3, 10);
  simultaneously(assign(a, b), assign(b, a + b));
  CHECK((a.to_vector() == Ints{10, 11, 12} && b.to_vector() == Ints{10, 12, 14}));
  simultaneously(std::vector{assign(a, Expression(b).reversed()), assign(b.slice(0, 2), a.slice(1, 3))});
  CHECK((a.to_vector() == Ints{14, 12, 10} && b.to_vector() == Ints{11, 12, 14}));
}

TEST_CASE("a step of lattice Boltzmann on nine planes is one kernel") {
  const Queue queue;
  constexpr int side = 6, area = side * side;
  const Floats host = tabulate(9 * area, [](int i) { return 1 + static_cast<float>(i * 7 % 13) / 64; });
  Array<float> from(queue, host), to(queue, 9 * area);
  const auto collide = [](int q, const auto& f, const auto& density, const auto& u, const auto& v) {
    const int x = q % 3 - 1, y = q / 3 - 1;
    const float weight = (x == 0 ? 4.0F : 1.0F) * (y == 0 ? 4.0F : 1.0F) / 36;
    const auto along = static_cast<float>(x) * u + static_cast<float>(y) * v;
    return f +
           1.7F *
               (weight * density * (1.0F + 3.0F * along + 4.5F * along * along - 1.5F * (u * u + v * v)) - f);
  };
  const auto step = [&](const auto& f, const auto& visit) {
    const auto density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8];
    const auto u = (f[2] + f[5] + f[8] - f[0] - f[3] - f[6]) / density,
               v = (f[6] + f[7] + f[8] - f[0] - f[1] - f[2]) / density;
    for (int q = 0; q < 9; ++q) visit(q, collide(q, f[static_cast<std::size_t>(q)], density, u, v));
  };
  std::vector<Expression<float>> arriving;
  arriving.reserve(9);
  for (int q = 0; q < 9; ++q)
    arriving.push_back(
        neighbour(view(from, {9, side, side}).at<0>(q), {1 - q / 3, 1 - q % 3}, periodic_edges));
  std::vector<Assignment> statements;
  step(arriving, [&](int q, const auto& next) {
    statements.push_back(assign(view(to, {9, side, side}).at<0>(q), next));
  });
  CHECK(explain(statements) == "kernel 1 computes 6 x 6 elements one by one\n");
  fuse(statements);

  Floats wanted(host.size());
  for (int i = 0; i < area; ++i) {
    const auto place = [&](int q) {
      return q * area + (i / side + side + 1 - q / 3) % side * side + (i + side + 1 - q % 3) % side;
    };
    step(tabulate(9, [&](int q) { return host[static_cast<std::size_t>(place(q))]; }),
         [&](int q, float next) { *(wanted.begin() + (q * area + i)) = next; });
  }
  CHECK(are_close(to.to_vector(), wanted));
}

}  // namespace
