// Host numbers in statements, and the faults that a statement reports at the next wait.
#include <complex>

#include "array/support.hpp"
#include "support/messages.hpp"

namespace {

using namespace kiln;
using namespace kiln::test;

TEST_CASE("a scalar fills an array, a slice or a view") {
  const Queue queue;
  Array<float> x(queue, 4);
  x = 1.0F;
  x.slice(0, 1) = 2;
  view(x, {2, 2}).at<1>(1) = 0.5;
  CHECK(x.to_vector() == Floats{2, 0.5, 1, 0.5});
  x.slice(1, 4) = DeviceScalar(queue, 7.0F);
  CHECK(x.to_vector() == Floats{2, 7, 7, 7});
  Array<std::complex<float>> z(queue, 1);
  z = 3.0;
  CHECK(z[0] == 3.0F);
}

TEST_CASE("halves move in vectors, from aligned and other starts") {
  const Queue queue;
  constexpr int n = 5003;
  const Array<half> x = cast<half>(indices<int>(queue, n + 1) % 101).to_array();
  Array<half> y(queue, n);
  for (const int start : {0, 1}) {
    y = 2 * x.slice(start, start + n) + 1;
    const auto host = y.to_vector();
    CHECK(std::vector<float>(host.begin(), host.end()) ==
          tabulate(n, [&](int i) { return 2.0F * ((i + start) % 101) + 1; }));
  }
}

TEST_CASE("a host number beside halves keeps the range and the digits of a float") {
  const Queue queue;
  Array<half> h(queue, 2, half(3388));
  Array<float> wide(queue, 2);
  wide = h * 1e-12F;
  CHECK(wide[0] == 3388 * 1e-12F);
  CHECK(sum(h * 1000) == 6776000);
  CHECK(argmax(h * 1000 + indices<half>(queue, 2)) == 1);
  Array<int> order(queue, {0, 1});
  sort_by_key(h * 1000 - indices<half>(queue, 2), order);
  CHECK(order.to_vector() == Ints{1, 0});
  h = h / 524288.0F;
  h *= 65536;
  CHECK(static_cast<float>(h[1]) == 423.5F);
  fuse(assign(h, h + 0.1F), assign(wide, h));
  CHECK(wide[0] == 423.5F);
}

TEST_CASE("a host number that a statement would lose is refused") {
  const Queue queue;
  Array<float> x(queue, 1, 1);
  Array<int> n(queue, 1, 1);
  const Array<std::complex<float>> z(queue, 1);
  check_error<UsageError>([&] { x += 1e-50 * x; }, {"1e-50 would become 0", "cast<float>"});
  check_error<UsageError>([&] { x = 1e39; }, {"would become infinite"});
  check_error<UsageError>([&] { return z * std::complex(1.0, 1e-50); }, {"would become 0"});
  check_error<UsageError>([&] { n /= 0; }, {"divided by a host 0"});
  check_error<UsageError>([&] { return n % 0U; }, {"divided by a host 0"});
  Array<int> out(queue, 1);
  check_error<UsageError>([&] { reduce(n, out, INFINITY, Minimum()); },
                          {"initial value inf", "numeric_limits"});
  check_error<UsageError>([&] { exclusive_scan(n, out, 5000000000); },
                          {"5000000000 does not fit", "'initial'"});
  check_error<UsageError>([&] { return assign_reduction(out, n, 10, Plus()); }, {"for Plus is 0"});
  CHECK(x[0] == 1);
}

TEST_CASE("a bad index or divisor in a statement is an error at the next wait, once") {
  const Queue queue;
  if (queue.build_options().checked) return;  // There the statement itself throws.
  const Array<int> x(queue, {10, 20, 30}), at(queue, {0, 99, 2}), zeros(queue, {1, 0, 2});
  Array<int> out(queue, 3);
  out = gather(x, at);
  check_error<KernelError>([&] { return out.to_vector(); },
                           {"index 99", "the source of a gather", "KILN_CHECK=1"});
  out = gather(x, at % 3);
  CHECK(out.to_vector() == Ints{10, 10, 30});
  check_error<KernelError>([&] { return sum(gather(x, at - 1)); }, {"out of bounds"});
  out = x / zeros;
  check_error<KernelError>([&] { queue.finish(); }, {"integer division by zero"});

  out = x % zeros;
  check_error<KernelError>([&] { queue.marker().wait(); }, {"integer division by zero"});

  Array<int> elsewhere(queue.sibling(), 3);
  out = gather(x, at);
  elsewhere = out;
  check_error<KernelError>([&] { return elsewhere[0]; }, {"index 99"});

  CHECK(gather(clamped_edges, x, at - 1).to_vector() == Ints{10, 30, 20});
  CHECK(select(at < 3, gather(x, at), -1).to_vector() == Ints{10, -1, 30});
  const auto shared = gather(x, at);
  CHECK(select(at < 3 && shared > 10, shared, -1).to_vector() == Ints{-1, -1, 30});
  const auto quotient = x / zeros;
  CHECK(select(zeros != 0 && quotient > 10, quotient, -1).to_vector() == Ints{-1, -1, 15});
  CHECK(select(zeros != 0, x / zeros, -1).to_vector() == Ints{10, -1, 15});
}

}  // namespace
