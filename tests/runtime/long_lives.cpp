// What a process that runs for a long time must not accumulate.

#include <CL/cl.h>
#include <malloc.h>
#include <kiln/lang/lang.hpp>

#include <thread>

#include "helpers.hpp"
#include "runtime/backlog.hpp"
#include "support/gate.hpp"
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

TEST_CASE("the host runs only a bounded way ahead of the device") {
  const Queue queue;
  Array<int> a(queue, 1);
  const auto add = build_adder(queue, 1);
  add.launch(grid(1), a).wait();
  Event early;
  for (int i = 0; i < 20000; ++i) {
    if (i == 10000) early = queue.marker();
    add(grid(1), a);
  }
  CHECK(early.done());
  CHECK(a[0] == 20001);
}

TEST_CASE("the host waits for a slow queue without limit, unless that may be waiting for the host") {
  NullDriver driver;
  driver.set(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int{CL_RUNNING});
  const auto waits_on = [&](const Queue& queue) {
    const auto launch = build<>(queue, written(""));
    driver.waits = driver.launches = 0;
    for (int i = 0; i < 10000; ++i) launch(grid(1));
    CHECK(driver.launches == 10000);
    return driver.waits;
  };
  const Queue adopted = driver.queue(), own = adopted.sibling();
  CHECK(waits_on(adopted) == 0);
  CHECK(waits_on(own) == (10000 - 8192) / 64);
  CHECK(own.native() != nullptr);
  CHECK(waits_on(own) == 0);
}

TEST_CASE("the host goes on waiting for a queue that may be waiting for it, while that makes progress") {
  const Queue queue;
  std::vector<Gate> steps;
  while (steps.size() < 10) steps.emplace_back(queue);
  const std::jthread device([&] {
    for (const Gate& step : steps) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      step.open();
    }
  });
  detail::Backlog backlog({.step = 1, .markers = 2, .patience = std::chrono::minutes(1)});
  for (std::size_t i = 0; i < steps.size(); ++i) {
    backlog.add(detail::Reference<cl_event>(Event::adopt(steps[i].event.native()).release()), true);
    if (i >= 2) CHECK(steps[i - 2].event.done());
  }
}

TEST_CASE("PoCL's out-of-order queue is kept short, since its barriers slow down with its length") {
  const Queue owner(find_device("pocl"));
  const detail::Reference<cl_command_queue> raw(clCreateCommandQueue(
      owner.native_context(), owner.device().native(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr));
  const Queue queue = Queue::adopt(raw.get());
  Array<int> a(queue, 1);
  const auto add = build_adder(queue, 1);
  add.launch(grid(1), a).wait();
  Event early;
  for (int i = 0; i < 10000; ++i) {
    if (i == 9500) early = queue.marker();
    add(grid(1), a);
  }
  CHECK(early.done());

  const Gate gate(queue);
  queue.depend_on(gate.event);
  for (int i = 0; i < 100; ++i) add(grid(1), a);
  gate.open();
  CHECK(a[0] == 10101);
}

TEST_CASE("a long run of launches behind a user event does not deadlock") {
  const Queue gated, follower = gated.sibling();
  Array<int> a(gated, 1), b(follower, 1);
  const auto add_here = build_adder(gated, 1), add_there = build_adder(follower, 1);
  const Gate gate(gated);
  gated.depend_on(gate.event);
  b = a;
  for (int i = 0; i < 8200; ++i) {
    add_here(grid(1), a);
    add_there(grid(1), b);
  }
  gate.open();
  CHECK(a[0] == 8200);
  CHECK(b[0] == 8200);
}

}  // namespace kiln::test
