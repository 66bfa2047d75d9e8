// Building hand-written OpenCL: logs, options and the cache in memory.

#include "runtime/helpers.hpp"

namespace kiln::test {

TEST_CASE("a failed build shows the log and the lines that it points at") {
  const Queue queue;
  detail::Generated generated =
      written("kernel void k(global int* p) {\n  p[0] = 1;\n  p[1] = missing;\n}\n");
  generated.origins = {{}, {"solver.cpp", 40}, {"solver.cpp", 41}, {}};
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      build<>(queue, generated);
      FAIL("it built");
    } catch (const BuildError& error) {
      check_contains(error.what(), {"kernel 'k'", queue.device().name(), "CL_BUILD_PROGRAM_FAILURE",
                                    error.log(), "3 |   p[1] = missing;\n      from solver.cpp:41"});
      CHECK(std::string(error.what()).find("solver.cpp:40") == std::string::npos);
      check_contains(error.log(), {"missing"});
      CHECK(error.source() == generated.text);
    }
  }
  CHECK(queue.cache_statistics().programs == 0);
}

TEST_CASE("build options reach the driver and key the cache") {
  const Queue queue({.build = {.flags = "-DVALUE=10"}});
  const detail::Generated generated = written(R"(kernel void k(global int* p) {
    *p = VALUE;
#ifdef __FAST_RELAXED_MATH__
    *p += 1;
#endif
  })");
  Array<int> out(queue, 1);
  const auto result = [&](const BuildOptions& options) {
    Compiled<Global<int>>(detail::Program(queue, generated, options))(grid(1), out);
    return out[0];
  };
  CHECK(result(queue.build_options()) == 10);
  CHECK(result({.math = Math::strict, .flags = "-DVALUE=20"}) == 20);
  CHECK(result({.math = Math::fast, .flags = "-DVALUE=20"}) == 21);
  CHECK(queue.cache_statistics().builds == 3);
  check_error<BuildError>([&] { return result({.flags = "-no-such-flag"}); }, {"with flags '-no-such-flag'"});
}

TEST_CASE("the cache drops the least recently used program and handles outlive that") {
  const Queue queue({.cache_capacity = 2});
  build_adder(queue, 1);
  const auto evicted = build_adder(queue, 2);
  build_adder(queue, 1);
  build_adder(queue, 3);
  build_adder(queue.sibling(), 1);
  CHECK(queue.cache_statistics().builds == 3);
  CHECK(queue.cache_statistics().hits == 2);
  CHECK(queue.cache_statistics().programs == 2);
  Array<int> a(queue, 1);
  evicted(grid(1), a);
  build_adder(queue, 2)(grid(1), a);
  CHECK(a[0] == 4);
  CHECK(queue.cache_statistics().builds == 4);

  const Queue uncached({.cache_capacity = 0});
  Array<int> b(uncached, 1);
  build_adder(uncached, 1)(grid(1), b);
  CHECK(b[0] == 1);
  CHECK(uncached.cache_statistics().programs == 0);
}

}  // namespace kiln::test
