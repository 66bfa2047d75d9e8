// What a process that runs for a long time must not accumulate.

#include <malloc.h>
#include <kiln/lang/lang.hpp>

#include "helpers.hpp"
#include "support/null_driver.hpp"

namespace kiln::test {
namespace {

/// How much the heap grows while `work` runs.
std::ptrdiff_t heap_growth(const auto& work) {
  const auto used = [] { return static_cast<std::ptrdiff_t>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const std::ptrdiff_t before = used();
  work();
  return used() - before;
}

}  // namespace

TEST_CASE("a million launches leave nothing on the heap") {
  NullDriver driver;
  driver.set(CL_KERNEL_NUM_ARGS, cl_uint{3});
  const Queue queue = driver.queue();
  Array<int> a(queue, 1, uninitialized);
  const auto add = build_adder(queue, 1);
  CHECK(heap_growth([&] {
          for (int i = 0; i < 1000000; ++i) add.launch(grid(1), a);
        }) < 100000);
  CHECK(driver.launches == 1000000);
}

TEST_CASE("ten thousand distinct kernels keep only the most recent") {
  NullDriver driver;
  const Queue queue = driver.queue();
  const auto launch_each = [&](int begin, int end) {
    for (int i = begin; i < end; ++i)
      build<>(queue, written(std::to_string(i) + std::string(1000, ' ')))(grid(1));
  };
  launch_each(0, 1000);
  CHECK(heap_growth([&] { launch_each(1000, 10000); }) < 100000);
  CHECK(queue.cache_statistics().builds == 10000);
  CHECK(driver.programs == 512);
}

TEST_CASE("the printed sources of distinct recordings are not all kept") {
  NullDriver driver;
  const Queue queue = driver.queue({.cache_capacity = 1, .disk_cache = false});
  CHECK(heap_growth([&] {
          for (int i = 0; i < 10000; ++i) {
            const std::string name = std::string("k").append(std::to_string(i));
            queue.launch(kernel(name, [](Builder&) {}), grid(1));
          }
        }) < 6000000);
  CHECK(queue.cache_statistics().builds == 10000);
}

TEST_CASE("a thousand queues leave nothing on the heap") {
  NullDriver driver;
  driver.texts[CL_PLATFORM_NAME] = "Portable Computing Language";  // Whose queues are watched until the exit.
  const auto use_queues = [&](int count) {
    for (int i = 0; i < count; ++i) build<>(driver.queue(), written(""))(grid(1));
  };
  use_queues(1);  // The loader's first call loads every installed driver.
  CHECK(heap_growth([&] { use_queues(1000); }) < 20000);
  CHECK(driver.programs == 0);
}

}  // namespace kiln::test
