// Bodies that C++ accepts, but whose recording would mean something else. Each is right, or refused.
#include <kiln/kiln.hpp>

#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "support/messages.hpp"
#include "support/run.hpp"

// These are the names of types in kiln::detail and boost::hana too.
struct Node {
  int left, right;
};
KILN_STRUCT(Node, left, right);

struct Ring {
  float radius;
};
KILN_STRUCT(Ring, radius);

namespace {

using namespace kiln;
using namespace kiln::test;

void check_body_refused(const char* cause, const auto& body) {
  const auto wrong = kernel("wrong", [&](Builder& k, Span<int> a, Val<int> n) { body(k, a, n); });
  check_error<UsageError>([&] { return source(wrong); }, {"'wrong'", "meaning_test.cpp", cause});
}

constexpr auto store_one = device_function("store_one", [](Builder&, Span<int> a) {
  a[0] = 1;
  return true;
});

TEST_CASE("a side effect in an operand that C++ would skip is refused") {
  const auto check = [](const auto& operation) {
    check_body_refused("has a side effect", [&](Builder& k, Span<int> a, Val<int> n) {
      a[2] = 0;
      auto named_condition = n > 0;
      a[1] = operation(k, a, n, named_condition);
    });
  };
  check([](auto&, auto& a, auto& n, auto&) { return n > 0 && atomic_inc(a[0]) == 0; });
  check([](auto&, auto& a, auto&, auto& c) { return c || atomic_add(a[0], 2) == 0; });
  check([](auto&, auto& a, auto&, auto& c) { return c && ++a[0] > 0; });
  check([](auto&, auto&, auto& n, auto& c) { return c && (n -= 2) > 0; });
  check([](auto&, auto&, auto& n, auto&) { return n > 0 && (n = 5) > 0; });
  check([](auto&, auto&, auto& n, auto&) { return false && n++ > 0; });
  check([](auto& k, auto& a, auto&, auto& c) { return c && store_one(k, a); });
  check([](auto& k, auto& a, auto&, auto& c) { return select(c, store_one(k, a), false); });
  check([](auto&, auto& a, auto& n, auto&) { return select(n > 0, a[--n], -1); });
  check([](auto&, auto& a, auto& n, auto&) { return select(n > 0, 0, a[n++] + 1); });
  check([](auto&, auto& a, auto&, auto& c) { return select(c, atomic_dec(a[0]), 0); });
  check([](auto&, auto& a, auto& n, auto&) { return *select(n > 0, a.data() + n--, a.data()); });
  check([](auto&, auto& a, auto&, auto& c) {
    auto p = a.data();
    return select(c, *p++, 0);
  });
  check([](auto&, auto& a, auto& n, auto&) {
    const auto push = [&] {
      a[n] = 1;
      return n < 9;
    };
    return n > 0 && push();
  });
}

constexpr auto sequenced_effects = kernel("sequenced", [](Builder& k, Span<int> a) {
  const auto ticket = atomic_inc(a[0]);
  a[1] = ticket >= 0 && ticket < 5;
  a[2] = atomic_inc(a[0]) == 1 && a[0] == 2;
  auto n = k.var(1);
  a[3] = n++ && n == 2;
  a[4] = select(ticket == 0, ticket + 7, 0);
  a[5] = n > 5 && [&] { return ++n > 0; };
  a[6] = [](const Val<int>& x) { return select(x > 2, x, 0); }(++n);
});

TEST_CASE("side effects that C++ runs in any case are accepted") {
  CHECK(run(sequenced_effects, grid(1), std::vector<int>(7)) == std::vector{2, 1, 1, 1, 7, 0, 3});
  CHECK(source(sequenced_effects) == source_v<sequenced_effects>);
}

TEST_CASE("a load that a helper's statement would take out from under its guard is refused") {
  const auto positive_part = [](Builder& k, const Val<int>& x) {
    auto result = k.var(0);
    k.if_(x > 0, [&] { result = x; });
    return result;
  };
  constexpr const char* cause = "a function with statements reads an element";
  check_body_refused(cause,
                     [&](Builder& k, auto a, auto n) { a[0] = select(n < 8, positive_part(k, a[n]), 7); });
  check_body_refused(cause,
                     [&](Builder& k, auto a, auto n) { a[0] = n >= 1 && positive_part(k, a[n - 1]) > 2; });
  const auto accepted = kernel("accepted", [&](Builder& k, Span<int> a, Val<int> n) {
    a[1] = select(n % 2 == 0, positive_part(k, a[n]), 7);
    a[2] = select(n > 8, [&] { return positive_part(k, a[n + 99999999]); }, 7);
  });
  CHECK(run(accepted, grid(1), std::vector{5, 0, 0}, 0) == std::vector{5, 5, 7});
}

TEST_CASE("a branch or a loop that acts only on the host is refused") {
  constexpr const char* cause = "does nothing on the device";
  int count = 0;
  check_body_refused(cause, [](Builder& k, auto, auto n) { k.if_(n > 0, [] { return; }); });
  check_body_refused(
      cause, [&](Builder& k, auto a, auto n) { k.if_(n > 0, [&] { a[0] = 1; }).else_([&] { ++count; }); });
  check_body_refused(cause, [&](Builder& k, auto, auto n) {
    for ([[maybe_unused]] auto j : k.range(n)) ++count;
  });
  const auto meant = kernel("meant", [](Builder& k, Span<int> a) {
    k.if_(a[0] > 0, [&] { k.nothing(); }).else_([&] { a[0] = 4; });
    k.if_(a[0] > 0, [&] { k.assert_(a[0] == 4); });
  });
  CHECK(run(meant, grid(1), std::vector{0}) == std::vector{4});
}

constexpr auto fixed_subscripts = kernel("fixed", [](Builder& k, Span<int> a) {
  for (auto i : k.range(3)) {
    for (auto j : k.range(2)) a[0] += i * j;
    k.while_([&] { return a[1] < i; }, [&] { ++a[1]; });
  }
});

TEST_CASE("a host counter that subscripts memory in a device loop is refused") {
  int cursor = 0;
  check_body_refused("make the counter with k.var", [&](Builder& k, auto a, auto n) {
    for (auto j : k.range(n)) k.if_(j % 2 == 0, [&] { a[cursor++] = j; });
  });
  check_body_refused("make the counter with k.var", [&](Builder& k, auto a, auto n) {
    k.while_([&] { return n > 0; }, [&] { a[cursor++] += --n; });
  });
  check_body_refused("make the counter with k.var", [&](Builder& k, auto a, auto n) {
    for (auto j : k.range(n)) {
      for (auto i : k.range(j)) a[0] += i;
      view(a, {n, n})(n - 1, cursor++) = j;
    }
  });
  check_body_refused("a host number changes", [&](Builder& k, auto a, auto n) {
    for (auto j : k.range(n)) *(a.data() + 1) *= j + ++cursor;
  });
  CHECK(run(fixed_subscripts, grid(1), std::vector{0, 0}) == std::vector{3, 2});
  CHECK(source(fixed_subscripts) == source_v<fixed_subscripts>);
}

TEST_CASE("a jump in an unrolled loop is refused, unless it names the device loop") {
  check_body_refused("k.break_(device_loop)", [](Builder& k, auto a, auto n) {
    for (auto row : k.range(n)) unroll<2>([&](int j) { k.if_(a[row + j] == 0, [&] { k.continue_(); }); });
  });
  const auto search = kernel("search", [](Builder& k, Span<int> a) {
    for (auto row : k.range(3)) {
      for (int j = 0; j < 2; ++j) k.if_(a[2 * row + j] == 0, [&] { k.break_(device_loop); });
      a[2 * row] = 9;
    }
  });
  CHECK(run(search, grid(1), std::vector{1, 1, 1, 0, 1, 1}) == std::vector{9, 1, 1, 0, 1, 1});
}

TEST_CASE("addresses, indices and numbers that the device cannot have are refused") {
  check_body_refused("write p + i", [](Builder&, auto a, auto n) { a[0] = (&a[n])[1]; });
  check_body_refused("write p + i", [](Builder&, auto a, auto n) { *(&a[n] - 3) = n; });
  check_body_refused("constant index", [](Builder& k, auto a, auto n) { a[0] = k.array<int, 4>()[4] + n; });
  check_body_refused("constant index", [](Builder& k, auto, auto n) { (k.local<int, 4>() + 1)[-2] = n; });
  check_body_refused("constant index",
                     [](Builder& k, auto a, auto) { a[0] = k.constants(std::array{1, 2})[2]; });
  check_body_refused("divided by a host 0", [](Builder&, auto a, auto) { a[0] %= 0; });
  constexpr const char* cause = "would become 0 or infinite";
  check_body_refused(cause, [](Builder&, auto a, auto) { a[0] = cast<float>(a[1]) * 1e-50 > 0; });
  check_body_refused(cause, [](Builder&, auto a, auto) { a[0] = pow(cast<float>(a[1]), 1e39) > 0; });
  check_body_refused(cause, [](Builder& k, auto a, auto) { a[0] = k.var<half>(70000) > 0; });
}

constexpr auto scaled_halves = kernel("scaled", [](Builder& k, Span<float> out, Span<half> h, Val<int> n) {
  out[0] = h[0] * 1e-8F;
  out[1] = h[0] / n * n;
  out[2] = fma(h[0], 100000, h[0]);
  out[3] = cast<float>(h[0] * 1e-8F > 0);
  auto total = k.var(h[0] * 1e-8F);
  for (auto j : k.range(1, n / 65536)) total += h[j] * 1e-8F;
  out[4] = total;
  out[5] = (Val<Vec<half, 2>>(h[0]) * 1e-8F).y();
  out[6] = cast<half>(h[0] * 1e-8F);
  out[7] = k.var<half>(h[0] * 1e-8F);
  auto narrow = k.var(h[0]);
  narrow *= 1e-8F;
  out[8] = narrow;
  h[1] = h[0] * 0.5F;
  out[9] = h[1];
  auto lanes = Val<Vec<half, 2>>(h[0]) * 1e5F;
  lanes.y() = h[0] * 1e6F;
  out[10] = lanes.x() + lanes[n / 131072];
  out[11] = ldexp(h[0], 20);
});

TEST_CASE("half with another number is computed in float, and rounded where it is stored as half") {
  CHECK(run(scaled_halves, grid(1), std::vector<float>(12), std::vector(2, half(2)), 131072) ==
        std::vector<float>{2e-8F, 2, 200002, 1, 4e-8F, 2e-8F, 0, 0, 0, 1, 2200000, 2097152});
  require_valid(scaled_halves, {.fp16 = true});
  CHECK(source(scaled_halves) == source_v<scaled_halves>);
}

TEST_CASE("memory that is reinterpreted gives the bits that were stored last") {
  const auto read =
      device_function("read", [](Builder&, Global<int> bits, Global<float> data, Val<int> i, Val<int> j) {
        bits[i] = 1;
        data[j] = 0.0F;
        return bits[i];
      });
  const auto pun = kernel("pun", [&](Builder& k, Span<int> out, Span<float> data, Val<int> i, Val<int> j) {
    out[0] = read(k, data.data().reinterpret<int>(), data.data(), i, j);
    const auto nodes = data.data().reinterpret<Node>();
    const auto rings = data.data().reinterpret<Ring>();
    nodes[i].left = 1;
    rings[j].radius = 0.0F;
    out[1] = nodes[i].left;
  });
  CHECK(run(pun, grid(1), std::vector{7, 7}, std::vector<float>(2), 0, 0) == std::vector{0, 0});
}

TEST_CASE("tables take half and NaN, and equal tables and samplers are declared once") {
  const auto tables = kernel("tables", [](Builder& k, Span<float> y, Val<int> i) {
    for (int j = 0; j < 10; ++j) y[0] += k.constants(std::array{half(0.5), half(2)})[i];
    y[1] = k.constants(std::array{1.0F, std::numeric_limits<float>::quiet_NaN()})[i];
  });
  const std::vector<float> results = run(tables, grid(1), std::vector<float>(2), 1);
  CHECK(results[0] == 20);
  CHECK(std::isnan(results[1]));
  require_valid(tables, {.fp16 = true});
  CHECK(source(tables).find("table_2") == std::string::npos);

  const auto blur = kernel("blur", [](Builder&, Span<float> y, Texture<const float, 1> image) {
    for (int j = 0; j < 25; ++j) y[0] += image.read(j).x() + image.read(j, {.edge = Edge::border}).x();
  });
  CHECK(source(blur).find("sampler_1") != std::string::npos);
  CHECK(source(blur).find("sampler_2") == std::string::npos);
}

TEST_CASE("the names of Clang's further image types are changed") {
  const auto named_so =
      kernel("named_so", {"image2d_array_depth_t", "image2d_msaa_t", "image2d_array_msaa_depth_t"},
             [](Builder&, Global<int> a, Val<int> b, Val<int> c) { a[0] = b + c; });
  CHECK(run(named_so, grid(1), std::vector{0}, 1, 2) == std::vector{3});
  CHECK(source(named_so).find("int image2d_msaa_t_,") != std::string::npos);
}

TEST_CASE("many device functions are each declared once, under names of their own") {
  const auto chain = kernel("chain", [](Builder& k, Span<int> a) {
    auto x = k.var(a[0], "f");
    for (int j = 0; j < 200; ++j)
      x = device_function("f", {"f"}, [j](Builder&, Val<int> v) { return v + j % 100; })(k, x);
    a[0] = x;
  });
  CHECK(run(chain, grid(1), std::vector{0}) == std::vector{9900});
  CHECK(source(chain).find("int f99(") != std::string::npos);
  CHECK(source(chain).find("int f100(int") == std::string::npos);
}

}  // namespace
