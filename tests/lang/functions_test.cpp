#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/run.hpp"

namespace kiln::test {
namespace {

std::size_t occurrences(std::string_view text, std::string_view word) {
  std::size_t count = 0;
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

constexpr auto square = device_function("square", {"x"}, [](Builder&, auto x) { return x * x; });

constexpr auto find = device_function("find", [](Builder& k, Span<const int> items, Val<int> wanted) {
  for (auto j : k.range(0, cast<int>(items.size()))) {
    k.if_(items[j] == wanted, [&] { k.return_(j); });
  }
  return -1;
});

constexpr auto bump = device_function("bump", [](Builder&, auto pointer, auto by) { pointer[0] += by; });

constexpr auto from_neighbour = device_function("from_neighbour", [](Builder& k, Val<int> x) {
  auto tile = k.local<int, 4>("tile");
  tile[k.local_id(0)] = x;
  k.barrier();
  auto theirs = tile[(k.local_id(0) + 1) % 4];
  k.barrier();
  return theirs;
});

constexpr auto two_along = device_function(
    "two_along", [](Builder& k, Val<int> x) { return from_neighbour(k, from_neighbour(k, x)); });

constexpr auto powers = kernel("powers", [](Builder& k, Global<float> out, Val<int> n) {
  out[0] = square(k, square(k, out[0])) + square(k, n);
  out[1] = square(k, out[1]);
});

constexpr auto squares = kernel(
    "squares", [](Builder& k, Global<float> out) { out[k.global_id(0)] = square(k, out[k.global_id(0)]); });

// Simpson's rule, halving each interval until the halves agree with the whole.
constexpr auto integrate = recursive<Val<float>(Val<float>, Val<float>)>(
    "integrate", {"a", "b"}, 8, [](Builder& k, auto self, Val<float> a, Val<float> b) {
      auto simpson = [](auto x, auto y) { return (y - x) / 6 * (exp(x) + 4 * exp((x + y) / 2) + exp(y)); };
      auto middle = (a + b) / 2;
      auto halves = simpson(a, middle) + simpson(middle, b);
      return select(abs(halves - simpson(a, b)) < 1e-4, halves, self(k, a, middle) + self(k, middle, b));
    });

template <int Depth>
constexpr auto count_leaves =
    kernel("count_leaves", [](Builder& k, Global<int> count, Global<const int> children) {
      constexpr auto descend = recursive<void(Global<int>, Global<const int>, Val<int>)>(
          "descend", Depth, [](Builder& inner, auto self, auto total, auto tree, Val<int> node) {
            inner.if_(tree[node] == 0, [&] { total[0] += 1; }).else_([&] {
              for (auto child : inner.range(tree[node], tree[node] + 2)) self(inner, total, tree, child);
            });
          });
      descend(k, count, children, 0);
    });

}  // namespace

TEST_CASE("a function is emitted once for each specialization, before its use") {
  CHECK(run(powers, grid(1), std::vector<float>{2, 3}, 5) == std::vector<float>{41, 9});
  const std::string text = source(powers);
  CHECK(occurrences(text, "return x * x;") == 2);
  CHECK(text.find("float square(float x)") < text.find("square(square("));
  CHECK(text == source_v<powers>);
}

TEST_CASE("functions take spans and pointers to any memory, and can return early") {
  static constexpr auto calls = kernel("calls", [](Builder& k, Span<int> data) {
    auto own = k.array<int, 1>();
    own[0] = find(k, data.slice(1, 4), 30);
    const auto before = data[1];
    bump(k, own, 10);
    bump(k, data.data() + 1, boost::hana::int_c<5>);
    data[0] = own[0];
    data[2] = find(k, data, 99);
    data[3] = before;
  });
  CHECK(run(calls, grid(1), std::vector{30, 10, 20, 30}) == std::vector{12, 15, -1, 10});
  CHECK(source(calls) == source_v<calls>);
}

TEST_CASE("a function's local memory is declared by the kernel") {
  constexpr auto rotate_by_three = kernel("rotate_by_three", [](Builder& k, Global<int> data) {
    k.require_local_size(4);
    data[k.global_id(0)] = from_neighbour(k, two_along(k, data[k.global_id(0)]));
  });
  CHECK(run(rotate_by_three, grid(4), std::vector{0, 1, 2, 3}) == std::vector{3, 0, 1, 2});
  CHECK(rotate_by_three.generate({}).local_bytes == 2 * 4 * sizeof(int));
}

TEST_CASE("a function has its local memory though its first call can never run") {
  constexpr auto rotate_once = kernel("rotate_once", [](Builder& k, Global<int> data) {
    k.require_local_size(4);
    auto x = data[k.global_id(0)];
    k.if_(false, [&] { x = from_neighbour(k, x); });
    data[k.global_id(0)] = from_neighbour(k, x);
  });
  CHECK(run(rotate_once, grid(4), std::vector{0, 1, 2, 3}) == std::vector{1, 2, 3, 0});
}

TEST_CASE("functions that captured different host values stay apart, and an unused one is left out") {
  const auto scaling = [](int factor) {
    return device_function("scale", [=](Builder&, Val<int> x) { return x * factor; });
  };
  const auto scaled = kernel("scaled", [&](Builder& k, Global<int> out) {
    out[0] = scaling(2)(k, out[0]) + scaling(3)(k, out[0]) + scaling(2)(k, 100);
    scaling(4)(k, out[0]);
  });
  CHECK(run(scaled, grid(1), std::vector{1}) == std::vector{205});
  CHECK(occurrences(source(scaled), "return") == 2);
}

TEST_CASE("a function cannot reach into its caller, nor return two types") {
  const auto check = [](const char* message, void (*body)(Builder&, Val<int>)) {
    CHECK_THROWS_WITH_AS(source(kernel("faulty", body)), doctest::Contains(message), UsageError);
  };
  check("pass it as a parameter",
        [](Builder& k, Val<int> n) { device_function("f", [&](Builder&) { return n + 1; })(k); });
  check("use the function's own Builder",
        [](Builder& k, Val<int>) { device_function("f", [&](Builder&) { k.barrier(); })(k); });
  check("only a kernel has a local size",
        [](Builder& k, Val<int>) { device_function("f", [](Builder& f) { f.require_local_size(1); })(k); });
  check("k.return_ must give what the body returns", [](Builder& k, Val<int> n) { k.return_(n); });
  check("k.return_ must give what the body returns", [](Builder& k, Val<int> n) {
    device_function("f", [](Builder& f, Val<int> x) {
      f.if_(x > 0, [&] { f.return_(1.5F); });
      return x;
    })(k, n);
  });
}

TEST_CASE("the kernels of a program share one source and one build") {
  static constexpr auto both = program(powers, squares);
  CHECK(validate(both).diagnostics.empty());
  CHECK(source(both) == source_v<both>);
  CHECK(occurrences(source(both), "float square(") == 1);

  const Queue queue;
  Array<float> data(queue, {2, 3});
  queue.launch(both.get<1>(), grid(2), data);
  queue.launch(both.get<0>(), grid(1), data, 1);
  CHECK(data.to_vector() == std::vector<float>{257, 81});
  CHECK(queue.cache_statistics().builds == 1);
  CHECK_THROWS_WITH_AS(program(powers, powers), doctest::Contains("different names"), UsageError);
}

TEST_CASE("recursion ends where the data says") {
  static constexpr auto areas = kernel("areas", [](Builder& k, Global<float> upto) {
    upto[k.global_id(0)] = integrate(k, 0, upto[k.global_id(0)]);
  });
  const auto result = run(areas, grid(2), std::vector{0.1F, 5.0F});
  CHECK(result[0] == doctest::Approx(std::expm1(0.1)).epsilon(1e-5));
  CHECK(result[1] == doctest::Approx(std::expm1(5.0)).epsilon(1e-5));
  CHECK(source(areas) == source_v<areas>);
}

TEST_CASE("recursion to its stated depth works, one level more is reported, and the source grows linearly") {
  const std::vector<int> first_child{1, 0, 3, 5,
                                     0, 0, 0};  // The leaves are 1, 4, 5 and 6, the last two at level 4.
  CHECK(run(count_leaves<4>, grid(1), std::vector{0}, first_child) == std::vector{4});
  CHECK_THROWS_WITH_AS(run(count_leaves<3>, grid(1), std::vector{0}, first_child),
                       doctest::Contains("descend"), Error);
  CHECK(source(count_leaves<200>).size() < 2.1 * static_cast<double>(source(count_leaves<100>).size()));
  CHECK_THROWS_WITH_AS(recursive<void()>("deep", 257, [](Builder&, auto) {}),
                       doctest::Contains("from 1 to 256"), UsageError);
}

TEST_CASE("existing OpenCL C is called through a typed declaration") {
  constexpr std::string_view library = R"(
    float legacy_sum(global const float* p, int n) { float s = 0; while (n-- > 0) s += p[n]; return s; }
    void legacy_clear(global float* p) { *p = 0; })";
  static constexpr External<Val<float>(Global<const float>, Val<int>)> legacy_sum("legacy_sum", library);
  static constexpr External<void(Global<float>)> legacy_clear("legacy_clear", library);
  static constexpr External<Val<float>(Val<float>)> drivers_own("cbrt");
  constexpr auto old_and_new = kernel("old_and_new", {"legacy_sum"}, [](Builder& k, Global<float> data) {
    const auto second = data[1];
    data[0] = legacy_sum(k, data, 3);
    legacy_clear(k, data + 1);
    data[2] = second + rint(drivers_own(k, 27));
  });
  CHECK(run(old_and_new, grid(1), std::vector<float>{1, 2, 4}) == std::vector<float>{7, 0, 5});
}

}  // namespace kiln::test
