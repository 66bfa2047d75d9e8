// The parts from which users build algorithms of their own.
#include <doctest/doctest.h>
#include <kiln/kiln.hpp>

#include "support/messages.hpp"

namespace own_algorithms {
namespace {

using namespace kiln;
using test::check_error;
using Ints = std::vector<int>;

template <Input X>
void reverse_into(const X& x, const Slice<int>& out, int add = 0) {
  Call call(x.queue(), "reverse_into");
  const auto in = call.input(x);
  const auto result = call.write(out);
  call.launch(grid(x.size()), [&](Frame& frame) {
    Builder& k = frame.builder();
    const Span<int> to = frame.write(result);
    const auto i = k.global_id(0);
    k.if_(i < to.size(), [&] { to[to.size() - 1 - i] = frame.load(in, i) + add; });
  });
}

TEST_CASE("a call takes arrays, views and expressions") {
  const Queue queue;
  Array<int> x(queue, {1, 2, 3, 4, 5, 6}), out(queue, 6);
  reverse_into(x, out);
  CHECK(out.to_vector() == Ints{6, 5, 4, 3, 2, 1});
  reverse_into(view(x, {2, 3}).transposed(), out);
  CHECK(out.to_vector() == Ints{6, 3, 5, 2, 4, 1});
  reverse_into(x * x + neighbour(x, {1}, constant_edges(0)), out);
  CHECK(out.to_vector() == Ints{36, 31, 21, 13, 7, 3});
  CHECK_NOTHROW(reverse_into(x.slice(0, 0), out.slice(0, 0)));
}

TEST_CASE("a call's body is recorded anew when a number that it bakes in changes") {
  const Queue queue;
  Array<int> x(queue, {1, 2}), out(queue, 2);
  for (const int add : {0, 10, 0}) {
    reverse_into(x, out, add);
    CHECK(out.to_vector() == Ints{2 + add, 1 + add});
  }
}

TEST_CASE("values of every size reach a kernel whose numbers are packed, as on NVIDIA's driver") {
  const Queue queue;
  auto& vendor = const_cast<Vendor&>(queue.device().target().vendor);
  const auto restore = [own = vendor](Vendor* posed) { *posed = own; };
  const std::unique_ptr<Vendor, decltype(restore)> posing(&(vendor = Vendor::nvidia), restore);

  const Array<int> x(queue, {1, 2, 3, 4});
  const auto weigh = [](const Val<int>& own, const Val<std::int8_t>& byte, const Val<Vec<int, 4>>& wide,
                        const Val<float>& real, const Val<Vec<std::int16_t, 2>>& pair,
                        const Val<std::int64_t>& large) {
    return own + byte + wide[3] + cast<int>(real) + pair[1] + cast<int>(large >> 32);
  };
  const auto all = map(weigh, x.slice(1, 3), std::int8_t{-10}, Vec<int, 4>{0, 0, 0, 100}, 1000.0F,
                       Vec<std::int16_t, 2>{7, 10'000}, std::int64_t{100'000} << 32);
  CHECK(all.to_vector() == Ints{111'092, 111'093});
  CHECK_THROWS_WITH((void)gather(x, x).to_vector(), doctest::Contains("out of bounds"));
}

TEST_CASE("a call's output may overlap its input") {
  const Queue queue;
  Array<int> x = indices<int>(queue, 3001).to_array();
  reverse_into(x * 2, x);
  CHECK(all(x == 2 * (3000 - indices<int>(queue, 3001))));
}

TEST_CASE("a run of an input's elements is loaded at once") {
  const Queue queue;
  Array<int> x(queue, {9, 1, 2, 3, 4, 5, 6, 7, 8}), out(queue, 2);
  Call call(queue, "run_sums");
  const auto in = call.input(x.slice(1, 9) * 10);
  const auto result = call.write(out);
  const auto run_sums = [&](int width) {
    call.launch(grid(2).local(2), [&](Frame& frame) {
      const auto i = frame.builder().global_id(0);
      const auto run = frame.load_run(in, i, width);
      frame.write(result)[i] = run[0] + run[1] + run[2] + run[3];
    });
  };
  run_sums(4);
  CHECK(out.to_vector() == Ints{100, 260});
  check_error<UsageError>([&] { run_sums(5); }, {"width of load_run is a power of two"});
}

TEST_CASE("a call refuses slots that are not for the use, and inputs that follow an output") {
  const Queue queue;
  Array<int> x(queue, 4), y(queue, 4);
  Call one(queue, "one"), other(queue, "other");
  const auto read = one.read(x);
  const auto foreign = other.write(y);
  check_error<UsageError>([&] { one.launch(grid(1), [&](Frame& frame) { frame.write(foreign)[0] = 1; }); },
                          {"not from the Call that is launched"});
  check_error<UsageError>([&] { one.launch(grid(1), [&](Frame& frame) { frame.write(read)[0] = 1; }); },
                          {"takes one from Call::write"});
  check_error<UsageError>([&] { other.input(y + 1); }, {"overlaps an array that the call writes"});
}

TEST_CASE("a call refuses the slots of an earlier call, of a copy, and of none") {
  const Queue queue;
  Array<int> x(queue, 4), y(queue, 4), out(queue, 4);
  std::optional<InputSlot<int>> earlier;
  for (int pass = 0; pass < 2; ++pass) {
    Call call(queue, "stale");
    const auto in = call.input(x + 1);
    const auto result = call.write(out);
    const auto refuses = [](const Call& launched, FunctionRef<void(Frame&)> body) {
      check_error<UsageError>([&] { launched.launch(grid(1), body); },
                              {"not from the Call that is launched"});
    };
    if (earlier) refuses(call, [&](Frame& frame) { frame.write(result)[0] = frame.load(*earlier, 0); });
    earlier = in;

    Call copy = call.renamed("copy");
    const auto later = call.read(x);
    copy.read(y);
    refuses(copy, [&](Frame& frame) { frame.write(result)[0] = frame.read(later)[0]; });
    refuses(copy, [&](Frame& frame) { frame.write(ArraySlot<int>())[0] = 1; });
  }
}

TEST_CASE("checked mode tests the index of a load from a view") {
  const Queue queue({.build = {.checked = true}});
  Array<int> x(queue, 12), out(queue, 1);
  Call call(queue, "beyond");
  const auto in = call.input(view(x, {3, 4}).transposed());
  const auto result = call.write(out);
  const auto load = [&] {
    call.launch(grid(1), [&](Frame& frame) { frame.write(result)[0] = frame.load(in, 13); });
    queue.finish();
  };
  check_error<KernelError>(load, {"13", "the input", "call_test.cpp"});
}

TEST_CASE("scratch in the caller's memory is kept when that memory is given again") {
  const Queue queue;
  Array<std::uint8_t> memory(queue, 4096);
  use_scratch(queue, memory);
  Slice<int> kept = make_scratch<int>(queue, 2);
  kept.fill(4);
  release_scratch(queue);
  use_scratch(queue, memory);
  make_scratch<int>(queue, 2).fill(9);
  CHECK(kept.to_vector() == Ints{4, 4});
}

TEST_CASE("scratch memory is reused once nothing refers to it") {
  const Queue queue;
  const auto kept = [&] {
    Slice<int> scratch = make_scratch<int>(queue, 100);
    scratch.fill(1);
    return scratch + 1;
  }();
  for (int pass = 0; pass < 1000; ++pass) make_scratch<int>(queue, 100).fill(7);
  CHECK(make_scratch<int>(queue, 100).to_vector() == Ints(100, 0));
  CHECK(sum(kept) == 200);
  CHECK(scratch_statistics(queue).allocations == 1);
}

}  // namespace
}  // namespace own_algorithms
