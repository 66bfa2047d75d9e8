#include <doctest/doctest.h>

#include <kiln/array/assignment.hpp>
#include <kiln/array/indexing.hpp>

#include <complex>
#include <concepts>
#include <vector>

#include "support/messages.hpp"

namespace kiln::test {
namespace {

constexpr auto scale_by =
    kernel("scale_by", {"x", "factor"}, [](Builder& k, Span<float> x, Val<float> factor) {
      auto i = k.global_id(0);
      k.if_(i < x.size(), [&] { x[i] *= factor; });
    });

int overload_for(const Array<float>& /*array*/) { return 1; }
int overload_for(const Expression<float>& /*expression*/) { return 2; }

}  // namespace

TEST_CASE("an array is made from an expression") {
  const Queue queue;
  const Array<float> x(queue, {1, 2, 3, 4});
  const Array<float> doubled = 2 * x;
  const Array turned(Expression(view(x, {2, 2})).transposed());
  static_assert(std::same_as<decltype(turned), const Array<float>>);
  CHECK(doubled.to_vector() == std::vector<float>{2, 4, 6, 8});
  CHECK(turned.to_vector() == std::vector<float>{1, 3, 2, 4});

  CHECK(overload_for(x) == 1);
  CHECK(overload_for(2 * x) == 2);
  CHECK(overload_for(x.slice(0, 4, 2)) == 2);
  CHECK(overload_for(gather(x, indices(queue, 2))) == 2);
}

TEST_CASE("an empty array has no elements, and says so where a queue is needed") {
  const Queue queue;
  const Array<float> x(queue, {1, 2});
  Array<float> member;
  CHECK(member.empty());
  CHECK(member.to_vector().empty());
  const auto refused = [](const auto& use) {
    check_error<UsageError>(use, {"default-constructed", "a = Array<T>(queue, n)"});
  };
  refused([&] { return member.queue(); });
  refused([&] { member = x; });
  refused([&] { member = 2 * x; });
  refused([&] { return x + member; });
  refused([&] { return queue.launch(scale_by, grid(1), member, 1); });
  member = Array(2 * x);
  CHECK(member.to_vector() == std::vector<float>{2, 4});
}

TEST_CASE("a DeviceScalar is the argument of a Val parameter") {
  const Queue queue;
  Array<float> x(queue, {1, 2});
  DeviceScalar<float> factor(queue, 3);
  queue.launch(scale_by, grid(2), x, factor);
  factor = 2;
  queue.launch(scale_by, grid(2), x, factor);
  queue.launch(scale_by, grid(2), x, 10);
  CHECK(x.to_vector() == std::vector<float>{60, 120});

  // The parameter is a copy, as it is of a host value; and a span still takes the scalar as an array.
  using Complex = std::complex<float>;
  const auto body = [](Builder& k, Span<float> out, Val<float> a, const Val<bool>& flag, Val<Complex> z) {
    out[0] = 0;
    a += z.imag();
    k.if_(flag, [&] { out[0] += a; });
  };
  const DeviceScalar<bool> flag(queue, true);
  queue.launch(kernel("mixed", body), grid(1), factor, factor, flag, DeviceScalar<Complex>(queue, {1, 5}));
  CHECK(factor.get() == 7);
}

}  // namespace kiln::test
