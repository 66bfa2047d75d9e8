#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "support/capture.hpp"
#include "support/run.hpp"

namespace kiln::test {
namespace {

constexpr int items = 64;

// Each item applies each operation to an element of its own, in global and then in local memory.
template <class T>
constexpr auto contend = kernel("contend", [](Builder& k, Global<T> out) {
  k.require_local_size(items / 2);
  const auto i = cast<T>(k.global_id(0));
  atomic_add(out[0], i);
  atomic_sub(out[1], 1);
  atomic_min(out[2], i + 3);
  atomic_max(out[3], i);
  atomic_add(out[4], atomic_xchg(out[5], 2));
  k.if_(atomic_cmpxchg(out[6], 100, 7) == 100, [&] { atomic_add(out[7], 1); });
  if constexpr (std::integral<T>) {
    atomic_inc(out[8]);
    atomic_dec(out[9]);
    atomic_or(out[10], T{1} << (i % 8));
    atomic_and(out[11], ~(T{4} << (i % 2)));
    atomic_xor(out[12], i + 1);
  }

  auto shared = k.local<T, 2>();
  k.if_(k.local_id(0) < 2, [&] { shared[k.local_id(0)] = 0; });
  k.barrier();
  atomic_add(shared[0], 1);
  atomic_max(shared[1], i);
  k.barrier();
  k.if_(k.local_id(0) == 0, [&] { atomic_add(out[13], shared[0] + shared[1]); });
});

template <class T>
void check_atomics() {
  std::vector<T> expected{2116, 36, 3, 100, 326, 2, 7, 101, 100, 100, 100, 100, 100, 100 + 64 + 31 + 63};
  if constexpr (std::integral<T>)
    std::ranges::copy(std::vector<T>{164, 36, 255, 96, 100 ^ 64}, expected.begin() + 8);
  require_valid(contend<T>, {.ptx = 90});
  const Target target = Queue().target();
  if (sizeof(T) == 8 && !(target.int64_atomics && (target.fp64 || std::integral<T>))) {
    CHECK_THROWS_WITH_AS(run(contend<T>, grid(items), std::vector<T>(14, 100)),
                         doctest::Contains(Queue().device().name().c_str()), FeatureError);
  } else {
    CHECK(run(contend<T>, grid(items), std::vector<T>(14, 100)) == expected);
  }
}

Val<int> never_ends(const Val<int>& n) {
  static volatile bool goes_on = true;
  return goes_on ? never_ends(n + 1) * 2 : n;
}

}  // namespace

TEST_CASE("atomics on 32-bit numbers") {
  check_atomics<int>();
  check_atomics<unsigned>();
  check_atomics<float>();
}

TEST_CASE("atomics on 64-bit numbers") {
  check_atomics<std::int64_t>();
  check_atomics<double>();
  CHECK(source(contend<std::int64_t>).find("cl_khr_int64_base_atomics : enable") != std::string::npos);
  CHECK(source(contend<int>).find("#pragma") == std::string::npos);
}

TEST_CASE("atomic loads and stores move whole values, and a barrier may fence local memory alone") {
  constexpr auto rotate = kernel("rotate", [](Builder& k, Global<float> data) {
    k.require_local_size(4);
    const auto i = k.local_id(0);
    auto shared = k.local<float, 4>();
    atomic_store(shared[i], atomic_load(data[i]));
    k.local_barrier();
    atomic_store(data[i], atomic_load(shared[(i + 1) % 4]));
  });
  const auto result = run(rotate, grid(4), std::vector{1.5F, -0.0F, 3.0F, 1e-40F});
  CHECK(result == std::vector{0.0F, 3.0F, 1e-40F, 1.5F});
  CHECK(std::signbit(result[0]));
  CHECK(source(rotate).find("barrier(CLK_LOCAL_MEM_FENCE);") != std::string::npos);
  require_valid(rotate, {.ptx = 90});
  CHECK(source(rotate, {.ptx = 90}).find("ld.relaxed.gpu.global.u32") != std::string::npos);

  const auto divergent =
      kernel("divergent", [](Builder& k) { k.if_(k.local_id(0) == 0, [&] { k.local_barrier(); }); });
  CHECK_THROWS_WITH_AS(source(divergent), doctest::Contains("barrier"), UsageError);
}

TEST_CASE("restricted inputs may overlap each other, and nothing that is written") {
  constexpr auto add =
      kernel("add", {"sum", "a", "b"}, [](Builder& k, Span<int> sum, Span<const int> a, Span<const int> b) {
        k.restrict_inputs();
        sum[k.global_id(0)] = a[k.global_id(0)] + b[k.global_id(0)];
      });
  CHECK(source(add).find("global const int* restrict a") != std::string::npos);
  CHECK(source(add).find("global int* sum") != std::string::npos);
  const Queue queue;
  Array<int> x(queue, {1, 2, 3, 0, 0});
  queue.launch(add, grid(2), x.slice(3, 5), x.slice(0, 2), x.slice(1, 3));
  CHECK_THROWS_WITH_AS(queue.launch(add, grid(2), x.slice(2, 4), x.slice(0, 2), x.slice(1, 3)),
                       doctest::Contains("restricts its inputs, but 'b' (argument 3) overlaps 'sum'"),
                       UsageError);
  CHECK(x.to_vector() == std::vector{1, 2, 3, 3, 5});
}

TEST_CASE("an atomic operation on a copy is refused") {
  const auto on_a_copy = kernel("on_a_copy", [](Builder&, Global<int> p) {
    auto copy = p[0];
    atomic_add(copy, 1);
  });
  CHECK_THROWS_WITH_AS(source(on_a_copy), doctest::Contains("needs an element of global or local memory"),
                       UsageError);
}

TEST_CASE("printf sizes its conversions by the arguments, and its text stays text") {
  constexpr auto report = kernel("report", [](Builder& k, Global<std::int64_t> p, Val<float> x) {
    k.printf(
        "%d %d %x %5.2f %d 100%% \"\\?"
        "?/\");\n",
        p[0], cast<unsigned>(p[0]), cast<std::uint8_t>(p[0]), x, x > 0);
  });
  require_valid(report);
  const Queue queue;
  const auto compiled = queue.compile(report);
  Array<std::int64_t> number(queue, {-5'000'000'000 + 255});
  const auto printed = written_to(stdout, [&] { compiled.launch(grid(1), number, 1.5F).wait(); });
  CHECK(printed ==
        "-4999999745 3589934847 ff  1.50 1 100% \"\\?"
        "?/\");\n");

  constexpr auto vectors =
      kernel("vectors", [](Builder& k, Val<Vec<float, 2>> v) { k.printf("%g %d", v, cast<short>(v)); });
  require_valid(vectors);
  CHECK(source(vectors).find("%v2hlg %v2hd") != std::string::npos);
}

TEST_CASE("inline PTX runs where the target has it, and is refused elsewhere") {
  constexpr auto count_bits = kernel("count_bits", [](Builder& k, Global<unsigned> data) {
    if (k.target().ptx != 0) {
      auto loaded = k.var(0U);
      ptx(k, "ld.global.u32 %0, [%1];", ptx_out(loaded), data + 1);
      auto count = ptx<unsigned>(k, "popc.b32 %0, %1;", data[0]);
      ptx(k, "add.u32 %0, %0, %1;", ptx_inout(count), loaded);
      data[0] = count;
    } else {
      data[0] = popcount(data[0]) + data[1];
    }
  });
  require_valid(count_bits, {.ptx = 90});
  CHECK(run(count_bits, grid(1), std::vector{0xf0fU, 100U})[0] == 108);
  CHECK_THROWS_WITH_AS(source(kernel("untested", [](Builder& k) { ptx(k, "trap;"); })),
                       doctest::Contains("k.target().ptx != 0"), UsageError);
}

TEST_CASE("a streaming load sees earlier stores, and is a subscript in checked mode") {
  constexpr auto follow = kernel("follow", [](Builder& k, Global<int> data) {
    data[1] = load_streaming(k, data) + 1;
    data[0] = load_streaming(k, data + 1) * 2;
  });
  CHECK(run(follow, grid(1), std::vector{3, 0}) == std::vector{8, 4});
  require_valid(follow, {.ptx = 90});
  CHECK(source(follow, {.ptx = 90}).find("ld.global.cs.b32") != std::string::npos);
  CHECK(source(follow, {.ptx = 90, .checked = true}).find("ld.global.cs") == std::string::npos);
}

TEST_CASE("a runaway recording stops at a limit that the body can change") {
#ifndef _WIN32
  const auto recursing = kernel("recursing", [](Builder&, Global<int> p) { p[0] = never_ends(p[0]); });
  CHECK_THROWS_WITH_AS(source(recursing), doctest::Contains("limit of 4194304 bytes of stack"), UsageError);
#endif
  const auto unlimited = kernel("unlimited", [](Builder& k, Global<int> p) {
    k.limit_recording(SIZE_MAX, SIZE_MAX);
    p[0] = never_ends(p[0]);
  });
  // Unlike the main thread's, another's stack always has an end.
  std::jthread(
      [&] { CHECK_THROWS_WITH_AS(source(unlimited), doctest::Contains("bytes of stack"), UsageError); });

  const auto unrolling = [](std::size_t limit, std::size_t steps) {
    return kernel("unrolling", [=](Builder& k, Global<int> p) {
      if (limit != 0) k.limit_recording(limit);
      auto x = p[0];
      for (std::size_t i = 0; i < steps; ++i) x = x * x;
      p[0] = x;
    });
  };
  CHECK_THROWS_WITH_AS(source(unrolling(0, SIZE_MAX)), doctest::Contains("limit of 8000000 nodes"),
                       UsageError);
  CHECK_THROWS_WITH_AS(source(unrolling(100, 100)), doctest::Contains("k.limit_recording"), UsageError);
  CHECK_NOTHROW(source(unrolling(1000, 100)));
}

}  // namespace kiln::test
