// Typed launches of kernels written in the language.

#include <kiln/kiln.hpp>

#include <cstdint>
#include <limits>

#include "runtime/helpers.hpp"

namespace kiln::test {
namespace {

constexpr auto saxpy =
    kernel("saxpy", {"y", "x", "a"}, [](Builder& k, Span<float> y, Span<const float> x, Val<float> a) {
      auto i = k.global_id(0);
      k.if_(i < y.size(), [&] { y[i] = a * x[i] + y[i]; });
    });

template <class T>
constexpr auto store =
    kernel("store", {"out", "value"}, [](Builder&, Global<T> out, Val<T> value) { out[0] = value; });

template <class T, class Given>
T passed(const Queue& queue, const Given& given) {
  Array<T> out(queue, 1);
  queue.launch(store<T>, grid(1), out, given);
  return out[0];
}

/// `queue.compile(kernel)`, once Clang has accepted the source.
template <AnyKernel K>
auto validated(const Queue& queue, const K& kernel) {
  const Validation validation = validate(kernel, queue.target());
  CHECK_MESSAGE(validation.ok(), validation.to_string());
  return queue.compile(kernel);
}

}  // namespace

TEST_CASE("one kernel object gives new source whenever its recording differs") {
  const Queue queue;
  float constant = 1;
  bool subtracts = false;
  std::string name = "first";
  const auto changing = kernel("changing", [&](Builder& k, Global<float> a) {
    auto x = k.var(a[0], name);
    a[1] = subtracts ? x - constant : x + constant;
    a[2] = x;
  });
  const auto check_current = [&](const BuildOptions& options = {}) {
    for (int i = 0; i < 2; ++i)
      CHECK(queue.compile(changing, options).source() == source(changing, queue.target(options)));
  };
  check_current();
  constant = -1;
  check_current();
  subtracts = true;
  check_current();
  name = "other";
  check_current();
  check_current({.math = Math::strict});
  CHECK(queue.cache_statistics().builds == 5);
}

TEST_CASE("arrays and slices bind to spans and a new value builds nothing") {
  const Queue queue;
  const Array<float> x(queue, {1, 2, 3, 4});
  Array<float> y(queue, {10, 20, 30, 40});
  queue.launch(saxpy, grid(y.size()), y, x, 2.0f);
  CHECK(y[3] == 48);
  queue.launch(saxpy, grid(2), y.slice(2, 4), x.slice(1, 3), 0.5);
  const Compiled<Span<float>, Span<const float>, Val<float>> fast = validated(queue, saxpy);
  fast(grid(1).local(64), y.slice(0, 1), Array<float>(queue, {100}), -1);
  CHECK(y.to_vector() == std::vector<float>{-88, 24, 37, 49.5});
  CHECK(queue.cache_statistics().builds == 1);
  CHECK(fast.source() == source(saxpy, queue.target()));
}

TEST_CASE("kernels of one C++ type with different captures are different programs") {
  const Queue queue;
  Array<int> out(queue, 1);
  for (const int baked : {1, 2, 1}) {
    validated(queue, kernel("baked", [baked](Builder&, Global<int> p) { p[0] = baked; }))(grid(1), out);
    CHECK(out[0] == baked);
  }
  CHECK(queue.cache_statistics().builds == 2);
}

TEST_CASE("values arrive as their parameter's type") {
  const Queue queue;
  CHECK(passed<bool>(queue, true));
  CHECK(passed<float>(queue, 0.1) == 0.1f);
  CHECK(passed<float>(queue, 16777217) == 16777216.0f);
  CHECK(static_cast<float>(passed<half>(queue, 1.5)) == 1.5f);
  CHECK(passed<Vec<int, 3>>(queue, Vec<int, 3>{1, 2, 3})[2] == 3);
  CHECK(passed<std::int8_t>(queue, -128) == -128);
  CHECK(passed<std::int8_t>(queue, std::size_t{127}) == 127);
  CHECK(passed<std::size_t>(queue, std::numeric_limits<std::size_t>::max()) ==
        std::numeric_limits<std::size_t>::max());
  check_error<UsageError>([&] { return passed<std::int8_t>(queue, 128); },
                          {"'store'", " 128 ", "'value' (argument 2)", "-128 to 127"});
  check_error<UsageError>([&] { return passed<std::int8_t>(queue, -129); }, {" -129 ", "'value'"});
  check_error<UsageError>([&] { return passed<std::size_t>(queue, -1); }, {" -1 ", "'value'"});
  check_error<UsageError>([&] { return passed<char>(queue, U'\u0100'); }, {" 256 "});
  for (const Validation& validation :
       {validate(store<bool>), validate(store<float>), validate(store<half>), validate(store<Vec<int, 3>>),
        validate(store<std::int8_t>), validate(store<std::size_t>)}) {
    CHECK_MESSAGE(validation.ok(), validation.to_string());
  }
}

TEST_CASE("a candidate and a tuned kernel name a wrong argument as a launch does") {
  const Queue queue;
  Array<std::int8_t> out(queue, 1);
  const auto best = tuned(queue, "store", search_space(param<"unused", 1>()),
                          [](auto) { return variant(store<std::int8_t>); });
  check_error<UsageError>([&] { return candidate(store<std::int8_t>, grid(1), out, 300); },
                          {"'value' (argument 2)"});
  check_error<UsageError>([&] { best({1}, out, 300); }, {"'value' (argument 2)"});
  const auto make = [&](auto) { return candidate(store<std::int8_t>, grid(1), out, 1); };
  check_error<TuneError>([&] { return tune(Queue(), search_space(param<"unused", 1>()), make); },
                         {"'out' (argument 1) belongs to another context"});
  const auto taken = std::move(out);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  check_error<UsageError>([&] { queue.launch(store<std::int8_t>, grid(1), out, 1); },
                          {"'out' (argument 1) was moved"});
}

TEST_CASE("constant and local arguments and a required local size work together") {
  constexpr auto reverse =
      kernel("reverse", [](Builder& k, Global<int> out, Constant<int> in, Local<int> tile) {
        k.require_local_size(4);
        auto lane = k.local_id<int>(0);
        tile[lane] = in[lane];
        k.barrier();
        out[lane] = tile[3 - lane];
      });
  const Queue queue;
  const Array<int> in(queue, {1, 2, 3, 4});
  Array<int> out(queue, 4);
  validated(queue, reverse)(grid(1), out, in, local_memory<int>(4));
  CHECK(out.to_vector() == std::vector{4, 3, 2, 1});
}

TEST_CASE("strict math rounds each operation") {
  const Queue queue;
  // The product is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps.
  const Array<float> x(queue, {1 + 0x1p-12f});
  Array<float> y(queue, {-(1 + 0x1p-11f)});
  queue.compile(saxpy, {.math = Math::strict})(grid(1), y, x, 1 + 0x1p-12f);
  CHECK(y[0] == 0);
}

TEST_CASE("every one of 2^31 + 5 bytes is touched") {
  constexpr auto increment = kernel("increment", [](Builder& k, Span<std::uint8_t> bytes) {
    auto i = k.global_id(0);
    k.if_(i < bytes.size(), [&] { bytes[i] = cast<std::uint8_t>(bytes[i] + 1); });
  });
  const Queue queue;
  constexpr std::size_t size = (std::size_t{1} << 31U) + 5;
  if (queue.device().limits().allocation < size) {
    check_error<LimitError>([&] { return Array<std::uint8_t>(queue, size); },
                            {"2147483653", "one allocation"});
    return;
  }
  Array<std::uint8_t> bytes(queue, size, 6);
  validated(queue, increment)(grid(size).local(256), bytes);
  constexpr std::size_t piece = std::size_t{1} << 22U;
  std::vector<std::uint8_t> host(piece);
  const std::vector<std::uint8_t> expected(piece, 7);
  for (std::size_t begin = 0; begin < size; begin += piece) {
    const std::size_t end = std::min(begin + piece, size);
    bytes.slice(end - piece, end).read(host);
    REQUIRE((host == expected));
  }
}

#ifdef KILN_RUSTICL_ICD
TEST_CASE("a device without fp64 runs float kernels and names double") {
  if (!in_own_process({KILN_RUSTICL_ICD}, {"RUSTICL_ENABLE=llvmpipe,swrast"})) return;
  const Queue queue;
  REQUIRE_FALSE(queue.target().fp64);
  Array<float> a(queue, {3});
  validated(queue, kernel("tenth", [](Builder&, Global<float> p) { p[0] = p[0] * 0.1; }))(grid(1), a);
  CHECK(a[0] == 3 * 0.1f);
  check_error<FeatureError>([&] { return passed<double>(queue, 0.1); },
                            {"kernel 'store'", "double (cl_khr_fp64)", queue.device().name()});
  CHECK(queue.cache_statistics().builds == 1);
}
#endif

}  // namespace kiln::test
