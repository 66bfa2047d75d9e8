// Users' callables in statements and algorithms see the host's values as they are at each call.
#include <kiln/algo/gemm.hpp>

#include "array/support.hpp"
#include "support/messages.hpp"

namespace {

using namespace kiln;
using namespace kiln::test;

TEST_CASE("a callable without captures reads a static anew at each call") {
  static int factor = 0;
  const Queue queue;
  const Array<int> x(queue, {3, 1, 2});
  const Array<float> one(queue, {1});
  Array<int> out(queue, 3);
  Array<float> product(queue, 1);
  const auto add = [](auto a, auto b) { return (a + b) % (6 + factor); };
  for (const int value : {1, -1}) {
    factor = value;
    const bool up = value > 0;
    CHECK(map([](auto e) { return e * factor; }, x).to_vector() == Ints{3 * value, value, 2 * value});
    CHECK(reduce(x, 0, add) == (up ? 6 : 1));
    inclusive_scan(x, out, add);
    CHECK(out[2] == (up ? 6 : 1));
    CHECK(copy_if(x, out, [](auto e) { return e > 1 + factor; }) == (up ? 1 : 3));
    out = x;
    sort(out, [](auto a, auto b) { return a * factor < b * factor; });
    CHECK(out[0] == (up ? 1 : 3));
    gemm(view(product, {1, 1}), view(one, {1, 1}), view(one, {1, 1}), {},
         [](auto sum, const GemmIndex&) { return sum * factor; });
    CHECK(product[0] == static_cast<float>(value));
  }
}

TEST_CASE("a capturing callable is built once for each value that it captures") {
  const Queue queue;
  const Array<int> x(queue, {3, 1, 2});
  Array<int> out(queue, 3);
  const auto above = [&](int limit) { return copy_if(x, out, [limit](auto e) { return e > limit; }); };
  CHECK(above(1) + above(2) == 3);
  const std::size_t builds = builds_of(queue);
  CHECK(above(1) + above(2) == 3);
  CHECK(builds_of(queue) == builds);
}

TEST_CASE("a callable that would leave the kernel or wait for its group is refused") {
  const Queue queue;
  Array<int> x(queue, {3, 1, 2});
  const auto leaves = [](Builder& k, auto e) {
    k.if_(e < 2, [&] { k.return_(); });
    return e;
  };
  const auto breaks = [](Builder& k, auto e) {
    k.if_(e < 2, [&] { k.break_(); });
    return e;
  };
  const auto waits = [](Builder& k, auto a, auto b) {
    k.barrier();
    return a + b;
  };
  check_error<UsageError>([&] { x = map(leaves, x); },
                          {"callables_test.cpp", "k.return_ in a function of elements"});
  check_error<UsageError>([&] { return sum(map(breaks, x)); }, {"need a device loop"});
  check_error<UsageError>([&] { return reduce(x, 0, waits); }, {"no work-group to wait for"});
  CHECK(x.to_vector() == Ints{3, 1, 2});
}

}  // namespace
