// Uses each spelling in the tables for those who come from OpenCL C and from CUDA. code_blocks.cpp holds the
// tables to that.
#include <doctest/doctest.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <kiln/group/work_group.hpp>
#include <kiln/lang/lang.hpp>
#include <kiln/runtime/queue.hpp>
#include <vector>

namespace {

struct Interval {
  float low, high;
};

}  // namespace

KILN_STRUCT(Interval, low, high);

namespace kiln::test {
namespace {

/// Values that work-item 1 of 64 computes, each beside what it must be.
class Answers {
 public:
  Answers(Builder& k, const Global<float>& out, std::vector<float>& expected)
      : k_(k), out_(out), expected_(expected) {
    expected.clear();
  }

  void is(const auto& value, float expected) {
    const auto found = cast<float>(value);
    k_.if_(k_.local_id(0) == 1, [&] { out_[expected_.size()] = found; });
    expected_.push_back(expected);
  }

 private:
  Builder& k_;
  Global<float> out_;
  std::vector<float>& expected_;
};

void spell_values(Builder& k, Answers& answers, const Val<float>& x, const Val<int>& n) {
  const auto c = x > 0;
  const auto y = x + 1;
  answers.is(k.global_id(0) + k.local_id(0) + k.group_id(0), 2);
  answers.is(k.global_size(0) + k.local_size(0) + k.num_groups(0), 129);
  answers.is(select(c, x, y), 1);
  answers.is(cast<int>(x) + saturate_cast<std::uint8_t>(x), 2);
  answers.is(bit_cast<unsigned>(x) == std::bit_cast<unsigned>(1.0F), 1);
  answers.is(sqrt(x) + floor(native_exp(x)), 3);
  answers.is(popcount(n), 2);
  answers.is(device_function("twice", [](Builder&, auto value) { return 2 * value; })(k, x), 2);
  answers.is(Val<Interval>(x, y).high, 2);
  const std::array table{5, 6};
  answers.is(k.constants(table)[k.global_id<int>(0) % 2], 6);
  if (k.target().fp64) answers.is(cast<double>(x), 1);
  if (k.target().ptx >= 80) answers.is(ptx<int>(k, "popc.b32 %0, %1;", n), 2);
  k.assert_(c);
}

void spell_control(Builder& k, Answers& answers, const Val<bool>& c, const Val<int>& n) {
  auto t = k.var(0.0f);
  k.if_(c, [&] { t = 1; }).else_([&] { t = 2; });
  answers.is(t, 1);
  k.while_([&] { return t < 3; }, [&] { t *= 2; });
  answers.is(t, 4);
  for (auto j : k.range(0, n, 2)) t += cast<float>(j);
  answers.is(t, 10);
  for (auto j : k.range(n).unroll(4)) {
    k.if_(j == 0, [&] { k.continue_(); });
    k.if_(j == 3, [&] { k.break_(); });
    t += 1;
  }
  answers.is(t, 12);
  k.if_(n < 0, [&] { k.printf("%d\n", n); });
}

void spell_memory(Builder& k, Answers& answers, const Val<float>& x, const Local<float>& p) {
  auto own = k.array<float, 4>();
  auto tile = k.local<float, 64>();
  const auto i = k.local_id(0);
  auto v = Val<Vec<float, 4>>(x, 1, 2, 3);
  vstore(v, own);
  tile[i] = x;
  k.if_(i < 16, [&] { vstore(v, p + 4 * i); });
  k.mem_fence();
  k.barrier();
  answers.is(own[i % 4] + tile[63 - i], 63);
  k.if_(i < 16, [&] { v = 2 * vload<4>(p + 4 * i); });
  answers.is(v.x() + v.swizzle<1, 0>().y(), 4);
}

void spell_collectives(Builder& k, Answers& answers, const Val<float>& x) {
  const auto c = x < 3;
  auto warp = Subgroup::fixed(k);
  answers.is(warp.shuffle(x, 0) + warp.shuffle_down(x, 1) + warp.shuffle_xor(x, 1), 2);
  answers.is(warp.ballot(c), 7);
  answers.is(warp.any(c), 1);
  warp.barrier();
  answers.is(WorkGroup(k).reduce(x), 2016);
  answers.is(WorkGroup(k).inclusive_scan(x), 1);
  const auto size = cast<float>(Subgroup(k).size());
  answers.is(Subgroup(k).reduce(x) == size * (size - 1) / 2, 1);
}

}  // namespace

TEST_CASE("the spellings for kernels do what their tables say") {
  std::vector<float> expected;
  const auto spelled = kernel("spelled", [&](Builder& k, Global<float> p, Global<int> counts,
                                             Local<float> shared, Constant<float> weights, Val<int> n) {
    k.require_local_size(64);
    Answers answers(k, p, expected);
    const auto x = k.var(cast<float>(k.global_id(0)));
    answers.is(weights[1], 8);
    spell_values(k, answers, x, n);
    spell_control(k, answers, x > 0, n);
    spell_memory(k, answers, x, shared);
    spell_collectives(k, answers, x);
    atomic_cmpxchg(counts[1], 0, 7);
    k.if_(x >= 10, [&] { k.return_(); });
    atomic_add(counts[0], 1);
  });
  const Queue queue;
  Array<float> found(queue, 64), weights(queue, {7, 8});
  Array<int> counts(queue, 2);
  queue.launch(spelled, grid(64), found, counts, local_memory<float>(64), weights, 5);
  CHECK(found.slice(0, expected.size()).to_vector() == expected);
  CHECK(counts.to_vector() == std::vector{10, 7});
}

TEST_CASE("the spellings for the host do what their tables say") {
  const auto f = kernel("f", [](Builder& k, Span<float> out, Span<const float> in, Val<float> a) {
    const auto i = k.global_id(0);
    k.if_(i < in.size(), [&] { out[i] = a * in[i]; });
  });
  std::vector<float> host{1, 2, 3, 4};
  const std::size_t begin = 1, end = 3, n = end - begin;
  const Queue queue;
  Array<float> data(queue, host);
  Array<float> other(queue.sibling(), host.size());

  other = data;
  data.fill(0);
  const Event event = queue.launch(f, grid(n).local(64), data.slice(begin, end), other.slice(0, n), 10);
  event.wait();
  CHECK(event.seconds() >= 0);
  data.read(host);
  CHECK(host == std::vector<float>{0, 10, 20, 0});

  host[0] = 5;
  data.write(host);
  queue.depend_on(event);
  queue.marker().wait();
  CHECK(data.map()[0] == 5);
  CHECK(queue.compile(f).source() == source(f, queue.target()));
  queue.compile(f, {.math = Math::fast})(grid(4), other, data, 2);
  queue.finish();
  CHECK(other.to_vector() == std::vector<float>{10, 20, 40, 0});
}

}  // namespace kiln::test
